# What `cmake --install` lays out.

include(GNUInstallDirs)

# The folders of the libraries that the loader would not find by itself. CMake's own choice leaves
# out those on LIBRARY_PATH, which is where modules put theirs.
function(find_private_library_folders result)
  set(folders "")
  foreach(library IN LISTS MPI_C_LIBRARIES hdf5_library hwloc_LINK_LIBRARIES jansson_LINK_LIBRARIES
                           xxhash_LINK_LIBRARIES LZF_LIBRARY)
    if(IS_ABSOLUTE ${library} AND library MATCHES "\\.so")
      file(REAL_PATH ${library} file)
      get_filename_component(folder ${file} DIRECTORY)
      if(NOT folder MATCHES "^(/usr)?/lib(64|/[^/]*-linux-[^/]*)?$")
        list(APPEND folders ${folder})
      endif()
    endif()
  endforeach()
  list(REMOVE_DUPLICATES folders)
  set(${result} ${folders} PARENT_SCOPE)
endfunction()

find_private_library_folders(library_folders)
set_property(TARGET joinbench APPEND PROPERTY BUILD_RPATH ${library_folders})
set_property(TARGET joinbench APPEND PROPERTY INSTALL_RPATH ${library_folders})
install(TARGETS joinbench)

# The Python tools look for their package in ../share/joinbench, so that place is fixed.
list(TRANSFORM python_tools PREPEND scripts/ OUTPUT_VARIABLE tool_files)
install(PROGRAMS ${tool_files} TYPE BIN)
install(DIRECTORY scripts/joinbench DESTINATION share/joinbench
        PATTERN __pycache__ EXCLUDE PATTERN benchmark EXCLUDE)
install(DIRECTORY slurm inputs DESTINATION share/joinbench USE_SOURCE_PERMISSIONS)

install(FILES man/joinbench.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md LICENSE CITATION.cff TYPE DOC)
