/* The engine as a program for SimGrid's smpirun: on the simulated clock, and without HDF5. */
#include "cli/program.h"

int main(int argc, char **argv) {
    return jb_run_program(&(jb_platform){.clock = jb_mpi_clock}, argc, argv);
}
