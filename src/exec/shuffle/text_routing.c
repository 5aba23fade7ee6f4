#include "exec/shuffle/text_routing.h"

#include "base/numbers.h"
#include "exec/long_texts.h"
#include "exec/shuffle/delivery.h"
#include "exec/text_parcels.h"

/* Of the free memory. The rows need as much again, and their sorting a quarter. */
enum { STORE_PART = 3, OUTBOX_PART = 16 };

typedef struct {
    jb_run *run;
    jb_side side;
    const jb_hot_set *hot; /* by side */
    jb_exchange exchange;
    jb_text_store outbox; /* for the partners of hot keys */
} router;

static bool is_hot(const router *r, jb_side side, uint64_t code) {
    return jb_hot_rows(r->run->session->tuning.kernels, &r->hot[side], &code, 1).words[0] & 1;
}

static jb_status route(void *self, const jb_rows *rows, size_t row, jb_text_id id, jb_text text) {
    router *r = self;
    uint64_t code = rows->key_words[0][row];
    int owner = jb_owner_of(r->exchange.comm, code);
    if (is_hot(r, jb_other_side(r->side), code))
        return jb_text_store_add_part(&r->outbox, id, text.length, 0, text);
    if (owner == r->exchange.comm->rank || is_hot(r, r->side, code))
        return jb_text_store_add_part(&r->run->texts, id, text.length, 0, text);
    for (size_t offset = 0; !jb_pack_parcel(id, text, &offset, &r->exchange.slots[owner]);)
        JB_TRY(jb_exchange_flush(&r->exchange));
    return JB_OK;
}

static jb_status receive(void *store, const uint64_t *words, size_t count) {
    return jb_unpack_parcels(words, count, store);
}

/* Collective. Slots of one-word rows, with room for the longest value if memory allows. Rounds do
 * not overlap, since a parcel must reach the sink whole. */
static jb_exchange_form choose_form(const jb_run *run, jb_side side) {
    const jb_schema *schema = run->step->join->schemas[side];
    jb_machine machine = jb_session_machine(run->session);
    machine.overlaps = false;
    jb_shuffle_shape shape = {.words = {1, 1}, .batch_rows = JB_BATCH_ROWS};
    shape.rows[0] = (uint64_t)((double)run->total_rows[side] * jb_schema_long_bytes(schema) / 8);
    for (size_t i = 0; i < schema->count; i++)
        shape.most_rows[0] =
            jb_max(shape.most_rows[0], schema->columns[i].longest / 8 * machine.ranks);
    shape.most_rows[0] = jb_max(shape.most_rows[0], shape.rows[0] / machine.ranks);
    jb_shuffle_sizes sizes = jb_size_shuffle(
        &machine, &shape, jb_comm_min(run->session->comm, jb_budget_free(&run->session->budget)));
    jb_exchange_form form = jb_exchange_form_of(&sizes, 1);
    form.slot_rows = jb_max(form.slot_rows, JB_FEWEST_PARCEL_WORDS);
    return form;
}

static jb_status route_side(jb_run *run, jb_side side, const jb_hot_set hot[JB_SIDES]) {
    jb_session *session = run->session;
    jb_arena arena = {.budget = &session->budget};
    router r = {.run = run, .side = side, .hot = hot};
    jb_text_store_open(&session->budget, jb_budget_free(&session->budget) / OUTBOX_PART,
                       session->tuning.spill_folder, &session->meter, &r.outbox);
    r.exchange = (jb_exchange){.comm = session->comm,
                               .meter = &session->meter,
                               .traffic = (jb_traffic)side,
                               .form = choose_form(run, side),
                               .sink = {receive, &run->texts}};
    jb_status status = jb_exchange_open(&arena, &r.exchange);
    if (status == JB_OK)
        status = jb_exchange_finish(
            &r.exchange, jb_visit_long_texts(run, side, (jb_long_text_taker){route, &r}));
    jb_arena_release(&arena);
    if (hot[jb_other_side(side)].count > 0)
        status = jb_share_outbox(run, &r.outbox, (jb_traffic)side, status);
    jb_text_store_close(&r.outbox);
    return status;
}

jb_status jb_route_long_texts(jb_run *run, const jb_hot_set hot[JB_SIDES]) {
    if (!jb_carries_long_texts(run, JB_LEFT) && !jb_carries_long_texts(run, JB_RIGHT))
        return JB_OK;
    jb_open_run_texts(run, jb_budget_free(&run->session->budget) / STORE_PART);
    jb_status status = JB_OK;
    for (jb_side side = JB_LEFT; status == JB_OK && side < JB_SIDES; side++)
        status = jb_carries_long_texts(run, side) ? route_side(run, side, hot) : JB_OK;
    jb_text_store_seal(&run->texts);
    return status;
}
