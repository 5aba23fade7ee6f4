#include "exec/shuffle/text_routing.h"

#include "exec/long_texts.h"
#include "exec/text_post.h"

/* Of the free memory. The rows need as much again, and their sorting a quarter. */
enum { STORE_PART = 3, OUTBOX_PART = 16 };

typedef struct {
    jb_run *run;
    jb_side side;
    const jb_hot_set *hot; /* by side */
    jb_text_post post;
    jb_text_store outbox; /* for the partners of hot keys */
} router;

static bool is_hot(const router *r, jb_side side, uint64_t code) {
    return jb_hot_rows(r->run->session->tuning.kernels, &r->hot[side], &code, 1).words[0] & 1;
}

static jb_status route(void *self, const jb_rows *rows, size_t row, jb_text_id id, jb_text text) {
    router *r = self;
    uint64_t code = rows->key_words[0][row];
    const jb_comm *comm = r->run->session->comm;
    if (is_hot(r, jb_other_side(r->side), code))
        return jb_text_store_add_part(&r->outbox, id, text.length, 0, text);
    int rank = is_hot(r, r->side, code) ? comm->rank : jb_owner_of(comm, code);
    return jb_post_text(&r->post, rank, id, text);
}

static jb_status route_side(jb_run *run, jb_side side, const jb_hot_set hot[JB_SIDES]) {
    jb_session *session = run->session;
    const jb_schema *schema = run->step->join->schemas[side];
    router r = {.run = run, .side = side, .hot = hot};
    jb_text_store_open(&session->budget, jb_budget_free(&session->budget) / OUTBOX_PART,
                       session->tuning.spill_folder, &session->meter, &r.outbox);
    jb_text_load load = {
        .bytes = (uint64_t)((double)run->total_rows[side] * jb_schema_long_bytes(schema)),
        .longest = jb_longest_value(schema),
        .room = jb_comm_min(session->comm, jb_budget_free(&session->budget))};
    jb_status status = jb_text_post_open(session, load, (jb_traffic)side, &run->texts, &r.post);
    if (status == JB_OK)
        status = jb_text_post_finish(
            &r.post, jb_visit_long_texts(run, side, (jb_long_text_taker){route, &r}));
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
