#include "exec/step.h"

#include "base/units.h"
#include "exec/bloom_filter.h"
#include "exec/buckets/in_place.h"
#include "exec/joins/strategy.h"

#include <math.h>

static jb_strategy_function *const strategies[JB_STRATEGIES] = {
    [JB_BROADCAST_HASH] = jb_broadcast_hash_join,
    [JB_SORT_MERGE] = jb_sort_merge_join,
    [JB_SHUFFLE_HASH] = jb_shuffle_hash_join,
    [JB_BROADCAST_NESTED_LOOP] = jb_broadcast_nested_loop_join,
    [JB_CARTESIAN] = jb_cartesian_product,
    [JB_BROADCAST_RANGE] = jb_broadcast_range_join,
};

/* About what one core tests in a second when few pairs match. */
static const double pairs_per_second = 5e9, long_seconds = 10;

static void warn_of_long_loop(const jb_step *step) {
    const jb_workload *workload = &step->final.workload;
    jb_strategy strategy = step->final.plan.strategy;
    bool is_loop = !jb_needs_equality(strategy) &&
                   (strategy != JB_BROADCAST_RANGE || step->join->term_count == 0);
    double pairs = (double)workload->rows[JB_LEFT] * (double)workload->rows[JB_RIGHT];
    double seconds = pairs / (double)workload->ranks / pairs_per_second;
    if (is_loop && seconds > long_seconds)
        jb_notice("warning: the nested loop of %s tests %.2g pairs of rows, which will take very "
                  "long: roughly %.0f s a run, and more if many match. %s would shorten it",
                  jb_strategy_names[strategy], pairs, seconds,
                  step->policy.estimated.has_inequality
                      ? "The hint range"
                      : "An equality in the condition, or a filter,");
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

static uint64_t weight_of(const jb_join *join, jb_side side, uint64_t rows) {
    return (uint64_t)round((double)rows * jb_carried_bytes(join, side));
}

jb_step jb_step_of(const jb_join *join, jb_relation *left, jb_relation *right,
                   const jb_policy *policy) {
    jb_session *session = left->session;
    jb_step step = {.session = session, .join = join, .inputs = {left, right}, .policy = *policy};
    jb_workload *workload = &step.initial.workload;
    *workload = jb_session_workload(session);
    jb_describe_rows(join, workload);
    jb_situation *situation = &step.policy.estimated;
    situation->how = join->how;
    situation->has_equality = situation->has_inequality = false;
    for (size_t i = 0; i < join->term_count; i++)
        jb_note_operator(situation, join->terms[i].op);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        workload->rows[side] = step.inputs[side]->total_rows;
        situation->bytes[side] = weight_of(join, side, workload->rows[side]);
    }
    jb_step_replan(&step);
    return step;
}

void jb_step_replan(jb_step *step) {
    step->policy.estimated.ranks = step->initial.workload.ranks;
    step->initial.plan = jb_initial_plan(&step->policy, &step->initial.workload);
}

void jb_step_force(jb_step *step, jb_strategy strategy, jb_side build_side) {
    step->policy.forced = true;
    step->policy.forced_strategy = strategy;
    step->policy.forced_side = build_side;
    jb_step_replan(step);
}

/* Collective. */
static jb_status filter_and_plan(jb_step *step, jb_arena *arena, jb_region *region,
                                 jb_filtering filterings[JB_SIDES]) {
    jb_session *session = step->session;
    jb_status status = JB_OK;
    jb_meter_enter(&session->meter, JB_PHASE_FILTER);
    for (jb_side side = JB_LEFT; status == JB_OK && side < JB_SIDES; side++)
        status = jb_filter_relation(step->inputs[side], &step->join->filters[side],
                                    jb_batch_rows(step->join), arena, region, &filterings[side]);
    jb_meter_enter(&session->meter, JB_PHASE_WAIT);
    int64_t most_held = (int64_t)(session->budget.used + session->budget.reserved);
    JB_TRY(jb_agree_on_maxima(session->comm, status, &most_held, 1));

    jb_workload *workload = &step->final.workload;
    *workload = step->initial.workload;
    jb_describe_placement(step->join, step->inputs, workload);
    uint64_t bytes[JB_SIDES];
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        bool is_filtered = !jb_passes_all(&step->join->filters[side]);
        workload->rows[side] = is_filtered
                                   ? jb_comm_sum(session->comm, filterings[side].passing_rows)
                                   : step->inputs[side]->total_rows;
        bytes[side] = weight_of(step->join, side, workload->rows[side]);
    }
    workload->input_bytes = (uint64_t)most_held;
    step->measured = jb_measured_situation(&step->policy, workload, bytes);
    step->final.plan = jb_final_plan(&step->policy, &step->initial.plan, workload, &step->measured);
    step->bloom = (jb_bloom_outcome){0};
    return jb_reconsider_broadcast(step, filterings);
}

jb_status jb_step_measure(jb_step *step) {
    jb_arena arena = {.budget = &step->session->budget};
    jb_filtering filterings[JB_SIDES];
    jb_region region = {0};
    jb_status status = filter_and_plan(step, &arena, &region, filterings);
    jb_region_free(&region);
    jb_arena_release(&arena);
    return status;
}

/* Collective. */
static jb_status make_room(jb_session *session, const jb_workload *workload, const jb_plan *plan) {
    jb_footprint footprint = jb_predict_footprint(workload, plan->strategy, plan->build_side);
    if (!footprint.fits)
        return refuse_broadcast(workload, plan);
    /* A window kept from an earlier run is resident, though the budget does not count it. */
    if (!jb_broadcasts(plan->strategy) &&
        footprint.memory + session->window.bytes > workload->memory_limit)
        jb_window_free(&session->window);
    return JB_OK;
}

static jb_status filter_plan_and_join(jb_step *step, jb_sink sink, jb_arena *arena,
                                      jb_region *region, jb_run *run) {
    const jb_plan *plan = &step->final.plan;
    jb_filtering filterings[JB_SIDES];
    JB_TRY(filter_and_plan(step, arena, region, filterings));
    JB_TRY(make_room(step->session, &step->final.workload, plan));
    if (!step->has_run)
        warn_of_long_loop(step);
    step->hot_keys = (jb_hot_keys){0};

    JB_TRY(jb_run_open(step, filterings, sink, arena, run));
    step->has_run = true;
    bool stays = jb_joins_in_place(step);
    if (!stays)
        JB_TRY(jb_prepare_bloom_filter(run, arena));
    JB_TRY((stays ? jb_join_in_place : strategies[plan->strategy])(run, plan->build_side));
    jb_finish_bloom_filter(run);
    if (jb_has_residuals(&run->packing)) /* only rank 0 speaks, and the pairs may be another's */
        jb_note_failed_pairs(&run->emitter,
                             jb_comm_max(run->session->comm, run->emitter.failed_pairs) -
                                 run->emitter.failed_pairs);
    run->session->meter.rows_probed += run->scans[JB_LEFT].unmatchable_rows;
    return jb_check_run_texts(run);
}

jb_status jb_step_run(jb_step *step, jb_sink sink) {
    jb_run run = {0};
    jb_arena arena = {.budget = &step->session->budget};
    jb_region region = {0};
    jb_status status = filter_plan_and_join(step, sink, &arena, &region, &run);
    jb_region_free(&region);
    jb_arena_release(&arena);
    jb_run_close(&run);
    return status;
}
