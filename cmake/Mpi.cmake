# Finds MPI and the launcher that belongs to it, and sets `mpi_family` to openmpi, mpich or nothing.

# Left alone, FindMPI would pair mpicc.mpich with the first mpiexec on PATH, whichever MPI's it is.
if(MPI_C_COMPILER AND NOT MPIEXEC_EXECUTABLE)
  get_filename_component(mpi_wrapper ${MPI_C_COMPILER} PROGRAM)
  if(mpi_wrapper MATCHES "^(.*)/mpicc([^/]*)$")
    find_program(MPIEXEC_EXECUTABLE NAMES mpiexec${CMAKE_MATCH_2} mpirun${CMAKE_MATCH_2}
                 PATHS ${CMAKE_MATCH_1} NO_DEFAULT_PATH)
  endif()
endif()
find_package(MPI REQUIRED COMPONENTS C)

include(CheckSymbolExists)
include(CMakePushCheckState)
cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_QUIET ON)
set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)
check_symbol_exists(OPEN_MPI mpi.h JOINBENCH_HAS_OPEN_MPI)
check_symbol_exists(MPICH_VERSION mpi.h JOINBENCH_HAS_MPICH)
cmake_pop_check_state()

if(JOINBENCH_HAS_OPEN_MPI)
  set(mpi_family openmpi)
elseif(JOINBENCH_HAS_MPICH)
  set(mpi_family mpich)
endif()
