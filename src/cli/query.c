#include "base/numbers.h"
#include "bench/query/record.h"
#include "bench/trace.h"
#include "cli/cluster_options.h"
#include "cli/command.h"
#include "cli/outputs.h"
#include "cli/plan_for.h"
#include "cli/query_command.h"
#include "cli/query_view.h"
#include "files/whole_file.h"

static jb_status measure(jb_query_trial *trial, const jb_options *options) {
    jb_session *session = trial->subject->session;
    uint64_t repeat = trial->subject->settings->repeat;
    jb_trace_runs(&trial->timing, repeat);
    for (uint64_t i = 0; i <= repeat; i++)
        JB_TRY(jb_query_trial_run(trial));
    JB_TRY(jb_check_unchanged(session->comm, &session->inputs));
    if (options->output)
        JB_TRY(jb_query_trial_write(trial, options->output, options->force));
    jb_warn_of_timings(session);
    return jb_write_trace(session, (const jb_timing *[]){&trial->timing}, 1);
}

static jb_status plan_job(jb_query_subject *subject, const jb_options *options, json_t **record) {
    jb_job_plan plan;
    JB_TRY(jb_read_job_plan(options, &plan));
    JB_TRY(
        jb_plan_query_job(subject, subject->settings->repeat + (options->output ? 2 : 1), &plan));
    *record = jb_job_plan_record(&plan, options->config);
    return JB_OK;
}

static jb_status prepare(jb_query_subject *subject, const jb_options *options, bool explains) {
    jb_session *session = subject->session;
    if (options->ranks != JB_UNSET && !explains)
        return jb_fail(
            JB_USAGE,
            "--ranks goes with --explain; start a query's ranks with mpirun -n N or srun");
    if (options->output && explains)
        return jb_fail(JB_USAGE, "EXPLAIN runs nothing, and so has no rows for --output");
    if (options->output) {
        JB_TRY(jb_require_format(session->format, options->output));
        JB_TRY(jb_check_new_file(session->comm, options->output, options->force));
    }
    if (options->ranks != JB_UNSET) {
        uint64_t ranks = (uint64_t)options->ranks;
        jb_resize_job(session, subject->settings, ranks,
                      jb_divide_up(ranks, jb_planned_ranks_per_node(session, options)),
                      &subject->workload);
    }
    return explains || options->plan_for ? JB_OK : jb_query_subject_load(subject);
}

static jb_status plan_and_run(jb_query_subject *subject, const jb_options *options,
                              json_t **record) {
    bool explains = options->explains || subject->request.script->explains;
    JB_TRY(prepare(subject, options, explains));
    if (options->plan_for)
        return plan_job(subject, options, record);
    jb_query_trial trial;
    jb_status status = jb_query_trial_open(subject, &subject->settings->policy, &trial);
    for (size_t i = 0; i < trial.query.warning_count; i++)
        jb_notice("warning: %s", trial.query.warnings[i]);
    if (status == JB_OK && !explains)
        status = measure(&trial, options);
    if (status == JB_OK)
        *record = jb_query_record(&trial);
    jb_query_trial_close(&trial);
    return status;
}

static jb_status query(jb_session *session, const jb_options *options, json_t **record) {
    if (options->sql && options->file)
        return jb_fail(JB_USAGE, "give the SQL or --file, not both");
    JB_TRY(jb_require(options->file ? options->file : options->sql, "the SQL, or --file,"));
    JB_TRY(jb_check_hdf5_name(session->comm, options->output, "/result"));
    return jb_with_query(session, JB_FOR_QUERY, options, options->sql, options->file, plan_and_run,
                         record);
}

static void show(const json_t *record) {
    if (!jb_show_job_plan(record))
        jb_print_query(record);
}

const jb_command jb_query_command = {
    .name = "query",
    .bit = JB_FOR_QUERY,
    .operands = {"sql"},
    .usage = "(SQL | --file FILE) --tables SOURCE [options]",
    .purpose = "Plan and run a whole query, and report its rows, plan, times and bytes",
    .example = "mpirun -n 2 joinbench query 'SELECT count(*) FROM fact JOIN dim USING (key)' "
               "--tables data.h5",
    .run = query,
    .show = show,
};
