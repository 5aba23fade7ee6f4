/* A table is gathered within each node, then in pieces among the nodes' first ranks, which
 * broadcast the pieces to each other and the whole to their nodes. On one node, its ranks take the
 * middle step alone. So the number of collectives depends on the table's size, and not on the
 * ranks'. */
#include "comm/broadcast.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "comm/communicators.h"
#include "comm/places.h"
#include "kernel/broadcast_sizes.h"

#include <stdlib.h>

/* Well inside MPI's int counts. */
static const uint64_t most_words_per_call = (uint64_t)1 << 26;

/* The ranks of a communicator, of which rank i holds `table` from starts[i] to starts[i + 1]. */
typedef struct {
    MPI_Comm mpi;
    int own, count;
    const uint64_t *starts;
    uint64_t *table;
    jb_meter *meter;
} parties;

/* Collective. The ranks from `root` to before `end` give `root` what they hold. */
static void gather(const parties *p, int root, int end) {
    if (end - root == 1)
        return;
    int *counts = jb_new((size_t)p->count, sizeof *counts);
    int *offsets = jb_new((size_t)p->count, sizeof *offsets);
    for (uint64_t from = p->starts[root + 1]; from < p->starts[end]; from += most_words_per_call) {
        for (int i = root + 1; i < end; i++) {
            uint64_t first = jb_clamp(p->starts[i], from, from + most_words_per_call);
            counts[i] = (int)(jb_clamp(p->starts[i + 1], from, from + most_words_per_call) - first);
            offsets[i] = (int)(first - from);
        }
        MPI_Gatherv(p->own == root ? MPI_IN_PLACE : p->table + from + offsets[p->own],
                    counts[p->own], MPI_UINT64_T, p->own == root ? p->table + from : NULL, counts,
                    offsets, MPI_UINT64_T, root, p->mpi);
        p->meter->transferred += 8 * (uint64_t)counts[p->own];
    }
    free(counts);
    free(offsets);
}

/* Collective. */
static void broadcast(const parties *p, int root, uint64_t from, uint64_t to) {
    p->meter->transferred += p->own == root ? 0 : 8 * (to - from);
    for (; from < to && p->count > 1; from += most_words_per_call)
        MPI_Bcast(p->table + from, (int)jb_min(most_words_per_call, to - from), MPI_UINT64_T, root,
                  p->mpi);
}

/* Collective. All gathers come first: their groups are apart, so they run side by side. */
static void exchange_pieces(const jb_comm *comm, const parties *p) {
    uint64_t pieces =
        jb_broadcast_pieces((uint64_t)comm->size, (uint64_t)comm->nodes, 8 * p->starts[p->count]);
    int roots[JB_MOST_BROADCAST_PIECES + 1];
    for (uint64_t piece = 0; piece <= pieces; piece++)
        roots[piece] = (int)jb_share_start((uint64_t)p->count, piece, pieces);
    for (uint64_t piece = 0; piece < pieces; piece++)
        gather(p, roots[piece], roots[piece + 1]);
    for (uint64_t piece = 0; piece < pieces; piece++)
        broadcast(p, roots[piece], p->starts[roots[piece]], p->starts[roots[piece + 1]]);
}

/* Books the rows as sent by their owner straight to each holder of a copy, whatever their way. */
static void book_copies(const jb_comm *comm, jb_meter *meter, jb_traffic traffic, bool per_node,
                        uint64_t own_words, uint64_t all_words) {
    meter->received += 8 * (all_words - own_words);
    /* Nodes are numbered in the order of their first ranks. */
    for (int rank = 0, nodes_seen = 0; rank < comm->size; rank++) {
        bool is_leader = comm->node_of[rank] == nodes_seen;
        nodes_seen += is_leader;
        if (rank != comm->rank && (is_leader || !per_node))
            jb_comm_count_sent(comm, meter, traffic, rank, 8 * own_words);
    }
}

void jb_broadcast_slices(const jb_comm *comm, jb_meter *meter, jb_traffic traffic, bool per_node,
                         uint64_t *table, const uint64_t *words) {
    if (per_node && (comm->node_rank != 0 || comm->nodes == 1))
        return;
    int *firsts = jb_first_places(comm), node = comm->node_of[comm->rank];
    uint64_t *starts = jb_new((size_t)comm->size + 1, sizeof *starts);
    uint64_t *node_starts = jb_new((size_t)comm->nodes + 1, sizeof *node_starts);
    for (int place = 0; place < comm->size; place++)
        starts[place + 1] = starts[place] + words[place];
    for (int i = 0; i <= comm->nodes; i++)
        node_starts[i] = starts[firsts[i]];
    parties neighbours = {comm->mpi->node, comm->node_rank, comm->node_size, starts + firsts[node],
                          .meter = meter};
    parties leaders = {comm->mpi->leaders, node, comm->nodes, node_starts, .meter = meter};
    neighbours.table = leaders.table = table;

    if (comm->nodes == 1) {
        exchange_pieces(comm, &neighbours);
    } else if (per_node) {
        exchange_pieces(comm, &leaders);
    } else {
        gather(&neighbours, 0, neighbours.count);
        if (comm->node_rank == 0)
            exchange_pieces(comm, &leaders);
        broadcast(&neighbours, 0, 0, starts[comm->size]);
    }
    const parties *owners = per_node ? &leaders : &neighbours;
    book_copies(comm, meter, traffic, per_node,
                owners->starts[owners->own + 1] - owners->starts[owners->own], starts[comm->size]);
    free(firsts);
    free(starts);
    free(node_starts);
}

/* A large one crosses each node's link once each way, and not once for each of its ranks. */
void jb_merge_bitmaps(const jb_comm *comm, uint64_t *bitmap, size_t words) {
    const size_t piece = (size_t)1 << 17; /* MPI's own buffers are outside the budget */
    bool goes_by_leaders = words >= piece / 32 && comm->nodes > 1 && comm->nodes < comm->size;
    for (size_t done = 0; done < words; done += piece) {
        uint64_t *part = bitmap + done;
        int count = (int)jb_min(piece, words - done);
        if (!goes_by_leaders) {
            MPI_Allreduce(MPI_IN_PLACE, part, count, MPI_UINT64_T, MPI_BOR, comm->mpi->all);
            continue;
        }
        MPI_Reduce(comm->node_rank == 0 ? MPI_IN_PLACE : part, part, count, MPI_UINT64_T, MPI_BOR,
                   0, comm->mpi->node);
        if (comm->node_rank == 0)
            MPI_Allreduce(MPI_IN_PLACE, part, count, MPI_UINT64_T, MPI_BOR, comm->mpi->leaders);
        MPI_Bcast(part, count, MPI_UINT64_T, 0, comm->mpi->node);
    }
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
