#include "comm/network_link.h"

#include "base/meter.h"
#include "base/numbers.h"
#include "comm/collectives.h"
#include "comm/communicators.h"

/* The rank that has this rank's place on `node`, if there is one. */
static int counterpart(const jb_comm *comm, int node) {
    for (int rank = 0, place = 0; rank < comm->size; rank++)
        if (comm->node_of[rank] == node && place++ == comm->node_rank)
            return rank;
    return MPI_PROC_NULL;
}

double jb_time_network_message(const jb_comm *comm) {
    const int times = 32;
    int node = comm->node_of[comm->rank], outgoing = 0, incoming = 0;
    int to = counterpart(comm, (node + 1) % comm->nodes);
    int from = counterpart(comm, (node + comm->nodes - 1) % comm->nodes);
    jb_comm_barrier(comm);
    double start = jb_now();
    for (int i = 0; comm->node_rank == 0 && i < times; i++)
        MPI_Sendrecv(&outgoing, 1, MPI_INT, to, 0, &incoming, 1, MPI_INT, from, 0, comm->mpi->all,
                     MPI_STATUS_IGNORE);
    return jb_comm_slowest(comm, jb_now() - start) / times;
}

jb_status jb_time_network_transfer(const jb_comm *comm, jb_budget *budget, uint64_t bytes,
                                   double *seconds) {
    size_t words = jb_divide_up(bytes / 8, (uint64_t)comm->emptiest_node);
    int node = comm->node_of[comm->rank];
    int partner =
        comm->node_rank < comm->emptiest_node ? counterpart(comm, node ^ 1) : MPI_PROC_NULL;
    jb_arena arena = {.budget = budget};
    uint64_t *message = jb_take_zeroed(&arena, words, 8);
    jb_status status = jb_agree(comm, arena.status);
    double start = jb_now();
    /* A send returns once the bytes are buffered, so the sender waits to hear that they arrived. */
    for (int turn = 0; status == JB_OK && turn < 2; turn++) {
        int count = turn == 0 ? (int)words : 0;
        if (node % 2 == turn)
            MPI_Send(message, count, MPI_UINT64_T, partner, 0, comm->mpi->all);
        else
            MPI_Recv(message, count, MPI_UINT64_T, partner, 0, comm->mpi->all, MPI_STATUS_IGNORE);
    }
    *seconds = jb_comm_slowest(comm, jb_now() - start);
    jb_arena_release(&arena);
    return status;
}
