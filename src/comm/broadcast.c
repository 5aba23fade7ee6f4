#include "comm/broadcast.h"

#include "base/numbers.h"
#include "comm/communicators.h"

/* Well inside MPI's int counts. */
static const size_t most_words_per_call = (size_t)1 << 26;

static void count_slice(const jb_comm *comm, jb_meter *meter, jb_traffic traffic, bool per_node,
                        uint64_t bytes) {
    /* Nodes are numbered in the order of their first ranks. */
    for (int rank = 0, nodes_seen = 0; rank < comm->size; rank++) {
        bool is_leader = comm->node_of[rank] == nodes_seen;
        nodes_seen += is_leader;
        if (rank != comm->rank && (is_leader || !per_node))
            jb_comm_count_sent(comm, meter, traffic, rank, bytes);
    }
}

void jb_broadcast_slices(const jb_comm *comm, jb_meter *meter, jb_traffic traffic, bool per_node,
                         uint64_t *table, const uint64_t *words) {
    if (per_node && comm->node_rank != 0)
        return;
    for (int rank = 0; rank < comm->size; table += words[rank++]) {
        int root = per_node ? comm->node_of[rank] : rank;
        for (size_t done = 0; done < words[rank]; done += most_words_per_call)
            MPI_Bcast(table + done, (int)jb_min(most_words_per_call, words[rank] - done),
                      MPI_UINT64_T, root, per_node ? comm->mpi->leaders : comm->mpi->all);
        if (root == (per_node ? comm->node_of[comm->rank] : comm->rank))
            count_slice(comm, meter, traffic, per_node, 8 * words[rank]);
        else {
            meter->received += 8 * words[rank];
            meter->transferred += 8 * words[rank];
        }
    }
}

void jb_merge_bitmaps(const jb_comm *comm, uint64_t *bitmap, size_t words) {
    const size_t piece = (size_t)1 << 17; /* MPI's own buffers are outside the budget */
    for (size_t done = 0; done < words; done += piece)
        MPI_Allreduce(MPI_IN_PLACE, bitmap + done, (int)jb_min(piece, words - done), MPI_UINT64_T,
                      MPI_BOR, comm->mpi->all);
}

size_t jb_pass_along(const jb_comm *comm, jb_meter *meter, jb_traffic traffic,
                     const uint64_t *outgoing, size_t words, uint64_t *incoming, size_t room) {
    int next = (comm->rank + 1) % comm->size, before = (comm->rank + comm->size - 1) % comm->size;
    MPI_Status status;
    MPI_Sendrecv(outgoing, (int)words, MPI_UINT64_T, next, 0, incoming, (int)room, MPI_UINT64_T,
                 before, 0, comm->mpi->all, &status);
    int arrived = 0;
    MPI_Get_count(&status, MPI_UINT64_T, &arrived);
    jb_comm_count_sent(comm, meter, traffic, next, 8 * words);
    meter->transferred += 8 * words;
    meter->received += 8 * (uint64_t)arrived;
    return (size_t)arrived;
}
