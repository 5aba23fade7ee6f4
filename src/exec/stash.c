#include "exec/stash.h"

#include "base/numbers.h"
#include "exec/shuffle/delivery.h"
#include "exec/text_post.h"

#include <string.h>

enum { PAGE_BYTES = 32 * 1024, SLAB_PART = 16, LARGEST_SLAB = 1024 * 1024, ARRIVED_TEXT_PART = 3 };

static void open_texts(jb_session *session, uint64_t allowance, jb_text_store *store) {
    jb_text_store_open(&session->budget, allowance, session->tuning.spill_folder, &session->meter,
                       store);
}

void jb_stash_open(jb_session *session, const jb_schema *schema, size_t words, uint64_t allowance,
                   jb_stash *stash) {
    *stash = (jb_stash){.session = session, .schema = schema, .reservation = {&session->budget, 0}};
    open_texts(session, jb_schema_overflows(schema) ? allowance / 2 : 0, &stash->texts);
    open_texts(session, 0, &stash->arrived_texts);
    jb_reserve(&stash->reservation, allowance - stash->texts.allowance);
    allowance = stash->reservation.bytes;
    stash->pool = (jb_page_pool){.session = session,
                                 .page_bytes = jb_round_up(jb_max(PAGE_BYTES, 8 * words), 64),
                                 .slab_bytes = jb_min(allowance / SLAB_PART, LARGEST_SLAB),
                                 .allowance = allowance / 2};
    jb_pool_open(&stash->pool);
    stash->store = jb_store_open(&stash->pool, words, 0, 0);
}

void jb_stash_seal(jb_stash *stash) {
    jb_reserve(&stash->reservation, 0);
    jb_text_store_seal(&stash->texts);
    stash->pool.allowance =
        jb_min(stash->pool.allowance, stash->pool.in_use + stash->session->topology.l2_share);
}

static void empty(jb_stash *stash) {
    jb_store_close(&stash->store);
    jb_pool_close(&stash->pool);
    jb_text_store_close(&stash->texts);
}

void jb_stash_close(jb_stash *stash) {
    if (!stash->session)
        return;
    jb_stash_seal(stash);
    empty(stash);
    jb_text_store_close(&stash->arrived_texts);
}

jb_status jb_stash_add(jb_stash *stash, const uint64_t *rows, size_t count) {
    if (count == 0)
        return JB_OK;
    const jb_budget *budget = &stash->session->budget;
    uint64_t planned = budget->used + stash->reservation.bytes;
    jb_reserve(&stash->reservation, 0);
    jb_status status = jb_store_append(&stash->store, rows, count);
    jb_reserve(&stash->reservation, planned - jb_min(planned, budget->used));
    return status;
}

jb_status jb_stash_visit(jb_stash *stash, jb_row_sink sink) {
    jb_arena arena = {.budget = &stash->session->budget};
    jb_store_reader reader;
    jb_stream stream = jb_store_stream(&stash->store, 0, JB_BATCH_ROWS,
                                       jb_take(&arena, stash->pool.page_bytes, 1), &reader);
    jb_status status = arena.status;
    for (jb_rows rows = {.count = 1}; status == JB_OK && rows.count > 0;) {
        status = stream.next(stream.self, &rows);
        if (status == JB_OK && rows.count > 0)
            status = sink.consume(sink.self, rows.packed.data, rows.count);
    }
    jb_arena_release(&arena);
    return status;
}

typedef struct {
    jb_stash *stash;
    const jb_stash_route *route;
    uint64_t next_number;
    jb_text_post post;
    jb_exchange exchange;
} sending;

static int destination(sending *s, const uint64_t *row) {
    return s->route->rank_of ? s->route->rank_of(s->route->self, row, s->next_number++)
                             : jb_owner_of(s->stash->session->comm, *row);
}

static jb_status post_long_texts(void *self, const uint64_t *rows, size_t count) {
    sending *s = self;
    const jb_stash_route *route = s->route;
    jb_texts *stores[JB_SIDES] = {&s->stash->texts.texts, NULL};
    for (const uint64_t *row = rows; count-- > 0; row += s->stash->store.words) {
        int rank = destination(s, row);
        for (const jb_row_part *part = route->parts; part < route->parts + route->part_count;
             part++) {
            jb_text_id id;
            for (size_t i = 0; i < part->format->count; i++)
                if (jb_long_text_in(&part->format->columns[i], row + part->offset, &id))
                    JB_TRY(jb_post_text(&s->post, rank, id, jb_find_text(stores, id)));
        }
    }
    return stores[0]->status;
}

static jb_status send_long_texts(jb_stash *stash, const jb_stash_route *route) {
    jb_session *session = stash->session;
    sending s = {.stash = stash, .route = route};
    open_texts(session, jb_budget_free(&session->budget) / ARRIVED_TEXT_PART,
               &stash->arrived_texts);
    jb_text_load load = {.bytes = jb_comm_sum(session->comm, stash->texts.bytes),
                         .longest = jb_longest_value(stash->schema),
                         .room = jb_comm_min(session->comm, jb_budget_free(&session->budget))};
    JB_TRY(jb_text_post_open(session, load, JB_SHUFFLED_FACT, &stash->arrived_texts, &s.post));
    jb_status status =
        jb_text_post_finish(&s.post, jb_stash_visit(stash, (jb_row_sink){post_long_texts, &s}));
    jb_text_store_seal(&stash->arrived_texts);
    return status;
}

jb_status jb_stash_prepare(jb_stash *stash, const jb_stash_route *route, jb_shuffle_sizes *sizes) {
    jb_session *session = stash->session;
    jb_stash_seal(stash);
    if (jb_schema_overflows(stash->schema))
        JB_TRY(send_long_texts(stash, route));
    uint64_t rows = jb_store_rows(&stash->store, 0);
    size_t words = stash->store.words;
    int64_t most[] = {(int64_t)rows, -(int64_t)jb_budget_free(&session->budget)};
    jb_comm_maxima(session->comm, most, JB_COUNT_OF(most));
    jb_shuffle_shape shape = {.rows = {jb_comm_sum(session->comm, rows)},
                              .most_rows = {(uint64_t)most[0]},
                              .words = {words, words},
                              .batch_rows = jb_rows_per_batch(8 * words),
                              .sorts_both = true};
    jb_machine machine = jb_session_machine(session);
    *sizes = jb_size_shuffle(&machine, &shape, (uint64_t)-most[1]);
    return JB_OK;
}

static jb_status send_rows(void *self, const uint64_t *rows, size_t count) {
    sending *s = self;
    jb_exchange *exchange = &s->exchange;
    if (!s->route->rank_of || exchange->comm->size == 1)
        return jb_exchange_push(exchange, rows, count, NULL);
    size_t words = exchange->form.words;
    jb_exchange_advance(exchange, count);
    for (const uint64_t *row = rows; count-- > 0; row += words) {
        jb_bin *slot = &exchange->slots[destination(s, row)];
        if (slot->next == slot->end)
            JB_TRY(jb_exchange_flush(exchange));
        memcpy(slot->next, row, words * sizeof *row);
        slot->next += words;
    }
    return JB_OK;
}

jb_status jb_stash_send(jb_stash *stash, const jb_stash_route *route, const jb_shuffle_sizes *sizes,
                        jb_row_sink sink) {
    jb_session *session = stash->session;
    jb_arena arena = {.budget = &session->budget};
    sending s = {.stash = stash,
                 .route = route,
                 .exchange = {.comm = session->comm,
                              .kernels = session->tuning.kernels,
                              .meter = &session->meter,
                              .traffic = JB_SHUFFLED_FACT,
                              .form = jb_exchange_form_of(sizes, stash->store.words),
                              .sink = sink}};
    jb_status status = jb_exchange_open(&arena, &s.exchange);
    if (status == JB_OK) {
        status = jb_stash_visit(stash, (jb_row_sink){send_rows, &s});
        status = jb_exchange_finish(&s.exchange, status == JB_OK ? jb_stash_status(stash) : status);
    }
    jb_arena_release(&arena);
    empty(stash);
    return status;
}

jb_status jb_stash_status(const jb_stash *stash) {
    return stash->texts.texts.status != JB_OK ? stash->texts.texts.status
                                              : stash->arrived_texts.texts.status;
}
