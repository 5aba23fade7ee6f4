# Finds MPI, a parallel HDF5 built for that MPI, and the small libraries.

find_package(MPI REQUIRED COMPONENTS C)
set(HDF5_PREFER_PARALLEL TRUE)
find_package(HDF5 REQUIRED COMPONENTS C)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "The HDF5 in ${HDF5_C_INCLUDE_DIRS} is serial; joinbench needs a parallel one.")
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.0)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson>=2.11)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

find_path(LZF_INCLUDE_DIR lzf.h PATH_SUFFIXES liblzf REQUIRED)
find_library(LZF_LIBRARY lzf REQUIRED)
add_library(lzf INTERFACE IMPORTED)
target_include_directories(lzf INTERFACE ${LZF_INCLUDE_DIR})
target_link_libraries(lzf INTERFACE ${LZF_LIBRARY})
