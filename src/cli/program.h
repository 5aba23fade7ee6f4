/* The program, from its command line to its exit status. */
#pragma once

#include "base/meter.h"
#include "source/format.h"

/* What differs between the programs that are built on the engine. */
typedef struct {
    jb_clock *clock;               /* NULL for the system's */
    const jb_table_format *format; /* NULL for none */
} jb_platform;

/* Collective; starts and ends MPI. */
int jb_run_program(const jb_platform *platform, int argc, char **argv);
