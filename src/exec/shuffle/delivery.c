#include "exec/shuffle/delivery.h"

#include "base/numbers.h"

jb_status jb_put_rows(const jb_destination *to, const uint64_t *rows, size_t count) {
    to->meter->rows_probed += to->counts_as_probed ? count : 0;
    if (!to->matching)
        return jb_store_append(to->store, rows, count);
    jb_rows arrived = jb_packed_rows(rows, to->store->words, count);
    jb_phase resumed = jb_meter_enter(to->meter, JB_PHASE_PROBE);
    jb_status status = jb_match(to->matching, &arrived);
    jb_meter_enter(to->meter, resumed);
    return status;
}

static jb_status receive_rows(void *self, const uint64_t *rows, size_t count) {
    const jb_delivery *delivery = self;
    return jb_put_rows(&delivery->to, rows, count);
}

static jb_status receive_chunks(void *self, const uint64_t *rows, size_t count) {
    const jb_delivery *delivery = self;
    return delivery->session->tuning.kernels->store_chunks(rows, delivery->exchange.form.words,
                                                           count, &delivery->chunks);
}

static jb_status make_room(void *self, size_t chunk) {
    jb_delivery *delivery = self;
    jb_store *store = delivery->to.store;
    return chunk >> delivery->chunks.partition_bits == delivery->chunks.rank
               ? jb_store_open_page(store, chunk % store->bins.count)
               : jb_exchange_flush(&delivery->exchange);
}

static size_t chunk_count(const jb_chunks *chunks) {
    return (size_t)chunks->ranks << chunks->partition_bits;
}

static size_t chunk_start(const jb_chunks *chunks, size_t words, size_t chunk) {
    return (chunk + 1) * chunks->stride - 8 * words * chunks->rows;
}

void jb_take_chunks(jb_arena *arena, size_t words, jb_chunks *chunks) {
    chunks->room = jb_take(arena, chunk_count(chunks), chunks->stride);
    chunks->next = jb_take(arena, chunk_count(chunks), sizeof *chunks->next);
    for (size_t i = 0; chunks->next && i < chunk_count(chunks); i++)
        chunks->next[i] = (uint32_t)chunk_start(chunks, words, i);
}

static void use_chunks(jb_arena *arena, jb_chunk_size size, jb_delivery *delivery) {
    jb_store *store = delivery->to.store;
    jb_chunks *chunks = &delivery->chunks;
    *chunks = (jb_chunks){.rows = size.rows,
                          .stride = size.stride,
                          .ranks = (uint32_t)delivery->session->comm->size,
                          .partition_bits = size.partition_bits,
                          .scratch = delivery->packed,
                          .rank = JB_NO_RANK,
                          .pages = store->bins.bins,
                          .make_room = make_room,
                          .self = delivery};
    jb_take_chunks(arena, store->words, chunks);
    delivery->exchange.form.slot_rows -= delivery->exchange.form.slot_rows % chunks->rows;
    if (chunks->partition_bits == 0)
        return;
    chunks->rank = (uint32_t)delivery->session->comm->rank;
    store->page_rows -= store->page_rows % chunks->rows;
    delivery->exchange.form.unit_rows = chunks->rows;
    delivery->exchange.sink.consume = receive_chunks;
}

jb_exchange_form jb_exchange_form_of(const jb_shuffle_sizes *sizes, size_t words) {
    return (jb_exchange_form){.words = words,
                              .slot_rows = jb_max(sizes->slot_bytes / 8 / words, 1),
                              .by_node = sizes->exchange == JB_EXCHANGE_NODE,
                              .overlaps = sizes->overlaps};
}

jb_status jb_delivery_open(jb_arena *arena, const jb_shuffle_sizes *sizes, jb_delivery *delivery) {
    jb_session *session = delivery->session;
    size_t words = delivery->to.store->words;
    delivery->exchange = (jb_exchange){.comm = session->comm,
                                       .kernels = session->tuning.kernels,
                                       .meter = &session->meter,
                                       .traffic = (jb_traffic)delivery->side,
                                       .form = jb_exchange_form_of(sizes, words),
                                       .sink = {receive_rows, delivery}};
    if (sizes->chunks[delivery->side].rows > 0)
        use_chunks(arena, sizes->chunks[delivery->side], delivery);
    JB_TRY(jb_exchange_open(arena, &delivery->exchange));
    delivery->chunks.slots = delivery->exchange.slots;
    return JB_OK;
}

jb_status jb_deliver(jb_delivery *delivery, const jb_word_lanes *rows, const void *upcoming) {
    const jb_kernels *kernels = delivery->session->tuning.kernels;
    if (delivery->chunks.rows > 0) {
        jb_exchange_advance(&delivery->exchange, rows->count);
        return kernels->fill_chunks(rows, &delivery->chunks);
    }
    kernels->pack(rows->lanes, rows->words, rows->count, delivery->packed);
    return jb_exchange_push(&delivery->exchange, delivery->packed, rows->count, upcoming);
}

static jb_status push_leftovers(jb_delivery *delivery) {
    const jb_chunks *chunks = &delivery->chunks;
    for (size_t i = 0; i < chunk_count(chunks); i++) {
        size_t start = chunk_start(chunks, delivery->exchange.form.words, i);
        JB_TRY(jb_exchange_push(&delivery->exchange, (const uint64_t *)(chunks->room + start),
                                (chunks->next[i] - start) / 8 / delivery->exchange.form.words,
                                NULL));
    }
    return JB_OK;
}

jb_status jb_delivery_finish(jb_delivery *delivery, jb_status status) {
    if (delivery->chunks.partition_bits == 0)
        return jb_exchange_finish(&delivery->exchange,
                                  status == JB_OK ? push_leftovers(delivery) : status);
    /* Whole chunks and loose rows cannot share a round. */
    JB_TRY(jb_exchange_finish(&delivery->exchange, status));
    const jb_destination *to = &delivery->to;
    for (size_t i = 0; to->counts_as_probed && i < to->store->bins.count; i++)
        to->meter->rows_probed += jb_store_rows(to->store, i);
    delivery->exchange.sink.consume = receive_rows;
    return jb_exchange_finish(&delivery->exchange, push_leftovers(delivery));
}
