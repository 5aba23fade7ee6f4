# A cross-compiler, and Debian's arm64 libraries as .ci/run unpacks them in the build folder.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)

set(root $ENV{JOINBENCH_ARM64_ROOT})
set(libraries ${root}/usr/lib/aarch64-linux-gnu)
set(library_path ${root}/lib/aarch64-linux-gnu:${libraries})
set(CMAKE_FIND_ROOT_PATH ${root})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${root})
set(ENV{PKG_CONFIG_LIBDIR} ${libraries}/pkgconfig)
set(CMAKE_C_STANDARD_INCLUDE_DIRECTORIES ${root}/usr/include/aarch64-linux-gnu)
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath-link,${library_path})
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu
    -E LD_LIBRARY_PATH=/usr/aarch64-linux-gnu/lib:${library_path})

# The compiler wrappers on PATH would answer for this machine.
set(MPI_SKIP_COMPILER_WRAPPER TRUE)
set(MPI_C_HEADER_DIR ${libraries}/openmpi/include CACHE PATH "")
set(MPI_C_LIB_NAMES mpi CACHE STRING "")
set(MPI_mpi_LIBRARY ${libraries}/libmpi.so.40 CACHE FILEPATH "")
set(HDF5_C_COMPILER_EXECUTABLE /bin/false CACHE FILEPATH "")
set(HDF5_C_INCLUDE_DIR ${root}/usr/include/hdf5/openmpi CACHE PATH "")
set(HDF5_hdf5_LIBRARY_RELEASE ${libraries}/libhdf5_openmpi.so CACHE FILEPATH "")
