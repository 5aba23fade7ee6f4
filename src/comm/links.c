#include "comm/links.h"

#include "base/numbers.h"
#include "comm/broadcast.h"
#include "comm/collectives.h"

#include <string.h>

static jb_status ignore_rows(void *self, const uint64_t *rows, size_t count) {
    (void)self;
    (void)rows;
    (void)count;
    return JB_OK;
}

/* Rows are fresh in every round: unchanged bytes would come from the receiver's own cache. */
static jb_status fill_rounds(jb_exchange *exchange, uint64_t words_each) {
    for (uint64_t done = 0, words = 0; done < words_each; done += words) {
        if (done > 0)
            JB_TRY(jb_exchange_flush(exchange));
        words = jb_min(exchange->form.slot_rows, words_each - done);
        for (int rank = 0; rank < exchange->comm->size; rank++) {
            if (rank == exchange->comm->rank)
                continue;
            memset(exchange->slots[rank].next, (int)(done / exchange->form.slot_rows), 8 * words);
            exchange->slots[rank].next += words;
        }
    }
    return JB_OK;
}

jb_status jb_time_all_to_all(const jb_comm *comm, jb_budget *budget, uint64_t bytes,
                             jb_exchange_form form, double *seconds) {
    size_t ranks = (size_t)comm->size;
    jb_arena arena = {.budget = budget};
    jb_meter meter = {.sent_to = jb_take_zeroed(&arena, ranks, sizeof(uint64_t))};
    jb_exchange exchange = {
        .comm = comm, .meter = &meter, .form = form, .sink = {ignore_rows, NULL}};
    jb_status status = jb_exchange_open(&arena, &exchange);
    double start = jb_now();
    if (status == JB_OK)
        status = jb_exchange_finish(
            &exchange, fill_rounds(&exchange, ranks > 1 ? jb_divide_up(bytes / 8, ranks - 1) : 0));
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
