#include "comm/exchange.h"

#include "comm/communicators.h"

/* The low half of a code picks the rank, which leaves the high half to partitions and buckets. */
enum { RANK_BITS_SHIFT = 0 };

typedef enum { HAS_MORE, IS_DONE, HAS_FAILED } sender_state;

struct jb_round_header {
    int words, state;
};

static void empty_slots(jb_exchange *x) {
    size_t slot_words = x->slot_rows * x->words;
    for (int rank = 0; rank < x->comm->size; rank++) {
        uint64_t *start = x->outgoing + (size_t)rank * slot_words;
        x->slots[rank] = (jb_bin){start, start + slot_words};
        x->send_offsets[rank] = (int)(start - x->outgoing);
    }
}

jb_status jb_exchange_open(jb_arena *arena, jb_exchange *exchange) {
    jb_exchange *x = exchange;
    size_t ranks = (size_t)x->comm->size, slot_words = x->slot_rows * x->words;
    if (ranks * slot_words > INT32_MAX)
        return jb_fail(JB_FAILED, "a round of %zu words is too large for MPI; lower --round-size",
                       ranks * slot_words);
    x->outgoing = jb_take(arena, ranks * slot_words, sizeof(uint64_t));
    x->incoming = jb_take(arena, (ranks - 1) * slot_words, sizeof(uint64_t));
    x->slots = jb_take(arena, ranks, sizeof *x->slots);
    x->sent = jb_take(arena, ranks, sizeof *x->sent);
    x->received = jb_take(arena, ranks, sizeof *x->received);
    x->send_words = jb_take(arena, ranks, sizeof(int));
    x->send_offsets = jb_take(arena, ranks, sizeof(int));
    x->receive_words = jb_take(arena, ranks, sizeof(int));
    x->receive_offsets = jb_take(arena, ranks, sizeof(int));
    JB_TRY(jb_agree(x->comm, arena->status));
    empty_slots(x);
    return JB_OK;
}

static void trade_headers(jb_exchange *x, sender_state state) {
    for (int rank = 0; rank < x->comm->size; rank++) {
        int words = (int)(x->slots[rank].next - x->outgoing) - x->send_offsets[rank];
        x->sent[rank] = (struct jb_round_header){words, (int)state};
    }
    MPI_Alltoall(x->sent, 2, MPI_INT, x->received, 2, MPI_INT, x->comm->mpi->all);
    bool all_done = true, any_failed = false;
    for (int rank = 0; rank < x->comm->size; rank++) {
        all_done &= x->received[rank].state == IS_DONE;
        any_failed |= x->received[rank].state == HAS_FAILED;
    }
    x->over = all_done || any_failed;
    x->failed_elsewhere = any_failed && state != HAS_FAILED;
}

/* Returns the number of words that came in. */
static size_t trade_rows(jb_exchange *x) {
    int total = 0;
    for (int rank = 0; rank < x->comm->size; rank++) {
        bool other = rank != x->comm->rank;
        x->send_words[rank] = other ? x->sent[rank].words : 0;
        x->receive_words[rank] = other ? x->received[rank].words : 0;
        x->receive_offsets[rank] = total;
        total += x->receive_words[rank];
        jb_comm_count_sent(x->comm, x->meter, x->traffic, rank, 8 * (uint64_t)x->send_words[rank]);
    }
    MPI_Alltoallv(x->outgoing, x->send_words, x->send_offsets, MPI_UINT64_T, x->incoming,
                  x->receive_words, x->receive_offsets, MPI_UINT64_T, x->comm->mpi->all);
    x->meter->transferred += 8 * (uint64_t)total;
    x->meter->received += 8 * (uint64_t)total;
    return (size_t)total;
}

static jb_status run_round(jb_exchange *x, sender_state state) {
    jb_phase resumed = jb_meter_enter(x->meter, JB_PHASE_WAIT);
    jb_publish_chunks();
    trade_headers(x, state);
    jb_meter_enter(x->meter, JB_PHASE_EXCHANGE);
    bool abandoned = state == HAS_FAILED || x->failed_elsewhere;
    size_t arrived = abandoned ? 0 : trade_rows(x);
    jb_meter_enter(x->meter, resumed);
    if (abandoned)
        return JB_FAILED;

    int self = x->comm->rank;
    empty_slots(x);
    JB_TRY(x->sink.consume(x->sink.self, x->incoming, arrived / x->words));
    return x->sink.consume(x->sink.self, x->slots[self].next,
                           (size_t)x->sent[self].words / x->words);
}

jb_status jb_exchange_push(jb_exchange *exchange, const uint64_t *rows, size_t count,
                           const void *upcoming) {
    if (exchange->comm->size == 1)
        return exchange->sink.consume(exchange->sink.self, rows, count);
    jb_bins slots = {exchange->slots, (uint32_t)exchange->comm->size, RANK_BITS_SHIFT, upcoming};
    for (size_t done = 0;;) {
        done += exchange->kernels->scatter(rows + done * exchange->words, exchange->words,
                                           count - done, &slots);
        if (done == count)
            return JB_OK;
        JB_TRY(run_round(exchange, HAS_MORE));
    }
}

jb_status jb_exchange_flush(jb_exchange *exchange) {
    return run_round(exchange, HAS_MORE);
}

jb_status jb_exchange_finish(jb_exchange *exchange, jb_status status) {
    while (!exchange->over) {
        if (status == JB_OK)
            status = run_round(exchange, IS_DONE);
        else
            run_round(exchange, HAS_FAILED);
    }
    exchange->over = false;
    /* A rank that was only stopped has no message of its own. */
    return jb_agree(exchange->comm, exchange->failed_elsewhere ? JB_OK : status);
}
