#include "cli/plan_for.h"

#include "base/memory.h"
#include "cli/join_options.h"
#include "cli/view.h"

#include <stdlib.h>
#include <string.h>

jb_status jb_read_job_plan(const jb_options *options, jb_job_plan *plan) {
    *plan = (jb_job_plan){.knows_memory = options->memory_limit >= 0 || options->node_memory >= 0};
    const char *text = options->plan_for, *times = strchr(text, 'x');
    char *nodes = jb_format("%.*s", (int)strcspn(text, "x"), text);
    bool is_valid = times && jb_parse_count(nodes, &plan->nodes) &&
                    jb_parse_count(times + 1, &plan->ranks_per_node) && plan->nodes > 0 &&
                    plan->ranks_per_node > 0 && plan->nodes <= JB_MOST_RANKS / plan->ranks_per_node;
    free(nodes);
    if (is_valid)
        return JB_OK;
    return jb_fail(JB_USAGE,
                   "--plan-for takes nodes and ranks a node, such as 256x64, for at most %d ranks, "
                   "not '%s'",
                   JB_MOST_RANKS, text);
}

jb_status jb_check_job_spill(const jb_comm *comm, const jb_options *options) {
    jb_status status = jb_check_spill_option(comm, options);
    if (status == JB_OK || !options->plan_for)
        return status;
    jb_notice("warning: the job will fail if its nodes are like this one: %s", jb_message());
    return JB_OK;
}

jb_status jb_with_job(jb_session *session, const jb_options *options, jb_join_action *action,
                      json_t **record) {
    jb_options of_the_job = *options;
    if (options->plan_for) {
        jb_job_plan plan;
        JB_TRY(jb_agree(session->comm, jb_read_job_plan(options, &plan)));
        of_the_job.ranks = (int64_t)jb_job_ranks(&plan);
    }
    JB_TRY(jb_check_job_spill(session->comm, options));
    return jb_with_join(session, &of_the_job, action, record);
}

static void print_time(const json_t *record, const json_t *predicted) {
    uint64_t calibrated = jb_count_field(predicted, "calibrated_ranks");
    if (!json_is_number(jb_field(predicted, "time_limit"))) {
        printf("  Time limit  unknown: %s\n",
               jb_field(record, "config.explain") || *jb_text_field(record, "config.query") ||
                       *jb_text_field(record, "config.query-file")
                   ? "a query's time is not predicted"
               : calibrated ? "nested loops have no cost model"
                            : "give --calibration FILE, from joinbench calibrate");
        return;
    }
    long long minutes = (long long)(jb_real_field(predicted, "time_limit") / 60);
    printf(
        "  Time limit  %lld:%02lld:00, for %s of joins and an assumed %s of reading and writing\n",
        minutes / 60, minutes % 60, jb_seconds_field(predicted, "join_seconds").text,
        jb_seconds_field(predicted, "file_seconds").text);
    printf("  Node-hours  %.2f at that limit", jb_real_field(predicted, "node_hours"));
    if (calibrated != jb_count_field(record, "ranks"))
        printf("; extrapolated from a calibration at a rank count of %d", (int)calibrated);
    putchar('\n');
    if (json_is_true(jb_field(predicted, "lacks_network")))
        puts(
            "  Caution     the network is priced as shared memory; calibrate on two nodes or more");
}

bool jb_show_job_plan(const json_t *record) {
    if (strcmp(jb_text_field(record, "kind"), "job_plan") != 0)
        return false;
    const json_t *predicted = jb_field(record, "predicted");
    printf("Predicted, not measured, for %s:\n", jb_job_label(record).text);
    printf("  Joins       at most %s\n", jb_count_text(jb_count_field(predicted, "runs")).text);
    printf("  Memory      %s a node, under a limit of %s a rank%s\n",
           jb_size_field(predicted, "memory_per_node").text,
           jb_size_field(record, "memory_limit").text,
           json_is_true(jb_field(predicted, "assumes_this_machine"))
               ? " (from this machine's memory; give --node-memory)"
               : "");
    printf("  Scratch     %s of spill files a node, and %s of tables in a shared folder\n",
           jb_size_field(predicted, "spill_per_node").text,
           jb_size_field(predicted, "shared_scratch").text);
    if (jb_count_field(predicted, "unfit_strategies"))
        printf("  Too large   %d of the broadcasts would not fit, and are not counted\n",
               (int)jb_count_field(predicted, "unfit_strategies"));
    print_time(record, predicted);
    return true;
}
