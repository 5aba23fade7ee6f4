#include "bench/bounds.h"
#include "bench/record.h"
#include "bench/trace.h"
#include "cli/command.h"
#include "cli/join_command.h"
#include "cli/outputs.h"
#include "cli/plan_for.h"
#include "cli/view.h"
#include "files/whole_file.h"

#include <string.h>

static jb_status measure(jb_subject *subject, jb_trial *trial, const jb_options *options,
                         json_t **record) {
    jb_trace_runs(&trial->timing, subject->settings->repeat);
    for (uint64_t i = 0; i <= subject->settings->repeat; i++)
        JB_TRY(jb_trial_run(trial));
    JB_TRY(jb_check_unchanged(subject->session->comm, &subject->session->inputs));
    const char *output = options->output;
    if (output)
        JB_TRY(jb_trial_write(trial, output, options->force));
    JB_TRY(jb_write_trace(subject->session, (const jb_timing *[]){&trial->timing}, 1));
    *record = jb_run_record(subject, trial);
    jb_warn_of_ignored_hints(*record);
    jb_warn_of_timings(subject->session);
    return options->bounds ? jb_add_bounds(&trial->step, *record) : JB_OK;
}

static jb_status plan_job(jb_subject *subject, const jb_options *options, json_t **record) {
    jb_job_plan plan;
    JB_TRY(jb_read_job_plan(options, &plan));
    JB_TRY(jb_plan_run(&plan, subject, subject->settings->repeat + (options->output ? 2 : 1)));
    *record = jb_job_plan_record(&plan, options->config);
    return JB_OK;
}

static jb_status load_and_measure(jb_subject *subject, const jb_options *options, json_t **record) {
    const char *output = options->output;
    if (output) {
        JB_TRY(jb_require_format(subject->session->format, output));
        JB_TRY(jb_check_new_file(subject->session->comm, output, options->force));
    }
    if (options->plan_for)
        return plan_job(subject, options, record);
    JB_TRY(jb_subject_load(subject));
    jb_trial trial;
    jb_trial_open(&subject->step, &trial);
    jb_status status = measure(subject, &trial, options, record);
    jb_trial_close(&trial);
    return status;
}

static jb_status run(jb_session *session, const jb_options *options, json_t **record) {
    JB_TRY(jb_check_hdf5_name(session->comm, options->output, "/result"));
    return jb_with_job(session, options, load_and_measure, record);
}

static void print_times(const json_t *record) {
    const json_t *join = jb_field(record, "seconds.join");
    size_t repeats = json_array_size(jb_field(join, "samples"));
    double seconds = jb_real_field(join, repeats ? "median" : "first");
    double rows =
        jb_real_field(record, "tables.fact.rows") + jb_real_field(record, "tables.dim.rows");
    jb_print_runs("Join", join);
    printf("Rate       %.3g million input rows per second\n", rows / seconds / 1e6);
    printf("Load       %s%s\n", jb_seconds_field(record, "seconds.load").text,
           json_is_true(jb_field(record, "seconds.join_includes_io"))
               ? "; an input does not fit and is streamed, so reading it falls inside the join time"
               : "");
    if (jb_real_field(record, "seconds.reload") > 0)
        printf(
            "Reload     %s in all, between runs: the shuffle stores rows in its inputs' memory\n",
            jb_seconds_field(record, "seconds.reload").text);
    jb_print_outputs(record);
    if (jb_field(record, "seconds.bounds"))
        printf("Bounds     reading the inputs once %s, a bare MPI_Alltoallv of them %s\n",
               jb_seconds_field(record, "seconds.bounds.read").text,
               jb_seconds_field(record, "seconds.bounds.all_to_all").text);
}

static void print_balance(const json_t *record) {
    printf("Imbalance  %.2f (the busiest rank's fact rows over the mean)\n",
           jb_real_field(record, "skew.imbalance"));
    const json_t *keys = jb_field(record, "skew.hot_keys");
    if (json_array_size(keys) > 0)
        printf("Hot keys   %d, whose rows stayed where they were; the hottest:\n",
               (int)jb_count_field(record, "skew.hot_key_count"));
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const json_t *key = json_array_get(keys, i);
        printf("             %s (%.1f%% of %s)\n", jb_text_field(key, "key"),
               100 * jb_real_field(key, "share"), jb_text_field(key, "side"));
    }
    if (jb_count_field(record, "skew.filter_bytes") > 0)
        printf("           A filter of the other keys, of %s, held back %s rows\n",
               jb_size_text(jb_count_field(record, "skew.filter_bytes")).text,
               jb_count_text(jb_count_field(record, "skew.held_back_rows")).text);
}

static void print_bloom_filter(const json_t *record) {
    const json_t *bloom = jb_field(record, "bloom_filter");
    if (json_is_false(jb_field(bloom, "used")))
        printf("Bloom      no filter: %s\n", jb_text_field(bloom, "reason"));
    if (json_is_true(jb_field(bloom, "used")))
        printf("Bloom      a filter of %s, made in %s, held back %s rows of %s; %.2g%% false "
               "positives\n",
               jb_size_field(bloom, "bytes").text,
               jb_seconds_field(record, "seconds.phases.bloom.max").text,
               jb_count_text(jb_count_field(bloom, "dropped_rows")).text,
               jb_text_field(bloom, "pruned_side"),
               100 * jb_real_field(bloom, "false_positive_rate"));
}

static void print_phases(const json_t *record) {
    printf("\n%-10s %10s %10s %10s  (over ranks)\n", "Phase", "min", "mean", "max");
    const char *name = NULL;
    json_t *phase = NULL;
    json_object_foreach(jb_field(record, "seconds.phases"), name, phase) {
        if (jb_real_field(phase, "max") >= 5e-6)
            printf("%-10s %10s %10s %10s\n", name, jb_seconds_field(phase, "min").text,
                   jb_seconds_field(phase, "mean").text, jb_seconds_field(phase, "max").text);
    }
}

static void show(const json_t *record) {
    if (jb_show_job_plan(record))
        return;
    const json_t *bytes = jb_field(record, "bytes");
    jb_print_plan(record);
    putchar('\n');
    jb_print_result(record);
    print_times(record);
    printf("Bytes      broadcast %s, shuffled %s of fact and %s of dim, off node %s, spilled %s\n",
           jb_size_field(bytes, "broadcast").text, jb_size_field(bytes, "shuffle_fact").text,
           jb_size_field(bytes, "shuffle_dim").text, jb_size_field(bytes, "off_node").text,
           jb_size_field(bytes, "spill").text);
    jb_print_memory(record);
    print_bloom_filter(record);
    print_balance(record);
    print_phases(record);
}

const jb_command jb_run_command = {
    .name = "run",
    .bit = JB_FOR_RUN,
    .operands = {"fact", "dim"},
    .usage = "[FACT DIM --on COND] [options]",
    .purpose = "Plan a join, run it, and report its result, times, bytes and memory",
    .example = "mpirun -n 2 joinbench run data.h5:/fact data.h5:/dim --on key --output result.h5",
    .run = run,
    .show = show,
};
