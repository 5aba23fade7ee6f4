#include "bench/comparison.h"
#include "bench/plan_record.h"
#include "bench/remedies.h"
#include "cli/command.h"
#include "cli/join_command.h"
#include "cli/join_options.h"
#include "cli/plan_for.h"
#include "cli/view.h"

static jb_status plan_job(jb_subject *subject, const jb_options *options, json_t **record) {
    jb_job_plan plan;
    JB_TRY(jb_read_job_plan(options, &plan));
    JB_TRY(jb_plan_comparisons(&plan, subject, false, 1));
    *record = jb_job_plan_record(&plan, options->config);
    return JB_OK;
}

static jb_status load_and_compare(jb_subject *subject, const jb_options *options, json_t **record) {
    json_t *runs = NULL;
    JB_TRY(jb_require_repeats(subject->settings));
    if (options->plan_for)
        return plan_job(subject, options, record);
    JB_TRY(jb_subject_load(subject));
    JB_TRY(jb_compare_strategies(subject, false, &runs));
    *record = json_pack("{s:i, s:O, s:O?, s:o?}", "format", JB_RECORD_FORMAT, "config",
                        subject->settings->config, "simulated",
                        jb_field(json_array_get(runs, 0), "simulated"), "runs", runs);
    json_object_set_new(*record, "date", jb_date_json());
    json_t *planned = jb_plan_record(subject, &subject->step, false);
    jb_warn_of_ignored_hints(planned);
    json_decref(planned);
    jb_warn_of_timings(subject->session);
    return jb_judge_remedies(subject, *record);
}

static jb_status compare(jb_session *session, const jb_options *options, json_t **record) {
    return jb_with_job(session, options, load_and_compare, record);
}

static void print_row(const json_t *run) {
    printf("%s %-27s", json_is_true(jb_field(run, "chosen")) ? "*" : " ",
           jb_plan_label(jb_field(run, "plan")).text);
    if (!jb_field(run, "seconds.join")) {
        puts(" no_memory: it does not fit the memory limit");
        return;
    }
    uint64_t written =
        jb_count_field(run, "bytes.shuffle_fact") + jb_count_field(run, "bytes.shuffle_dim");
    uint64_t read = jb_count_field(run, "bytes.received") - jb_count_field(run, "bytes.broadcast");
    printf(" %10s %10s %10s %10s %10s %10s %10s\n",
           jb_seconds_field(run, "seconds.join.median").text,
           jb_seconds_field(run, "seconds.phases.broadcast.max").text,
           jb_size_field(run, "bytes.broadcast").text, jb_size_text(read).text,
           jb_size_text(written).text, jb_size_field(run, "bytes.spill").text,
           jb_size_field(run, "bytes.peak_memory").text);
}

static void print_verdict(const json_t *pick, const json_t *best) {
    const json_t *planner = jb_field(best, "planner");
    printf("\nAll that ran agree: %s rows, checksum %s.\n",
           jb_count_text(jb_count_field(best, "result.rows")).text,
           jb_text_field(best, "result.checksum"));
    printf("* The planner's pick is %s (%s).\n", jb_plan_label(planner).text,
           jb_text_field(planner, "reason"));
    double picked = jb_real_field(pick, "seconds.join.median"),
           least = jb_real_field(best, "seconds.join.median");
    if (pick == best)
        puts("  It was the fastest, so it cost nothing against the best.");
    else if (picked > 0)
        printf("  It cost %s more than the best, %s: %.2f times as long.\n",
               jb_seconds_text(picked - least).text, jb_text_field(best, "plan.strategy"),
               picked / least);
}

static void print_remedies(const json_t *record) {
    const json_t *runs = jb_field(record, "runs"), *buckets = jb_field(record, "buckets"),
                 *rate = jb_field(record, "match_rate");
    bool shuffles_all = false;
    for (size_t i = 0; i < json_array_size(runs); i++)
        shuffles_all |= jb_count_field(json_array_get(runs, i), "bytes.shuffle_fact") > 0 &&
                        !json_is_true(jb_field(json_array_get(runs, i), "bloom_filter.used"));
    if (shuffles_all && json_is_number(rate) && json_number_value(rate) < 0.5)
        printf("%.0f%% of fact's rows found no match, and were shuffled all the same; "
               "--bloom-filter on would hold them back.\n",
               100 * (1 - json_number_value(rate)));
    if (!buckets)
        return;
    printf("Without the buckets, the best takes %s. ",
           jb_seconds_field(buckets, "seconds_without").text);
    uint64_t joins = jb_count_field(buckets, "joins_to_pay");
    if (json_is_null(jb_field(buckets, "joins_to_pay")))
        puts("They gain nothing here.");
    else
        printf("Making them took %s, writing aside, which is paid for after %s join%s.\n",
               jb_seconds_field(buckets, "bucketing_seconds").text, jb_count_text(joins).text,
               joins == 1 ? "" : "s");
}

static void show(const json_t *record) {
    if (jb_show_job_plan(record))
        return;
    const json_t *runs = jb_field(record, "runs"), *pick = NULL, *best = NULL;
    printf("Medians of %d interleaved runs, %s\n\n", (int)jb_count_field(record, "config.repeat"),
           jb_job_label(json_array_get(runs, 0)).text);
    const char *const heading = "  %-27s %10s %10s %10s %10s %10s %10s %10s\n";
    printf(heading, "", "total", "broadcast", "bytes", "shuffle", "shuffle", "", "peak");
    printf(heading, "strategy", "time", "time", "broadcast", "read", "write", "spill", "memory");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i), *median = jb_field(run, "seconds.join.median");
        print_row(run);
        pick = json_is_true(jb_field(run, "chosen")) ? run : pick;
        if (median &&
            (!best || json_number_value(median) < jb_real_field(best, "seconds.join.median")))
            best = run;
    }
    if (best)
        print_verdict(pick, best);
    print_remedies(record);
}

const jb_command jb_compare_command = {
    .name = "compare",
    .bit = JB_FOR_COMPARE,
    .operands = {"fact", "dim"},
    .usage = "[FACT DIM --on COND] [options]",
    .purpose = "Run the strategies side by side, and say what the planner's pick cost",
    .example = "mpirun -n 2 joinbench compare data.h5:/fact data.h5:/dim --on key",
    .run = compare,
    .show = show,
};
