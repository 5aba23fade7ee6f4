#include "comm/network_link.h"

#include "base/meter.h"
#include "base/numbers.h"
#include "comm/collectives.h"
#include "comm/communicators.h"

/* The rank that has this rank's place on `node`. */
static int counterpart(const jb_comm *comm, int node) {
    for (int rank = 0, place = 0; rank < comm->size; rank++)
        if (comm->node_of[rank] == node && place++ == comm->node_rank)
            return rank;
    return MPI_PROC_NULL;
}

jb_status jb_time_node_shift(const jb_comm *comm, jb_budget *budget, uint64_t bytes, int senders,
                             int times, double *seconds) {
    senders = senders < comm->emptiest_node ? senders : comm->emptiest_node;
    size_t words = jb_divide_up(bytes / 8, (uint64_t)senders);
    int node = comm->node_of[comm->rank];
    int to = counterpart(comm, (node + 1) % comm->nodes);
    int from = counterpart(comm, (node + comm->nodes - 1) % comm->nodes);
    jb_arena arena = {.budget = budget};
    uint64_t *outgoing = jb_take_zeroed(&arena, words, 8);
    uint64_t *incoming = jb_take_zeroed(&arena, words, 8);
    jb_status status = jb_agree(comm, arena.status);
    double start = jb_now();
    for (int i = 0; status == JB_OK && comm->node_rank < senders && i < times; i++)
        MPI_Sendrecv(outgoing, (int)words, MPI_UINT64_T, to, 0, incoming, (int)words, MPI_UINT64_T,
                     from, 0, comm->mpi->all, MPI_STATUS_IGNORE);
    *seconds = jb_comm_slowest(comm, jb_now() - start) / times;
    jb_arena_release(&arena);
    return status;
}
