#include "bench/sweep.h"
#include "cli/command.h"
#include "cli/data_options.h"
#include "cli/join_command.h"
#include "cli/join_options.h"
#include "cli/outputs.h"
#include "cli/plan_for.h"
#include "cli/view.h"

#include <stdlib.h>
#include <string.h>

static jb_status check_outputs(jb_session *session, const jb_settings *settings,
                               const jb_options *options) {
    if (!settings->tables[JB_FACT] || !options->json)
        return jb_check_outputs(session->comm, options, NULL);
    jb_subject subject;
    jb_status status = jb_subject_open(session, settings, 0, &subject);
    jb_words inputs = status == JB_OK ? jb_subject_files(&subject) : (jb_words){0};
    jb_subject_close(&subject);
    if (status == JB_OK)
        status = jb_check_outputs(session->comm, options, &inputs);
    jb_words_free(&inputs);
    return status;
}

static jb_status read_and_sweep(jb_session *session, const jb_options *options,
                                jb_settings *settings, jb_data_spec **data, json_t **record) {
    jb_sweep sweep = {.settings = settings,
                      .scales_with_ranks = options->fact_rows_per_rank != JB_UNSET,
                      .sizes = options->dim_sizes,
                      .folder = options->results,
                      .scratch_parent =
                          options->scratch_dir ? options->scratch_dir : options->results,
                      .refines = options->refine};
    JB_TRY(jb_read_join_settings(session, options, settings));
    jb_job_plan plan = {0};
    if (options->plan_for)
        JB_TRY(jb_agree(session->comm, jb_read_job_plan(options, &plan)));
    int ranks = options->plan_for ? (int)jb_job_ranks(&plan) : session->comm->size;
    JB_TRY(jb_check_job_spill(session->comm, options));
    JB_TRY(jb_require_repeats(settings));
    JB_TRY(jb_require(sweep.folder, "--results, the folder to write to,"));
    if (sweep.sizes.count == 0)
        return jb_fail(JB_USAGE, "--dim-sizes is missing; --help shows an example");
    if (options->generates)
        JB_TRY(jb_read_data_specs(options, ranks, data, &sweep.data_count));
    sweep.data = *data;
    JB_TRY(check_outputs(session, settings, options));
    if (options->plan_for) {
        JB_TRY(jb_plan_sweep(session, &sweep, &plan));
        *record = jb_job_plan_record(&plan, settings->config);
        return JB_OK;
    }
    JB_TRY(jb_run_sweep(session, &sweep, record));
    json_object_set(*record, "config", settings->config);
    jb_warn_of_timings(session);
    return JB_OK;
}

static jb_status sweep(jb_session *session, const jb_options *options, json_t **record) {
    jb_settings settings;
    jb_data_spec *data = NULL;
    jb_status status = read_and_sweep(session, options, &settings, &data, record);
    free(data);
    jb_settings_free(&settings);
    return status;
}

static void print_series_heading(const json_t *series) {
    printf("%s%s, %s join, %s fact rows", jb_job_label(series).text,
           json_is_true(jb_field(series, "oversubscribed")) ? " (oversubscribed)" : "",
           jb_text_field(series, "how"), jb_count_text(jb_count_field(series, "fact_rows")).text);
    if (jb_field(series, "keys"))
        printf(", %s keys, %d + %d payload columns, zipf %g, match rate %g, %d per key, seed %lld",
               jb_text_field(series, "keys"), (int)jb_count_field(series, "fact_columns"),
               (int)jb_count_field(series, "dim_columns"), jb_real_field(series, "zipf"),
               jb_real_field(series, "match_rate"), (int)jb_count_field(series, "dim_duplicates"),
               (long long)jb_count_field(series, "seed"));
    const char *label = jb_text_field(series, "options.label");
    printf("%s%s\n", *label ? ", " : "", label);
}

static void print_crossing(const json_t *series, const char *field, const char *rival) {
    const json_t *crossing = jb_field(series, field);
    const char *outcome = jb_text_field(crossing, "outcome");
    const char *verb = strstr(outcome, "always") ? "wins" : "loses";
    if (strcmp(outcome, "crossing") == 0)
        printf("  Against %-17s broadcast stops winning at %s (interval: %s to %s)\n", rival,
               jb_size_field(crossing, "bytes").text,
               json_is_null(jb_field(crossing, "low")) ? "below the range"
                                                       : jb_size_field(crossing, "low").text,
               json_is_null(jb_field(crossing, "high")) ? "above the range"
                                                        : jb_size_field(crossing, "high").text);
    else if (*outcome && jb_count_field(series, "sizes") == 1)
        printf("  Against %-17s broadcast %s at the one size measured, %s\n", rival, verb,
               jb_size_field(series, "largest_bytes").text);
    else if (*outcome)
        printf("  Against %-17s no crossing from %s to %s: broadcast %s throughout\n", rival,
               jb_size_field(series, "smallest_bytes").text,
               jb_size_field(series, "largest_bytes").text, verb);
}

static void print_threshold(const json_t *series) {
    const json_t *threshold = jb_field(series, "recommended_threshold");
    if (!json_is_integer(threshold))
        return;
    long long bytes = json_integer_value(threshold);
    /* A lower bound is rounded up, or it would not broadcast the largest table, which won. */
    bool is_lower_bound = (uint64_t)bytes == jb_count_field(series, "largest_bytes");
    if (bytes >= 1024)
        printf("  Use --threshold %lldKiB", (bytes + (is_lower_bound ? 1023 : 0)) / 1024);
    else
        printf("  Use --threshold %lld", bytes);
    puts(is_lower_bound ? " or more; larger sizes were not measured"
         : bytes < 0    ? ", which never broadcasts"
                        : "");
}

static void print_loss(const json_t *loss) {
    if (jb_real_field(loss, "best_seconds") == 0) /* none of the planner's picks ran */
        return;
    if (strcmp(jb_text_field(loss, "planner"), "cost") == 0)
        printf("  The cost planner");
    else
        printf("  The %s rule", json_integer_value(jb_field(loss, "threshold")) < 0
                                    ? "never-broadcast"
                                    : jb_size_field(loss, "threshold").text);
    printf(" lost %s over these sizes, against %s for the best strategy at each",
           jb_seconds_field(loss, "seconds").text, jb_seconds_field(loss, "best_seconds").text);
    if (json_is_integer(jb_field(loss, "worst_bytes")))
        printf("; at worst it took %.2f times as long, at %s", jb_real_field(loss, "worst_ratio"),
               jb_size_field(loss, "worst_bytes").text);
    putchar('\n');
}

static void print_answer(const json_t *series) {
    uint64_t largest = jb_count_field(series, "largest_bytes");
    if (largest == 0 || jb_count_field(series, "fact_rows") == 0) {
        puts("  A table is empty, so there is no tipping point to find");
        return;
    }
    print_crossing(series, "crossings.sort_merge", "sort-merge:");
    print_crossing(series, "crossings.best_shuffle", "the best shuffle:");
    print_threshold(series);
    print_loss(jb_field(series, "planner_loss"));
    if (jb_field(series, "tables") && largest > jb_count_field(series, "fact_bytes"))
        puts("  DIM is larger than FACT here; if the tables are swapped, name the large one first");
}

static void show(const json_t *record) {
    if (jb_show_job_plan(record))
        return;
    const json_t *all = jb_field(record, "series");
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *series = json_array_get(all, i);
        print_series_heading(series);
        print_answer(series);
        putchar('\n');
    }
    const char *folder = jb_text_field(record, "config.results");
    printf("The runs are in %s; joinbench-report %s plots them.\n", folder, folder);
}

const jb_command jb_sweep_command = {
    .name = "sweep",
    .bit = JB_FOR_SWEEP,
    .operands = {"fact", "dim"},
    .usage = "[FACT DIM --on COND] --dim-sizes SIZES --results DIR [options]",
    .purpose = "Compare the strategies over dimension sizes, and find the tipping point",
    .example = "mpirun -n 2 joinbench sweep --fact-rows 32Mi --dim-sizes 64KiB..256MiB --results "
               "results/a",
    .run = sweep,
    .show = show,
};
