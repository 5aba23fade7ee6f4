#include "bench/comparison.h"

#include "bench/record.h"
#include "bench/trace.h"
#include "files/json_file.h"

#include <stdlib.h>

bool jb_is_compared(const jb_subject *subject, jb_strategy strategy) {
    const jb_situation *situation = &subject->step.policy.estimated;
    bool any_named = false;
    for (jb_strategy other = 0; other < JB_STRATEGIES; other++)
        any_named |= subject->settings->strategies[other];
    if (any_named)
        return subject->settings->strategies[strategy];
    return strategy == subject->step.initial.plan.strategy ||
           (jb_needs_equality(strategy) == situation->has_equality &&
            (strategy != JB_BROADCAST_RANGE || situation->has_inequality) &&
            jb_check_strategy(situation, strategy) == JB_OK);
}

jb_side jb_compared_side(const jb_plan *pick, const jb_situation *sizes, jb_strategy strategy,
                         bool in_sweep) {
    if (in_sweep && jb_broadcasts(strategy))
        return JB_DIM;
    return strategy == pick->strategy ? pick->build_side : jb_smaller_side(sizes);
}

static json_t *marked_record(const jb_subject *subject, const jb_trial *trial, const jb_plan *pick,
                             bool in_sweep) {
    json_t *record =
        in_sweep ? jb_compact_run_record(subject, trial) : jb_run_record(subject, trial);
    if (!record)
        return NULL;
    const jb_plan *plan = &trial->step.initial.plan;
    const char *name = jb_strategy_names[plan->strategy];
    /* So that the record, as a config, repeats this very run. */
    json_object_set_new(jb_field(record, "config"), "strategy",
                        jb_has_build_side(plan->strategy)
                            ? json_sprintf("%s:%s", name, jb_side_names[plan->build_side])
                            : json_string(name));
    const bool *too_big = subject->step.measured.too_big;
    json_object_set_new(record, "chosen", json_boolean(plan->strategy == pick->strategy));
    json_object_set_new(
        record, "planner",
        json_pack("{s:s, s:s?, s:s, s:{s:b, s:b}}", "strategy", jb_strategy_names[pick->strategy],
                  "build_side",
                  jb_has_build_side(pick->strategy) ? jb_side_names[pick->build_side] : NULL,
                  "reason", pick->reason, "too_big", "fact", too_big[JB_FACT], "dim",
                  too_big[JB_DIM]));
    return record;
}

bool jb_times_fact_broadcast(const jb_plan *pick, const jb_situation *sizes, jb_strategy strategy) {
    if (!jb_broadcasts(strategy))
        return false;
    if (strategy == pick->strategy && pick->build_side == JB_FACT)
        return true;
    bool is_selectable =
        sizes->has_equality ? strategy == JB_BROADCAST_HASH && jb_may_broadcast(sizes->how, JB_FACT)
                            : strategy != JB_BROADCAST_RANGE;
    return is_selectable && jb_smaller_side(sizes) == JB_FACT;
}

static void add_trial(const jb_subject *subject, jb_strategy strategy, jb_side side,
                      jb_trial *trials, size_t *count) {
    jb_trial_open(&subject->step, &trials[*count]);
    jb_trace_runs(&trials[*count].timing, subject->settings->repeat);
    jb_step_force(&trials[(*count)++].step, strategy, side);
}

/* Collective. A point keeps one line for each strategy, so fact's broadcast joins that of dim. */
static void add_other_side(const jb_subject *subject, const jb_trial *trial, json_t *record) {
    json_t *whole = jb_compact_run_record(subject, trial);
    if (whole)
        json_object_set_new(record, "other_side",
                            json_pack("{s:{s:O, s:O}, s:O, s:O, s:O}", "plan", "strategy",
                                      jb_field(whole, "plan.strategy"), "build_side",
                                      jb_field(whole, "plan.build_side"), "status",
                                      json_object_get(whole, "status"), "seconds",
                                      json_object_get(whole, "seconds"), "bytes",
                                      json_object_get(whole, "bytes")));
    json_decref(whole);
}

jb_status jb_compare_strategies(jb_subject *subject, bool in_sweep, json_t **records) {
    JB_TRY(jb_step_measure(&subject->step));
    const jb_plan *pick = &subject->step.final.plan;
    jb_trial *trials = jb_new((size_t)JB_STRATEGIES * JB_SIDES, sizeof *trials);
    size_t count = 0;
    for (jb_strategy strategy = 0; strategy < JB_STRATEGIES; strategy++) {
        if (!jb_is_compared(subject, strategy))
            continue;
        const jb_situation *sizes = &subject->step.measured;
        add_trial(subject, strategy, jb_compared_side(pick, sizes, strategy, in_sweep), trials,
                  &count);
        if (in_sweep && jb_times_fact_broadcast(pick, sizes, strategy))
            add_trial(subject, strategy, JB_FACT, trials, &count);
    }
    jb_status status = jb_run_side_by_side(trials, count, subject->settings->repeat);
    const jb_timing *tracks[JB_STRATEGIES * JB_SIDES];
    for (size_t i = 0; i < count; i++)
        tracks[i] = trials[i].out_of_memory ? NULL : &trials[i].timing;
    if (status == JB_OK)
        status = jb_write_trace(subject->session, tracks, count);
    *records = status == JB_OK && subject->session->comm->rank == 0 ? json_array() : NULL;
    jb_strategy previous = JB_STRATEGIES;
    for (size_t i = 0; i < count; i++) {
        bool is_other_side = trials[i].step.policy.forced_strategy == previous;
        previous = trials[i].step.policy.forced_strategy;
        if (status == JB_OK && is_other_side)
            add_other_side(subject, &trials[i],
                           json_array_get(*records, json_array_size(*records) - 1));
        else if (status == JB_OK)
            json_array_append_new(*records, marked_record(subject, &trials[i], pick, in_sweep));
        jb_trial_close(&trials[i]);
    }
    free(trials);
    return status;
}
