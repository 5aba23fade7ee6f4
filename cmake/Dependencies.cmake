# Finds MPI, a parallel HDF5 built for that MPI, the parser generators and the small libraries.

include(${CMAKE_CURRENT_LIST_DIR}/Mpi.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/ParallelHdf5.cmake)

find_package(BISON 3.0 REQUIRED)
find_package(FLEX 2.6 REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.1)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson>=2.11)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

find_path(LZF_INCLUDE_DIR lzf.h PATH_SUFFIXES liblzf REQUIRED)
find_library(LZF_LIBRARY lzf REQUIRED)
add_library(lzf INTERFACE IMPORTED)
target_include_directories(lzf INTERFACE ${LZF_INCLUDE_DIR})
target_link_libraries(lzf INTERFACE ${LZF_LIBRARY})
