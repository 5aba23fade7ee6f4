#include "comm/links.h"

#include "base/numbers.h"
#include "comm/broadcast.h"
#include "comm/collectives.h"
#include "comm/communicators.h"

#include <stdlib.h>
#include <string.h>

jb_status jb_time_all_to_all(const jb_comm *comm, jb_budget *budget, uint64_t bytes,
                             uint64_t slot_bytes, double *seconds) {
    size_t ranks = (size_t)comm->size;
    uint64_t words_each = ranks > 1 ? jb_divide_up(bytes / 8, ranks - 1) : 0;
    size_t slot_words = jb_max(slot_bytes / 8, 1);
    jb_arena arena = {.budget = budget};
    uint64_t *outgoing = jb_take_zeroed(&arena, ranks * slot_words, 8);
    uint64_t *incoming = jb_take_zeroed(&arena, ranks * slot_words, 8);
    int *counts = jb_take(&arena, ranks, sizeof(int));
    int *arriving = jb_take(&arena, ranks, sizeof(int));
    int *offsets = jb_take(&arena, ranks, sizeof(int));
    jb_status status = jb_agree(comm, arena.status);
    double start = jb_now();
    for (uint64_t done = 0; status == JB_OK && done < words_each; done += slot_words) {
        for (size_t rank = 0; rank < ranks; rank++) {
            counts[rank] =
                rank == (size_t)comm->rank ? 0 : (int)jb_min(slot_words, words_each - done);
            offsets[rank] = (int)(rank * slot_words);
        }
        /* Rows are fresh in every round: unchanged bytes would come from the receiver's own cache.
         */
        memset(outgoing, (int)(done / slot_words), ranks * slot_words * 8);
        /* As in a join, the counts go first, which starts all ranks together. Otherwise an early
         * sender's rows queue ahead of its reply to a late one, and a duplex link runs one way. */
        MPI_Alltoall(counts, 1, MPI_INT, arriving, 1, MPI_INT, comm->mpi->all);
        MPI_Alltoallv(outgoing, counts, offsets, MPI_UINT64_T, incoming, arriving, offsets,
                      MPI_UINT64_T, comm->mpi->all);
    }
    *seconds = jb_comm_slowest(comm, jb_now() - start);
    jb_arena_release(&arena);
    return status;
}

jb_status jb_time_broadcast(const jb_comm *comm, jb_budget *budget, uint64_t bytes,
                            double *seconds) {
    size_t ranks = (size_t)comm->size;
    jb_arena arena = {.budget = budget};
    uint64_t *table = jb_take_zeroed(&arena, bytes / 8, 8);
    uint64_t *words = jb_take(&arena, ranks, sizeof *words);
    jb_meter meter = {.sent_to = jb_take_zeroed(&arena, ranks, sizeof(uint64_t))};
    jb_status status = jb_agree(comm, arena.status);
    double start = jb_now();
    for (size_t rank = 0; status == JB_OK && rank < ranks; rank++)
        words[rank] = bytes / 8 / ranks;
    if (status == JB_OK)
        jb_broadcast_slices(comm, &meter, JB_BROADCAST, false, table, words);
    *seconds = jb_comm_slowest(comm, jb_now() - start);
    jb_arena_release(&arena);
    return status;
}
