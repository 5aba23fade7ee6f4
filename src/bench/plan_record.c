#include "bench/plan_record.h"

#include "bench/extrapolation.h"
#include "files/json_file.h"

#include <math.h>
#include <string.h>

static json_t *side_json(const jb_plan *plan) {
    return jb_has_build_side(plan->strategy) ? json_string(jb_side_names[plan->build_side])
                                             : json_null();
}

static json_t *by_side(const uint64_t values[JB_SIDES]) {
    return json_pack("{s:I, s:I}", "fact", (json_int_t)values[JB_FACT], "dim",
                     (json_int_t)values[JB_DIM]);
}

static json_t *passed_over_json(const jb_plan *plan) {
    json_t *rules = json_array();
    for (size_t i = 0; i < plan->passed_over_count; i++)
        json_array_append_new(rules, json_pack("{s:s, s:s}", "rule", plan->passed_over[i].rule,
                                               "why", plan->passed_over[i].why));
    return rules;
}

static json_t *ignored_hints_json(const jb_situation *situation, const jb_plan *plan) {
    json_t *hints = json_array();
    for (jb_hint hint = 0; hint < JB_HINTS; hint++) {
        for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
            const char *why = jb_why_hint_ignored(situation, plan, hint, side);
            if (why)
                json_array_append_new(hints,
                                      json_pack("{s:s, s:s, s:s}", "hint", jb_hint_names[hint],
                                                "side", jb_side_names[side], "why", why));
        }
    }
    return hints;
}

static json_t *plan_json(const jb_subject *subject, const jb_step *step, bool is_measured) {
    const jb_situation *estimated = &step->policy.estimated;
    const jb_plan *initial = &step->initial.plan,
                  *final = is_measured ? &step->final.plan : initial;
    bool shuffled = is_measured && step->exchange != JB_EXCHANGE_AUTO;
    const jb_workload *workload = is_measured ? &step->final.workload : &step->initial.workload;
    return json_pack(
        "{s:s, s:s?, s:o, s:s, s:s, s:o, s:s, s:I, s:o, s:o?, s:{s:s, s:s}, s:o, s:o, s:{s:b, s:b, "
        "s:b}, s:s?}",
        "strategy", jb_strategy_names[final->strategy], "exchange",
        shuffled ? jb_exchange_names[step->exchange] : NULL, "build_side", side_json(final),
        "reason", final->reason, "initial_strategy", jb_strategy_names[initial->strategy],
        "initial_build_side", side_json(initial), "initial_reason", initial->reason, "threshold",
        (json_int_t)estimated->threshold, "estimated_bytes", by_side(estimated->bytes),
        "measured_bytes", is_measured ? by_side(step->measured.bytes) : NULL, "statistics", "fact",
        subject->estimates[JB_FACT].statistics, "dim", subject->estimates[JB_DIM].statistics,
        "passed_over", passed_over_json(final), "ignored_hints",
        ignored_hints_json(is_measured ? &step->measured : estimated, final), "in_buckets", "fact",
        workload->is_placed[JB_FACT], "dim", workload->is_placed[JB_DIM], "joined_in_place",
        workload->joins_in_place, "tip",
        jb_range_would_help(estimated, final)
            ? "--hint range searches the ranges, in place of testing every pair of rows"
            : NULL);
}

static json_t *table_json(const jb_subject *subject, jb_side side) {
    const jb_schema *schema = subject->join.schemas[side];
    json_t *columns = json_array();
    for (size_t i = 0; i < schema->count; i++)
        json_array_append_new(columns, jb_json_text(schema->columns[i].name));
    return json_pack("{s:o, s:I, s:I, s:o, s:b}", "name",
                     jb_json_text(subject->sources[side]->name), "rows",
                     (json_int_t)subject->tables[side].total_rows, "bytes",
                     (json_int_t)subject->estimates[side].whole_bytes, "columns", columns,
                     "streamed", subject->tables[side].holding == JB_STREAMED);
}

json_t *jb_plan_record(const jb_subject *subject, const jb_step *step, bool is_measured) {
    const jb_workload *workload = &step->initial.workload;
    return json_pack("{s:i, s:o, s:I, s:I, s:I, s:{s:o, s:o}, s:o}", "format", JB_RECORD_FORMAT,
                     "config", json_deep_copy(subject->settings->config), "ranks",
                     (json_int_t)workload->ranks, "nodes", (json_int_t)workload->nodes,
                     "memory_limit", (json_int_t)workload->memory_limit, "tables", "fact",
                     table_json(subject, JB_FACT), "dim", table_json(subject, JB_DIM), "plan",
                     plan_json(subject, step, is_measured));
}

/* Of fact, whose keys are taken to be spread evenly over dim's. */
static double expected_match_rate(const jb_subject *subject) {
    double kept = (double)subject->estimates[JB_DIM].rows /
                  fmax((double)subject->tables[JB_DIM].total_rows, 1);
    return (1 - subject->step.initial.workload.unmatched_share) * fmin(kept, 1);
}

json_t *jb_strategy_prediction(const jb_subject *subject, const jb_plan *plan) {
    const jb_workload *workload = &subject->step.initial.workload;
    const jb_calibration *calibration = &subject->settings->calibration;
    jb_footprint footprint = jb_predict_footprint(workload, plan->strategy, plan->build_side);
    bool is_keyed = jb_needs_equality(plan->strategy);
    jb_predicted_time time = {NAN, NAN, NAN};
    if (is_keyed && calibration->ranks)
        time = jb_predict_time(calibration, workload, plan->strategy, plan->build_side);
    const char *exchange =
        is_keyed && !jb_broadcasts(plan->strategy)
            ? jb_exchange_names[jb_predict_shuffle(workload, plan->strategy, plan->build_side)
                                    .exchange]
            : NULL;
    jb_side pruned = jb_other_side(jb_smaller_side(&subject->step.policy.estimated));
    double with_bloom =
        exchange && calibration->ranks && pruned == JB_FACT && !workload->joins_in_place
            ? jb_predict_with_bloom(calibration, workload, plan->strategy, pruned,
                                    expected_match_rate(subject))
            : NAN;
    return json_pack("{s:o, s:o, s:s?, s:b, s:o, s:o, s:{s:I, s:I, s:I, s:I, s:I}}",
                     "seconds_with_bloom_filter", jb_json_real(with_bloom), "build_side",
                     side_json(plan), "exchange", exchange, "fits", footprint.fits, "seconds",
                     jb_json_real(time.computing + time.communicating + time.spilling),
                     "communication_seconds", jb_json_real(time.communicating), "bytes",
                     "broadcast", (json_int_t)footprint.broadcast, "shuffle_fact",
                     (json_int_t)footprint.shuffled[JB_FACT], "shuffle_dim",
                     (json_int_t)footprint.shuffled[JB_DIM], "spill", (json_int_t)footprint.spilled,
                     "peak_memory", (json_int_t)footprint.memory);
}

void jb_add_predictions(const jb_subject *subject, json_t *record) {
    const jb_step *step = &subject->step;
    const jb_situation *estimated = &step->policy.estimated;
    json_t *plan = jb_field(record, "plan"), *predictions = json_object();
    for (jb_strategy strategy = 0; strategy < JB_STRATEGIES; strategy++) {
        jb_plan candidate = {.strategy = strategy, .build_side = jb_smaller_side(estimated)};
        if (jb_check_strategy(estimated, strategy) == JB_OK)
            json_object_set_new(
                predictions, jb_strategy_names[strategy],
                jb_strategy_prediction(subject, strategy == step->initial.plan.strategy
                                                    ? &step->initial.plan
                                                    : &candidate));
    }
    json_object_set_new(plan, "predictions", predictions);

    const jb_calibration *calibration = &subject->settings->calibration;
    json_object_set_new(plan, "calibrated_ranks",
                        calibration->ranks ? jb_json_count(calibration->ranks) : json_null());
    json_object_set_new(plan, "network", jb_network_json(subject->settings));
    json_object_set_new(plan, "extrapolated", jb_extrapolations(subject));
    jb_situation expected =
        jb_measured_situation(&step->policy, &step->initial.workload, estimated->bytes);
    jb_plan final =
        jb_final_plan(&step->policy, &step->initial.plan, &step->initial.workload, &expected);
    json_object_set_new(plan, "expected_change",
                        final.strategy == step->initial.plan.strategy
                            ? json_null()
                            : json_pack("{s:s, s:s}", "strategy", jb_strategy_names[final.strategy],
                                        "reason", final.reason));
}

bool jb_is_of_query(const json_t *record) {
    return strcmp(jb_text_field(record, "kind"), "query") == 0;
}
