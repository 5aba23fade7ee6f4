#include "exec/execute.h"

#include "base/units.h"

static jb_strategy_function *const strategies[JB_STRATEGIES] = {
    [JB_BROADCAST_HASH] = jb_broadcast_hash_join,
    [JB_SORT_MERGE] = jb_sort_merge_join,
    [JB_SHUFFLE_HASH] = jb_shuffle_hash_join,
    [JB_BROADCAST_NESTED_LOOP] = jb_broadcast_nested_loop_join,
    [JB_CARTESIAN] = jb_cartesian_product,
};

/* About what one core tests in a second when few pairs match. */
static const double pairs_per_second = 5e9, long_seconds = 10;

static void warn_of_long_loop(const jb_workload *workload, jb_strategy strategy) {
    double pairs = (double)workload->rows[JB_FACT] * (double)workload->rows[JB_DIM];
    double seconds = pairs / (double)workload->ranks / pairs_per_second;
    if (!jb_needs_equality(strategy) && seconds > long_seconds)
        jb_notice("warning: the nested loop of %s tests %.2g pairs of rows, which will take very "
                  "long: roughly %.0f s a run, and more if many match. An equality in --on, or a "
                  "filter, would shorten it",
                  jb_strategy_names[strategy], pairs, seconds);
}

static jb_status refuse_broadcast(const jb_workload *workload, const jb_plan *plan) {
    uint64_t needed = jb_predict_footprint(workload, plan->strategy, plan->build_side).memory;
    const char *side = jb_side_names[plan->build_side];
    if (needed <= workload->memory_limit)
        return jb_fail(JB_NO_MEMORY,
                       "broadcast_hash does not fit in memory: %s is too large for one "
                       "hash table, or for the node's shared memory; leave out --strategy",
                       side);
    return jb_fail(
        JB_NO_MEMORY,
        "broadcast_hash does not fit in memory: with %s's hash table a rank needs %s, and "
        "the limit is %s; raise --memory-limit, or leave out --strategy to let the "
        "planner fall back",
        side, jb_size_text(needed).text, jb_size_text(workload->memory_limit).text);
}

/* Collective. */
static jb_status filter_and_plan(jb_engine *engine, const jb_order *order, jb_arena *arena,
                                 jb_filtering filterings[JB_SIDES], jb_outcome *outcome) {
    jb_status status = JB_OK;
    jb_meter_enter(&engine->meter, JB_PHASE_FILTER);
    for (jb_side side = JB_FACT; status == JB_OK && side < JB_SIDES; side++)
        status = jb_filter_input(engine, side, arena, &filterings[side]);
    jb_meter_enter(&engine->meter, JB_PHASE_WAIT);
    JB_TRY(jb_agree(engine->comm, status));

    jb_workload *workload = &outcome->workload;
    *workload = order->workload;
    uint64_t bytes[JB_SIDES];
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        bool is_filtered = engine->query->filters[side].count > 0;
        workload->rows[side] = is_filtered
                                   ? jb_comm_sum(engine->comm, filterings[side].passing_rows)
                                   : engine->inputs[side].total_rows;
        bytes[side] = workload->rows[side] * order->row_bytes[side];
    }
    workload->input_bytes = jb_comm_max(engine->comm, engine->budget->used);
    outcome->measured = jb_measured_situation(order->policy, workload, bytes);
    outcome->plan = jb_final_plan(order->policy, &order->initial, workload, &outcome->measured);
    return JB_OK;
}

jb_status jb_plan_on_data(jb_engine *engine, const jb_order *order, jb_outcome *outcome) {
    jb_arena arena = {.budget = engine->budget};
    jb_filtering filterings[JB_SIDES];
    jb_status status = filter_and_plan(engine, order, &arena, filterings, outcome);
    jb_arena_release(&arena);
    return status;
}

/* Collective. */
static jb_status make_room(jb_engine *engine, const jb_workload *workload, const jb_plan *plan) {
    jb_footprint footprint = jb_predict_footprint(workload, plan->strategy, plan->build_side);
    if (!footprint.fits)
        return refuse_broadcast(workload, plan);
    /* A window kept from an earlier run is resident, though the budget does not count it. */
    if (!jb_broadcasts(plan->strategy) &&
        footprint.memory + engine->window.bytes > workload->memory_limit)
        jb_window_free(&engine->window);
    return JB_OK;
}

static jb_status open_run(jb_run *run, jb_filtering filterings[JB_SIDES], jb_sink sink,
                          jb_arena *arena) {
    jb_engine *engine = run->engine;
    JB_TRY(
        jb_emitter_take(arena, engine->kernels, &run->layout, &run->coding, sink, &run->emitter));
    for (jb_side side = JB_FACT; side < JB_SIDES; side++)
        JB_TRY(
            jb_scan_open(engine, side, &run->emitter, &filterings[side], arena, &run->scans[side]));
    return JB_OK;
}

static jb_status filter_plan_and_join(jb_run *run, const jb_order *order, jb_sink sink,
                                      jb_arena *arena, jb_outcome *outcome) {
    jb_engine *engine = run->engine;
    jb_filtering filterings[JB_SIDES];
    JB_TRY(filter_and_plan(engine, order, arena, filterings, outcome));
    JB_TRY(make_room(engine, &outcome->workload, &outcome->plan));
    if (order->warns)
        warn_of_long_loop(&outcome->workload, outcome->plan.strategy);

    run->total_rows = outcome->workload.rows;
    jb_layout_make(engine->query, jb_needs_equality(outcome->plan.strategy), &run->layout);
    JB_TRY(jb_agree(engine->comm, open_run(run, filterings, sink, arena)));
    JB_TRY(strategies[outcome->plan.strategy](run, outcome->plan.build_side));
    engine->meter.rows_probed += run->scans[JB_FACT].unmatchable_rows;
    outcome->hot_keys = run->hot_keys;
    return JB_OK;
}

jb_status jb_execute(jb_engine *engine, const jb_order *order, jb_sink sink, jb_outcome *outcome) {
    jb_run run = {.engine = engine};
    jb_arena arena = {.budget = engine->budget};
    jb_status status = filter_plan_and_join(&run, order, sink, &arena, outcome);
    jb_arena_release(&arena);
    jb_layout_free(&run.layout);
    return status;
}
