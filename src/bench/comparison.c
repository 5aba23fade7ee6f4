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
    json_object_set_new(record, "chosen", json_boolean(plan->strategy == pick->strategy));
    json_object_set_new(
        record, "planner",
        json_pack("{s:s, s:s?, s:s}", "strategy", jb_strategy_names[pick->strategy], "build_side",
                  jb_has_build_side(pick->strategy) ? jb_side_names[pick->build_side] : NULL,
                  "reason", pick->reason));
    return record;
}

jb_status jb_compare_strategies(jb_subject *subject, bool in_sweep, json_t **records) {
    JB_TRY(jb_step_measure(&subject->step));
    const jb_plan *pick = &subject->step.final.plan;
    jb_trial *trials = jb_new(JB_STRATEGIES, sizeof *trials);
    size_t count = 0;
    for (jb_strategy strategy = 0; strategy < JB_STRATEGIES; strategy++) {
        if (!jb_is_compared(subject, strategy))
            continue;
        jb_trial_open(&subject->step, &trials[count]);
        jb_trace_trial(&trials[count], subject->settings->repeat);
        jb_step_force(&trials[count++].step, strategy,
                      jb_compared_side(pick, &subject->step.measured, strategy, in_sweep));
    }
    jb_status status = jb_run_side_by_side(trials, count, subject->settings->repeat);
    if (status == JB_OK)
        status = jb_write_trace(subject->session, trials, count);
    *records = status == JB_OK && subject->session->comm->rank == 0 ? json_array() : NULL;
    for (size_t i = 0; i < count; i++) {
        if (status == JB_OK)
            json_array_append_new(*records, marked_record(subject, &trials[i], pick, in_sweep));
        jb_trial_close(&trials[i]);
    }
    free(trials);
    return status;
}
