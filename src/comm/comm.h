/* The ranks of a job, and how they agree on a status.
 *
 * MPI's own errors are fatal (its default handler), so MPI calls return only on success. */
#pragma once

#include "base/meter.h"
#include "base/status.h"

#include <stddef.h>

typedef struct {
    struct jb_communicators *mpi; /* see comm/communicators.h; owned */
    int rank, size;
    int node_rank, node_size; /* among the ranks that share memory with this one */
    int nodes;
    int fullest_node, emptiest_node; /* how many ranks they have */
    int *node_of; /* by rank; nodes are numbered in the order of their first ranks. Owned. */
} jb_comm;

/* Collective. The first starts MPI and gives all ranks of the job; the second ends it. */
void jb_comm_start(jb_comm *world);
void jb_comm_stop(jb_comm *world);

/* Collective, both. The ranks of this node, as a job of their own. */
void jb_comm_open_node(const jb_comm *whole, jb_comm *node);
void jb_comm_close(jb_comm *comm);

/* MPI's own, which under a simulator is the simulated time. */
jb_clock jb_mpi_clock;

/* The MPI library's name and version. Works before jb_comm_start. The caller frees it. */
char *jb_mpi_version(void);

/* Collective. Returns the gravest status of any rank, and gives all ranks that rank's message. */
jb_status jb_gravest_status(const jb_comm *comm, jb_status local);

/* Collective. Call it after local work that can fail, so that no rank is left waiting. */
static inline jb_status jb_agree(const jb_comm *comm, jb_status local) {
    jb_status agreed = jb_gravest_status(comm, local);
    return agreed != JB_OK ? agreed : local; /* shows analysers that a failure stays one */
}

/* Books `bytes` of payload that this rank gives to another. */
void jb_comm_count_sent(const jb_comm *comm, jb_meter *meter, jb_traffic traffic, int receiver,
                        uint64_t bytes);
