#include "base/rates.h"
#include "bench/prediction.h"
#include "cli/cluster_options.h"
#include "cli/command.h"
#include "cli/data_options.h"
#include "cli/join_command.h"
#include "cli/view.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PREDICTED_RANKS = 65536, MOST_JOBS = 256 };

typedef struct {
    jb_planned_job items[MOST_JOBS]; /* by rising ranks */
    size_t count;
} job_list;

static jb_status add_job(uint64_t ranks, job_list *jobs) {
    size_t at = 0;
    while (at < jobs->count && jobs->items[at].ranks < ranks)
        at++;
    if (at < jobs->count && jobs->items[at].ranks == ranks)
        return JB_OK;
    if (jobs->count == MOST_JOBS)
        return jb_fail(JB_USAGE, "--ranks names more than the limit of %d rank counts", MOST_JOBS);
    memmove(jobs->items + at + 1, jobs->items + at, (jobs->count++ - at) * sizeof *jobs->items);
    jobs->items[at].ranks = ranks;
    return JB_OK;
}

/* A count, or FIRST..LAST, which doubles. */
static jb_status add_jobs(const char *item, job_list *jobs) {
    const char *dots = strstr(item, "..");
    char *start = jb_format("%.*s", (int)(dots ? (size_t)(dots - item) : strlen(item)), item);
    uint64_t first = 0, last = 0;
    bool is_read = jb_parse_count(start, &first) && jb_parse_count(dots ? dots + 2 : item, &last);
    free(start);
    if (!is_read || first > last)
        return jb_fail(JB_USAGE, "--ranks takes a list such as 64,256 or 64..4096, not '%s'", item);
    JB_TRY(jb_check_range("ranks", (int64_t)first, 1, MOST_PREDICTED_RANKS));
    JB_TRY(jb_check_range("ranks", (int64_t)last, 1, MOST_PREDICTED_RANKS));
    for (; first < last; first *= 2)
        JB_TRY(add_job(first, jobs));
    return add_job(last, jobs);
}

static jb_status predict_jobs(jb_subject *subject, const jb_options *options, json_t **record) {
    job_list jobs = {0};
    for (size_t i = 0; i < options->rank_counts.count; i++)
        JB_TRY(add_jobs(options->rank_counts.items[i], &jobs));
    uint64_t per_node = jb_planned_ranks_per_node(subject->session, options);
    for (jb_planned_job *job = jobs.items; job < jobs.items + jobs.count; job++) {
        jb_data_spec data;
        JB_TRY(jb_read_data_spec(options, (int)job->ranks, &data));
        job->nodes = jb_divide_up(job->ranks, per_node);
        job->fact_rows = data.rows[JB_FACT];
    }
    *record = jb_prediction_record(subject, jobs.items, jobs.count);
    jb_warn_of_planned_job(subject);
    return JB_OK;
}

static jb_status predict(jb_session *session, const jb_options *options, json_t **record) {
    const jb_words *counts = &options->rank_counts;
    JB_TRY(jb_require(options->calibration, "--calibration, the file that calibrate wrote,"));
    JB_TRY(jb_require(counts->count ? "given" : NULL, "--ranks, the list of rank counts,"));
    return jb_with_join(session, options, predict_jobs, record);
}

static void print_basis(const json_t *record) {
    const json_t *network = jb_field(record, "network"), *fit = jb_field(network, "fit");
    printf("Predicted, not measured, from a calibration of %s\n",
           jb_job_label(jb_field(record, "calibration")).text);
    if (jb_real_field(network, "bytes_per_second") > 0)
        printf("A node's link: %s (%s), latency %s (%s)\n",
               jb_rate_text(jb_real_field(network, "bytes_per_second")).text,
               jb_text_field(network, "bandwidth_from"),
               jb_latency_text(jb_real_field(network, "latency")).text,
               jb_text_field(network, "latency_from"));
    if (json_is_object(fit))
        printf("Fitted to %s records, each to within a factor of %.2f\n",
               jb_count_text(jb_count_field(fit, "records")).text,
               jb_real_field(fit, "worst_ratio"));
}

static jb_label end_text(const json_t *crossing, const char *end) {
    return json_is_integer(jb_field(crossing, end)) ? jb_size_field(crossing, end)
                                                    : (jb_label){"any"};
}

static void print_crossing(const json_t *crossing, int width) {
    const char *outcome = jb_text_field(crossing, "outcome");
    char *text = strcmp(outcome, "never_wins") == 0    ? jb_format("%s", "no size")
                 : strcmp(outcome, "always_wins") == 0 ? jb_format("%s", "every size tried")
                 : strcmp(outcome, "crosses") != 0
                     ? jb_format("%s, all that fits", jb_size_field(crossing, "bytes").text)
                     : jb_format("%s (%s to %s)", jb_size_field(crossing, "bytes").text,
                                 end_text(crossing, "low").text, end_text(crossing, "high").text);
    printf("  %-*s", width, text);
    free(text);
}

static void print_crossings(const json_t *record) {
    const int width = 36;
    const json_t *job = NULL;
    size_t i = 0;
    printf("\nBroadcasting dim wins up to this size. In brackets, the times are within a factor of "
           "%.2g.\n%7s %6s  %-*s  %s\n",
           jb_real_field(record, "tolerance"), "ranks", "nodes", width, "against the best shuffle",
           "against sort-merge");
    json_array_foreach(jb_field(record, "jobs"), i, job) {
        printf("%7s %6s", jb_count_text(jb_count_field(job, "ranks")).text,
               jb_count_text(jb_count_field(job, "nodes")).text);
        print_crossing(jb_field(job, "crossings.best_shuffle"), width);
        print_crossing(jb_field(job, "crossings.sort_merge"), 0);
        putchar('\n');
    }
}

static void print_strategies(const json_t *record) {
    const json_t *job = NULL;
    size_t i = 0;
    printf("\nTime and memory per rank, with a dim of %s:\n%7s %10s",
           jb_size_field(record, "dim_bytes").text, "ranks", "fact");
    for (jb_strategy strategy = 0; jb_needs_equality(strategy); strategy++)
        printf(" %23s", jb_strategy_names[strategy]);
    json_array_foreach(jb_field(record, "jobs"), i, job) {
        printf("\n%7s %10s", jb_count_text(jb_count_field(job, "ranks")).text,
               jb_size_text(jb_count_field(job, "fact_rows") *
                            jb_count_field(record, "fact_row_bytes"))
                   .text);
        for (jb_strategy strategy = 0; jb_needs_equality(strategy); strategy++) {
            const json_t *cost = jb_field(jb_field(job, "strategies"), jb_strategy_names[strategy]);
            printf(" %12s %10s",
                   json_is_true(jb_field(cost, "fits")) ? jb_seconds_field(cost, "seconds").text
                                                        : "does not fit",
                   jb_count_field(cost, "bytes.spill")
                       ? "spills"
                       : jb_size_field(cost, "bytes.peak_memory").text);
        }
    }
    putchar('\n');
}

/* Each once, with the first and the last rank count that it holds for. */
static void print_extrapolations(const json_t *record) {
    json_t *spans = json_object(), *job = NULL, *note = NULL, *span = NULL;
    size_t i = 0, k = 0;
    json_array_foreach(jb_field(record, "jobs"), i, job) {
        json_array_foreach(jb_field(job, "extrapolated"), k, note) {
            if (!json_object_get(spans, json_string_value(note)))
                json_object_set_new(spans, json_string_value(note),
                                    json_pack("{s:O}", "first", jb_field(job, "ranks")));
            json_object_set(json_object_get(spans, json_string_value(note)), "last",
                            jb_field(job, "ranks"));
        }
    }
    if (json_object_size(spans) > 0)
        puts("\nExtrapolated:");
    const char *sentence = NULL;
    json_object_foreach(spans, sentence, span) {
        uint64_t first = jb_count_field(span, "first"), last = jb_count_field(span, "last");
        printf("  ranks %s%s%s: %s\n", jb_count_text(first).text, first < last ? " to " : "",
               first < last ? jb_count_text(last).text : "", sentence);
    }
    json_decref(spans);
}

static void show(const json_t *record) {
    print_basis(record);
    print_crossings(record);
    print_strategies(record);
    print_extrapolations(record);
}

const jb_command jb_predict_command = {
    .name = "predict",
    .bit = JB_FOR_PREDICT,
    .usage = "--calibration FILE --ranks LIST [options]",
    .purpose = "Predict the tipping point, times and memory at rank counts that you don't have",
    .example = "joinbench predict --calibration machine.json --ranks 64..4096 "
               "--network-bandwidth 100gbit",
    .run = predict,
    .show = show,
};
