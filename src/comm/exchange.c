#include "comm/exchange.h"

#include "base/numbers.h"
#include "comm/relay.h"

enum {
    /* The low half of a code picks the rank, which leaves the high half to partitions and buckets.
     */
    RANK_BITS_SHIFT = 0,
    LINE_WORDS = 8,
    SHORTEST_STAGGERED_WORDS = 4 * LINE_WORDS,
    /* Often enough to keep a fast link busy, and seldom enough for the call not to count. */
    WORDS_BETWEEN_ADVANCES = 8192,
};

int jb_owner_of(const jb_comm *comm, uint64_t code) {
    return (int)jb_bin_of(code, RANK_BITS_SHIFT, (uint32_t)comm->size);
}

/* An odd number of cache lines, or the ends of all slots would compete for the same cache sets. */
size_t jb_slot_stride(size_t slot_words) {
    return slot_words < SHORTEST_STAGGERED_WORDS
               ? slot_words
               : (jb_divide_up(slot_words, LINE_WORDS) | 1) * LINE_WORDS;
}

static int rank_at(const jb_exchange *x, int place) {
    return x->relay ? x->relay->ranks[place] : place;
}

static void empty_slots(jb_exchange *x) {
    for (int place = 0; place < x->comm->size; place++) {
        uint64_t *start = x->outgoing[0] + (size_t)place * x->stride;
        x->slots[rank_at(x, place)] = (jb_bin){start, start + x->form.slot_rows * x->form.words};
    }
}

static size_t words_in_slot(const jb_exchange *x, int rank) {
    return x->form.slot_rows * x->form.words - (size_t)(x->slots[rank].end - x->slots[rank].next);
}

static void take_pair(jb_arena *arena, size_t words, bool are_two, uint64_t *pair[2]) {
    pair[0] = jb_take(arena, words, sizeof(uint64_t));
    pair[1] = are_two ? jb_take(arena, words, sizeof(uint64_t)) : pair[0];
}

static void swap_pair(uint64_t *pair[2]) {
    uint64_t *first = pair[0];
    pair[0] = pair[1];
    pair[1] = first;
}

jb_status jb_exchange_open(jb_arena *arena, jb_exchange *exchange) {
    jb_exchange *x = exchange;
    const jb_exchange_form *form = &x->form;
    size_t ranks = (size_t)x->comm->size, slot_words = form->slot_rows * form->words;
    x->stride = jb_slot_stride(slot_words);
    size_t most_words = ranks * x->stride *
                        (form->by_node ? jb_divide_up((uint64_t)x->comm->fullest_node,
                                                      (uint64_t)x->comm->emptiest_node)
                                       : 1);
    if (most_words > INT32_MAX)
        return jb_fail(JB_FAILED, "a round of %zu words is too large for MPI; lower --round-size",
                       most_words);
    take_pair(arena, ranks * x->stride, form->overlaps && !form->by_node, x->outgoing);
    take_pair(arena, (ranks - !form->by_node) * slot_words, form->overlaps, x->incoming);
    x->slots = jb_take(arena, ranks, sizeof *x->slots);
    x->far = jb_hop_take(arena, form->by_node ? x->comm->mpi->plane : x->comm->mpi->all);
    x->relay = form->by_node ? jb_relay_take(arena, x->comm, slot_words) : NULL;
    JB_TRY(jb_agree(x->comm, arena->status));
    empty_slots(x);
    return JB_OK;
}

void jb_exchange_advance(jb_exchange *exchange, size_t rows) {
    if (exchange->far->request == MPI_REQUEST_NULL)
        return;
    exchange->rows_since_advance += rows;
    if (exchange->rows_since_advance * exchange->form.words < WORDS_BETWEEN_ADVANCES)
        return;
    exchange->rows_since_advance = 0;
    jb_phase resumed = jb_meter_enter(exchange->meter, JB_PHASE_EXCHANGE);
    jb_hop_advance(exchange->far);
    jb_meter_enter(exchange->meter, resumed);
}

static jb_status consume(jb_exchange *x, const uint64_t *rows, size_t words) {
    size_t count = words / x->form.words, piece = count;
    if (x->far->request != MPI_REQUEST_NULL)
        piece = jb_round_up(jb_divide_up(WORDS_BETWEEN_ADVANCES, x->form.words),
                            jb_max(x->form.unit_rows, 1));
    for (size_t done = 0; done < count; done += piece) {
        JB_TRY(x->sink.consume(x->sink.self, rows + done * x->form.words,
                               jb_min(piece, count - done)));
        jb_exchange_advance(x, piece);
    }
    return JB_OK;
}

/* Waits for the last round, and readies the far hop for this one. Returns the state of all ranks.
 */
static jb_sender_state announce(jb_exchange *x, jb_sender_state state) {
    if (x->relay)
        state = jb_relay_collect(x->relay, x->meter, x->slots, x->outgoing[0], x->stride, state);
    jb_hop_wait(x->far);
    if (x->relay)
        jb_relay_combine(x->relay, x->far);
    for (int rank = 0; !x->relay && rank < x->comm->size; rank++) {
        x->far->send_words[rank] = rank == x->comm->rank ? 0 : (int)words_in_slot(x, rank);
        x->far->send_offsets[rank] = (int)((size_t)rank * x->stride);
    }
    jb_meter_enter(x->meter, JB_PHASE_WAIT);
    return jb_hop_announce(x->far, state);
}

/* Returns the number of words that come in. */
static size_t send(jb_exchange *x, bool in_background) {
    int self = x->comm->rank;
    for (int rank = 0; rank < x->comm->size; rank++)
        if (rank != self)
            jb_comm_count_sent(x->comm, x->meter, x->traffic, rank, 8 * words_in_slot(x, rank));
    size_t words = jb_hop_send(x->far, x->meter, x->relay ? x->relay->combined : x->outgoing[0],
                               x->incoming[0], in_background);
    x->meter->received += 8 * (words - (x->relay ? words_in_slot(x, self) : 0));
    return words;
}

static jb_status run_round(jb_exchange *x, jb_sender_state own_state) {
    jb_phase resumed = jb_meter_enter(x->meter, JB_PHASE_EXCHANGE);
    jb_publish_chunks();
    jb_sender_state state = announce(x, own_state);
    x->over = state != JB_HAS_MORE;
    x->failed_elsewhere = state == JB_HAS_FAILED && own_state != JB_HAS_FAILED;
    bool in_background = x->form.overlaps && !x->over;
    jb_meter_enter(x->meter, JB_PHASE_EXCHANGE);
    size_t arriving = state == JB_HAS_FAILED ? 0 : send(x, in_background);
    jb_meter_enter(x->meter, resumed);
    if (state == JB_HAS_FAILED)
        return JB_FAILED;

    /* A relay has brought this rank's own rows with the others. */
    size_t own_words = x->relay ? 0 : words_in_slot(x, x->comm->rank),
           earlier = x->travelling_words;
    const uint64_t *own = x->slots[x->comm->rank].next - own_words;
    x->travelling_words = in_background ? arriving : 0;
    swap_pair(x->outgoing);
    swap_pair(x->incoming);
    empty_slots(x);
    JB_TRY(consume(x, x->incoming[0], earlier));
    JB_TRY(consume(x, x->incoming[1], arriving - x->travelling_words));
    return consume(x, own, own_words);
}

jb_status jb_exchange_push(jb_exchange *exchange, const uint64_t *rows, size_t count,
                           const void *upcoming) {
    if (exchange->comm->size == 1)
        return exchange->sink.consume(exchange->sink.self, rows, count);
    jb_exchange_advance(exchange, count);
    size_t words = exchange->form.words;
    jb_bins slots = {exchange->slots, (uint32_t)exchange->comm->size, RANK_BITS_SHIFT, upcoming};
    for (size_t done = 0;;) {
        done += exchange->kernels->scatter(rows + done * words, words, count - done, &slots);
        if (done == count)
            return JB_OK;
        JB_TRY(run_round(exchange, JB_HAS_MORE));
    }
}

jb_status jb_exchange_flush(jb_exchange *exchange) {
    return run_round(exchange, JB_HAS_MORE);
}

jb_status jb_exchange_finish(jb_exchange *exchange, jb_status status) {
    while (!exchange->over) {
        if (status == JB_OK)
            status = run_round(exchange, JB_IS_DONE);
        else
            run_round(exchange, JB_HAS_FAILED);
    }
    exchange->over = false;
    /* A rank that was only stopped has no message of its own. */
    return jb_agree(exchange->comm, exchange->failed_elsewhere ? JB_OK : status);
}
