# One library per layer. A layer sees only its own headers and those of the layers that it links,
# because each is reached through an include folder of its own: a wrong dependency fails to build.
function(add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;PRIVATE")
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
  set(headers ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${headers}/${name} SYMBOLIC)
  add_library(jb_${name} STATIC ${sources})
  target_include_directories(jb_${name} PUBLIC ${headers})
  target_link_libraries(jb_${name} PUBLIC ${layer_USES} PRIVATE ${layer_PRIVATE})
endfunction()

add_layer(base USES m)
add_layer(table USES jb_base)
add_layer(comm USES jb_table MPI::MPI_C PRIVATE PkgConfig::hwloc)
add_layer(io USES jb_comm PkgConfig::jansson PRIVATE HDF5::HDF5 lzf)
