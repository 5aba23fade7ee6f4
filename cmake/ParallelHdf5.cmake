# Finds a parallel HDF5 that was built for the MPI in use, and sets `hdf5_library` to its file.

option(JOINBENCH_CHECK_HDF5_MPI "Refuse an HDF5 that loads another MPI library" ON)

# Debian keeps an HDF5 for each MPI side by side, and tells them apart by the wrapper's suffix.
function(prefer_hdf5_of_this_mpi)
  if(HDF5_ROOT OR DEFINED ENV{HDF5_ROOT} OR HDF5_C_COMPILER_EXECUTABLE OR NOT mpi_family)
    return()
  endif()
  get_filename_component(wrapper h5pcc PROGRAM)
  if(wrapper AND EXISTS ${wrapper}.${mpi_family})
    set(HDF5_C_COMPILER_EXECUTABLE ${wrapper}.${mpi_family} CACHE FILEPATH "HDF5's C wrapper")
  endif()
endfunction()

function(refuse_hdf5 problem)
  message(FATAL_ERROR "${problem}\n"
    "joinbench needs a parallel HDF5 built for the MPI of ${MPI_C_COMPILER}. Load such a module, "
    "install Debian's libhdf5-openmpi-dev or libhdf5-mpich-dev, or give its prefix as "
    "-DHDF5_ROOT=DIR. Then delete ${CMAKE_BINARY_DIR}/CMakeCache.txt and configure again.")
endfunction()

# Two MPIs in one program link without complaint, and crash at the first parallel file access.
function(check_hdf5_loads_this_mpi library)
  execute_process(COMMAND ldd ${library} OUTPUT_VARIABLE loaded ERROR_QUIET)
  string(REGEX MATCHALL "/[^ \t\n]*/libmpi[^/ ]*\\.so[^/ ]*" theirs "${loaded}")
  if(NOT theirs OR NOT MPI_C_LIBRARIES) # static, or hidden in the compiler: no way to tell
    return()
  endif()
  foreach(their_library IN LISTS theirs)
    file(REAL_PATH ${their_library} their_file)
    foreach(our_library IN LISTS MPI_C_LIBRARIES)
      file(REAL_PATH ${our_library} our_file)
      if(our_file STREQUAL their_file)
        return()
      endif()
    endforeach()
  endforeach()
  list(JOIN theirs ", " theirs)
  list(JOIN MPI_C_LIBRARIES ", " ours)
  refuse_hdf5("The HDF5 ${library} was built for another MPI: it loads ${theirs}, not ${ours}. \
If the two are interchangeable, pass -DJOINBENCH_CHECK_HDF5_MPI=OFF.")
endfunction()

prefer_hdf5_of_this_mpi()
set(HDF5_PREFER_PARALLEL TRUE)
find_package(HDF5 COMPONENTS C)
if(NOT HDF5_FOUND)
  refuse_hdf5("No HDF5 was found.")
elseif(NOT HDF5_IS_PARALLEL AND NOT HDF5_PROVIDES_PARALLEL) # HDF5 2's word, unknown to older CMakes
  refuse_hdf5("The HDF5 in ${HDF5_INCLUDE_DIRS} is serial.")
endif()

# An HDF5 that was built with CMake is found as a target, any other as a list of files.
set(hdf5_libraries ${HDF5_C_LIBRARIES} ${HDF5_LIBRARIES})
list(GET hdf5_libraries 0 hdf5_library)
if(TARGET ${hdf5_library})
  get_target_property(hdf5_library ${hdf5_library} LOCATION)
endif()
if(JOINBENCH_CHECK_HDF5_MPI)
  check_hdf5_loads_this_mpi(${hdf5_library})
endif()
