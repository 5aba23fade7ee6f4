#include "base/numbers.h"
#include "bench/plan_record.h"
#include "cli/cluster_options.h"
#include "cli/command.h"
#include "cli/join_command.h"
#include "cli/view.h"

/* Collective. */
static jb_status count_nodes(const jb_session *session, const jb_options *options, uint64_t ranks,
                             uint64_t *nodes) {
    bool has_per_node = options->ranks_per_node != JB_UNSET;
    uint64_t needed = jb_divide_up(ranks, jb_planned_ranks_per_node(session, options));
    bool is_as_launched = ranks == (uint64_t)session->comm->size && !has_per_node;
    if (options->ranks == JB_UNSET && options->nodes > (int64_t)ranks)
        return jb_fail(JB_USAGE, "--nodes needs --ranks or --ranks-per-node too, since it is more "
                                 "than the ranks that were launched");
    JB_TRY(jb_check_range("nodes", options->nodes, 1, ranks));
    *nodes = jb_given_or(options->nodes, is_as_launched ? (uint64_t)session->comm->nodes : needed);
    if (has_per_node && *nodes != needed)
        return jb_fail(JB_USAGE, "--ranks and --ranks-per-node make %s nodes; leave out --nodes",
                       jb_count_text(needed).text);
    return JB_OK;
}

static jb_status plan(jb_subject *subject, const jb_options *options, json_t **record) {
    uint64_t ranks = jb_planned_ranks(subject->session->comm, options), nodes = 0;
    JB_TRY(count_nodes(subject->session, options, ranks, &nodes));
    jb_subject_plan_for(subject, ranks, nodes);
    jb_warn_of_planned_job(subject);

    *record = jb_plan_record(subject, &subject->step, false);
    jb_add_predictions(subject, *record);
    jb_warn_of_ignored_hints(*record);
    return JB_OK;
}

static jb_status explain(jb_session *session, const jb_options *options, json_t **record) {
    return jb_with_join(session, options, plan, record);
}

static void print_predictions(const json_t *record) {
    uint64_t calibrated = jb_count_field(record, "plan.calibrated_ranks");
    printf("\nPredicted, not measured, with a memory limit of %s per rank:\n",
           jb_size_field(record, "memory_limit").text);
    printf("  %-27s %11s %11s %11s %12s%s\n", "strategy", "broadcast", "shuffle", "spill",
           "memory/rank", calibrated ? "        time" : "");
    const char *name = NULL;
    json_t *prediction = NULL;
    json_object_foreach(jb_field(record, "plan.predictions"), name, prediction) {
        const char *side = jb_text_field(prediction, "build_side");
        uint64_t shuffled = jb_count_field(prediction, "bytes.shuffle_fact") +
                            jb_count_field(prediction, "bytes.shuffle_dim");
        char label[64];
        snprintf(label, sizeof label, "%s%s%s", name, *side ? ":" : "", side);
        printf("  %-27s %11s %11s %11s %12s", label,
               jb_size_field(prediction, "bytes.broadcast").text, jb_size_text(shuffled).text,
               jb_size_field(prediction, "bytes.spill").text,
               jb_size_field(prediction, "bytes.peak_memory").text);
        if (calibrated)
            printf(" %11s", jb_seconds_field(prediction, "seconds").text);
        puts(json_is_true(jb_field(prediction, "fits")) ? "" : "  does not fit");
    }
    if (calibrated && calibrated != jb_count_field(record, "ranks"))
        printf("  The times are a prediction, extrapolated from a calibration on %d ranks.\n",
               (int)calibrated);
    const json_t *notes = jb_field(record, "plan.extrapolated");
    for (size_t i = 0; i < json_array_size(notes); i++)
        printf("  - %s\n", json_string_value(json_array_get(notes, i)));
}

static void show(const json_t *record) {
    jb_print_plan(record);
    const json_t *rules = jb_field(record, "plan.passed_over"),
                 *change = jb_field(record, "plan.expected_change");
    if (json_is_object(change))
        printf("  If these sizes hold, a run will take %s instead (%s)\n",
               jb_text_field(change, "strategy"), jb_text_field(change, "reason"));
    if (json_array_size(rules) > 0)
        puts("\nRules passed over:");
    for (size_t i = 0; i < json_array_size(rules); i++)
        printf("  %-26s %s\n", jb_text_field(json_array_get(rules, i), "rule"),
               jb_text_field(json_array_get(rules, i), "why"));
    print_predictions(record);
}

const jb_command jb_explain_command = {
    .name = "explain",
    .bit = JB_FOR_EXPLAIN,
    .operands = {"fact", "dim"},
    .usage = "[FACT DIM --on COND] [options]",
    .purpose = "Show the plan, why it was chosen and what the others would cost, reading no rows",
    .example = "joinbench explain data.h5:/fact data.h5:/dim --on key --ranks 4096",
    .run = explain,
    .show = show,
};
