/* The ranks of a job, and how they agree on a status.
 *
 * MPI's own errors are fatal (its default handler), so MPI calls return only on success. */
#pragma once

#include "base/meter.h"
#include "base/status.h"

#include <mpi.h>
#include <stddef.h>

typedef struct {
    MPI_Comm all;
    int rank, size;
    MPI_Comm node; /* the ranks that share memory with this one */
    int node_rank, node_size;
    MPI_Comm leaders; /* the first rank of each node; MPI_COMM_NULL on the others */
    int nodes;
    int *node_of; /* by rank, a node's rank in `leaders`; owned */
} jb_comm;

/* Collective over `ranks`, which must outlive `comm`. */
void jb_comm_open(MPI_Comm ranks, jb_comm *comm);
void jb_comm_close(jb_comm *comm);

/* Collective. Returns the gravest status of any rank, and gives all ranks that rank's message. */
jb_status jb_gravest_status(const jb_comm *comm, jb_status local);

/* Collective. Call it after local work that can fail, so that no rank is left waiting. */
static inline jb_status jb_agree(const jb_comm *comm, jb_status local) {
    jb_status agreed = jb_gravest_status(comm, local);
    return agreed != JB_OK ? agreed : local; /* shows analysers that a failure stays one */
}

/* Collective, all three. */
uint64_t jb_comm_sum(const jb_comm *comm, uint64_t value);
uint64_t jb_comm_min(const jb_comm *comm, uint64_t value);
uint64_t jb_comm_max(const jb_comm *comm, uint64_t value);

/* Collective. Replaces `*text` on the other ranks with a copy of rank 0's, which may be NULL. */
void jb_comm_share_text(const jb_comm *comm, char **text);

/* Books `bytes` of payload that this rank gives to another. */
void jb_comm_count_sent(const jb_comm *comm, jb_meter *meter, jb_traffic traffic, int receiver,
                        uint64_t bytes);
