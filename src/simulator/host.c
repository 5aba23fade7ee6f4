/* The process that holds all simulated ranks: joinbench-smpi LIBRARY PLATFORM [SimGrid's options].
 * It stands in for smpirun, which splits arguments at spaces and writes to the working folder. */
#include <malloc.h>
#include <signal.h>
#include <smpi/smpi.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* SimGrid logs why it aborts, and leaves that in a buffer. */
static void flush_log(int signal_number) {
    (void)signal_number;
    fflush(NULL); /* NOLINT(bugprone-signal-handler,cert-sig30-c): abort is called outside stdio */
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("joinbench-smpi is a part of joinbench-simulate; run that\n", stderr);
        return 2;
    }
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    /* Else malloc puts off merging the blocks that SimGrid frees, and does it on a rank's time. */
    mallopt(M_MXFAST, 0);
    /* SimGrid's handler would leave partial files. joinbench-simulate sends SIGTERM instead. */
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_BLOCK, &interrupt, NULL);
    /* SimGrid aborts on a bad platform, and every rank may hold spill files. */
    signal(SIGABRT, flush_log);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    struct rlimit files = {0};
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    return smpi_main(argv[1], argc - 1, argv + 1);
}
