# The engine for SimGrid's SMPI, where that is found: the same objects, but for comm/, which is
# compiled against SMPI's mpi.h. SMPI loads it as a shared library, once for each rank.

find_path(SMPI_INCLUDE_DIR smpi/smpi.h)
find_library(SIMGRID_LIBRARY simgrid)
# The sanitizers cannot follow SMPI's switches of stack.
if(NOT SMPI_INCLUDE_DIR OR NOT SIMGRID_LIBRARY OR JOINBENCH_SANITIZE)
  message(STATUS "No simulator: it needs SimGrid (libsimgrid-dev), and a build without sanitizers")
  return()
endif()

file(GLOB comm_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/comm/*.c)
add_library(joinbench-smpi MODULE src/simulator/main.c src/simulator/bcast.c ${comm_sources})
foreach(layer IN ITEMS base table kernel expr join plan sql files source stats exec bench cli)
  target_sources(joinbench-smpi PRIVATE $<TARGET_OBJECTS:jb_${layer}>)
endforeach()
foreach(variant IN ITEMS portable avx2 avx512)
  if(TARGET jb_kernel_${variant})
    target_sources(joinbench-smpi PRIVATE $<TARGET_OBJECTS:jb_kernel_${variant}>)
  endif()
endforeach()
target_include_directories(joinbench-smpi BEFORE PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(joinbench-smpi SYSTEM BEFORE PRIVATE ${SMPI_INCLUDE_DIR}/smpi)
target_link_libraries(joinbench-smpi PRIVATE ${SIMGRID_LIBRARY} m PkgConfig::hwloc
                      PkgConfig::jansson PkgConfig::xxhash)
target_link_options(joinbench-smpi PRIVATE -Wl,-z,defs -Wl,-Bsymbolic)
set_target_properties(joinbench-smpi PROPERTIES PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(joinbench-smpi-host ${PROJECT_SOURCE_DIR}/src/simulator/host.c)
target_include_directories(joinbench-smpi-host SYSTEM PRIVATE ${SMPI_INCLUDE_DIR})
target_link_libraries(joinbench-smpi-host PRIVATE ${SIMGRID_LIBRARY})
set_target_properties(joinbench-smpi-host PROPERTIES OUTPUT_NAME joinbench-smpi
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(joinbench-smpi joinbench-smpi-host)

# joinbench-simulate looks for both in ../lib/joinbench, so that place is fixed.
set_target_properties(joinbench-smpi joinbench-smpi-host PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS joinbench-smpi joinbench-smpi-host DESTINATION lib/joinbench)
