#include "cli/program.h"
#include "source/hdf5/format.h"

int main(int argc, char **argv) {
    return jb_run_program(&(jb_platform){.format = &jb_hdf5_format}, argc, argv);
}
