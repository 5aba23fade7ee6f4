/* MPI's handles on a job's ranks. Outside this layer, only a library that does its own parallel I/O
 * has a use for them. */
#pragma once

#include "comm/comm.h"

#include <mpi.h>

struct jb_communicators {
    MPI_Comm all;
    MPI_Comm node;    /* the ranks that share memory with this one */
    MPI_Comm leaders; /* the first rank of each node; MPI_COMM_NULL on the others */
    MPI_Comm plane;   /* one or more ranks of every node; see comm/relay.h */
};
