/* The process that holds all simulated ranks: joinbench-smpi LIBRARY PLATFORM [SimGrid's options].
 * It stands in for smpirun, which splits arguments at spaces and writes to the working folder. */
#include <signal.h>
#include <smpi/smpi.h>
#include <stdio.h>
#include <sys/prctl.h>

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("joinbench-smpi is a part of joinbench-simulate; run that\n", stderr);
        return 2;
    }
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    /* A huge page for each rank's first few bytes would add up to gigabytes. */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    return smpi_main(argv[1], argc - 1, argv + 1);
}
