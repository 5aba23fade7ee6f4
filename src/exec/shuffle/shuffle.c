#include "exec/shuffle/shuffle.h"

#include "base/numbers.h"
#include "exec/replica.h"
#include "exec/shuffle/cold_filter.h"
#include "exec/shuffle/local_join.h"
#include "exec/shuffle/partners.h"
#include "exec/shuffle/repeats.h"
#include "exec/shuffle/routing.h"
#include "exec/shuffle/text_routing.h"
#include "plan/shuffle_sizes.h"

typedef struct {
    jb_run *run;
    jb_side build_side, probe_side;
    jb_shuffle_sizes sizes;
    bool filters_build_side;
    jb_arena arena;
    jb_page_pool pool;
    jb_routes routes;
    jb_local_join local;
} shuffle;

static jb_replica replica_of_partners(shuffle *s, jb_side side, jb_store_reader *reader) {
    return (jb_replica){.run = s->run,
                        .side = side,
                        .stream = jb_store_stream(&s->routes.partners[side], 0,
                                                  s->run->packing.batch_rows,
                                                  s->local.page_buffers[side], reader),
                        .method = JB_BY_HASH,
                        .traffic = (jb_traffic)side};
}

/* Collective. Moves the probe side. Where the partners of its hot keys fit one block, its hot rows
 * are joined on the way, and `*joined_hot` is set. */
static jb_status move_probe_side(shuffle *s, bool *joined_hot) {
    if (s->routes.hot[s->probe_side].count == 0)
        return jb_route_side(&s->routes, s->probe_side);
    jb_store_reader reader;
    jb_replica replica = replica_of_partners(s, s->build_side, &reader);
    jb_status status = jb_replica_open(&replica, s->sizes.hot_bytes, 0);
    *joined_hot = status == JB_OK && replica.is_whole;
    if (*joined_hot) {
        status = jb_replica_begin_block(&replica);
        s->routes.kept_matching = &replica.matching;
    }
    if (status == JB_OK)
        status = jb_route_side(&s->routes, s->probe_side);
    if (status == JB_OK && *joined_hot)
        status = jb_replica_end_block(&replica, JB_OK);
    s->routes.kept_matching = NULL;
    jb_replica_close(&replica);
    return status;
}

/* Collective. */
static jb_status drop_repeats(shuffle *s, jb_store *right) {
    jb_session *session = s->run->session;
    jb_meter_enter(&session->meter, JB_PHASE_PARTITION);
    jb_store_reader reader;
    jb_stream stream = jb_store_stream(right, 0, s->run->packing.batch_rows,
                                       s->local.page_buffers[JB_RIGHT], &reader);
    jb_store fewer = jb_store_open(&s->pool, right->words, 0, 0);
    jb_status status = jb_copy_without_repeats(&stream, s->run->packing.key_words, &fewer);
    jb_store_close(right);
    *right = fewer;
    jb_meter_enter(&session->meter, JB_PHASE_WAIT);
    return jb_agree(session->comm, status);
}

/* Collective. Joins the stored rows of the keys that are hot on `side`. */
static jb_status join_kept_rows(shuffle *s, jb_side side) {
    if (s->routes.hot[side].count == 0)
        return JB_OK;
    if (jb_right_repeats_add_nothing(&s->run->packing))
        JB_TRY(drop_repeats(s, side == JB_RIGHT ? &s->routes.kept[JB_RIGHT]
                                                : &s->routes.partners[JB_RIGHT]));
    jb_store_reader partner_reader, kept_reader;
    jb_replica replica = replica_of_partners(s, jb_other_side(side), &partner_reader);
    jb_stream kept = jb_store_stream(&s->routes.kept[side], 0, s->run->packing.batch_rows,
                                     s->local.page_buffers[side], &kept_reader);
    return jb_replica_join(&replica, s->sizes.join_bytes, &kept);
}

static bool can_probe_on_arrival(const shuffle *s) {
    const jb_store *build = &s->routes.owned[s->build_side];
    return s->local.method == JB_BY_HASH && build->bits == 0 &&
           jb_block_rows_within(s->sizes.join_bytes, build->words, true) >= jb_store_rows(build, 0);
}

static jb_status join_owned_rows(shuffle *s) {
    if (s->routes.owned_matching) {
        jb_meter_enter(&s->run->session->meter, JB_PHASE_PROBE);
        return jb_matching_end_block(s->routes.owned_matching, 0, 1);
    }
    JB_TRY(jb_local_join_open(&s->local, s->routes.owned, s->sizes.join_bytes));
    return jb_join_stores(&s->local, s->routes.owned);
}

/* Collective. */
static jb_status move_build_side_first(shuffle *s, jb_matching *on_arrival, bool *joined_hot) {
    jb_session *session = s->run->session;
    JB_TRY(jb_route_side(&s->routes, s->build_side));
    jb_status status = JB_OK;
    if (can_probe_on_arrival(s)) {
        s->routes.owned_matching = on_arrival;
        status = jb_local_join_open(&s->local, s->routes.owned, s->sizes.join_bytes);
        if (status == JB_OK)
            status = jb_index_whole_store(&s->local, &s->routes.owned[s->build_side], on_arrival);
    }
    jb_meter_enter(&session->meter, JB_PHASE_WAIT);
    JB_TRY(jb_agree(session->comm, status));
    return move_probe_side(s, joined_hot);
}

/* Collective. */
static jb_status move_probe_side_first(shuffle *s, bool *joined_hot) {
    JB_TRY(jb_store_partners(&s->routes, s->build_side));
    JB_TRY(move_probe_side(s, joined_hot));
    return jb_route_needed_rows(&s->routes, s->build_side, s->local.page_buffers[s->probe_side]);
}

static jb_status move_and_join(shuffle *s, jb_matching *on_arrival) {
    jb_session *session = s->run->session;
    bool joined_hot = false;
    JB_TRY(s->filters_build_side ? move_probe_side_first(s, &joined_hot)
                                 : move_build_side_first(s, on_arrival, &joined_hot));
    jb_status status = join_owned_rows(s);
    jb_local_join_close(&s->local);
    jb_meter_enter(&session->meter, JB_PHASE_WAIT);
    JB_TRY(jb_agree(session->comm, status));

    JB_TRY(join_kept_rows(s, s->build_side));
    return joined_hot ? JB_OK : join_kept_rows(s, s->probe_side);
}

/* Collective. The choices are the same on all ranks. */
static void choose_sizes(shuffle *s) {
    const jb_run *run = s->run;
    jb_shuffle_shape shape = {.batch_rows = run->packing.batch_rows,
                              .build_side = s->build_side,
                              .sorts_both = s->local.method == JB_BY_MERGE};
    /* Negated, the least room is a maximum too. */
    int64_t most[] = {(int64_t)run->scans[JB_LEFT].filtering->passing_rows,
                      (int64_t)run->scans[JB_RIGHT].filtering->passing_rows,
                      -(int64_t)jb_budget_free(&run->session->budget)};
    jb_comm_maxima(run->session->comm, most, JB_COUNT_OF(most));
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        shape.rows[side] = run->total_rows[side];
        shape.most_rows[side] = (uint64_t)most[side];
        shape.words[side] = run->packing.formats[side].words;
    }
    jb_machine machine = jb_session_machine(run->session);
    uint64_t room = (uint64_t)-most[JB_SIDES];
    s->sizes = jb_size_shuffle(&machine, &shape, room);
    s->routes.sizes = &s->sizes;
    s->filters_build_side = jb_expects_few_cold_keys(&s->routes, s->build_side, shape.spared_share);
    if (s->filters_build_side)
        s->sizes = jb_size_shuffle(&machine, &shape, room);
}

static jb_status prepare(shuffle *s) {
    jb_run *run = s->run;
    JB_TRY(jb_find_hot_keys(run, &s->arena, s->routes.hot));
    JB_TRY(jb_route_long_texts(run, s->routes.hot));

    choose_sizes(s);
    run->step->exchange = s->sizes.exchange;
    s->pool = (jb_page_pool){.session = run->session,
                             .inputs = run->step->inputs,
                             .page_bytes = s->sizes.page_bytes,
                             .slab_bytes = s->sizes.slab_bytes,
                             .allowance = s->sizes.page_allowance};
    jb_pool_open(&s->pool);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        size_t words = run->packing.formats[side].words;
        s->routes.owned[side] = jb_store_open(&s->pool, words, 0, s->sizes.partition_bits);
        s->routes.kept[side] = jb_store_open(&s->pool, words, 0, 0);
        s->routes.partners[side] = jb_store_open(&s->pool, words, 0, 0);
        s->local.page_buffers[side] = jb_take(&s->arena, s->sizes.page_bytes, 1);
    }
    return jb_agree(run->session->comm, s->arena.status);
}

jb_status jb_shuffle_and_match(jb_run *run, jb_side build_side, jb_method method) {
    shuffle s = {.run = run,
                 .routes = {.run = run},
                 .build_side = build_side,
                 .probe_side = jb_other_side(build_side),
                 .arena = {.budget = &run->session->budget},
                 .local = {.run = run, .method = method, .build_side = build_side}};
    jb_matching on_arrival;
    jb_meter_enter(&run->session->meter, JB_PHASE_PARTITION);
    jb_status status = prepare(&s);
    if (status == JB_OK)
        status = move_and_join(&s, &on_arrival);

    jb_meter_enter(&run->session->meter, JB_PHASE_PARTITION);
    jb_local_join_close(&s.local);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        jb_store_close(&s.routes.owned[side]);
        jb_store_close(&s.routes.kept[side]);
        jb_store_close(&s.routes.partners[side]);
    }
    jb_pool_close(&s.pool);
    jb_arena_release(&s.arena);
    return status;
}
