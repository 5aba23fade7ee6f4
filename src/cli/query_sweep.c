#include "cli/query_sweep.h"

#include "base/numbers.h"
#include "bench/query/sweep.h"
#include "cli/command.h"
#include "cli/join_command.h"
#include "cli/join_options.h"
#include "cli/plan_for.h"
#include "cli/query_command.h"

static jb_status refuse_options_of_joins(const jb_options *options) {
    const struct {
        const char *name;
        bool is_given;
    } of_joins[] = {
        {"FACT and DIM", options->tables[JB_FACT] != NULL},
        {"--on", options->on != NULL},
        {"--how", options->how != JB_INNER},
        {"--fact-select and --dim-select", options->selects[JB_FACT] || options->selects[JB_DIM]},
        {"--fact-filter and --dim-filter", options->filters[JB_FACT] || options->filters[JB_DIM]},
        {"--fact-estimate and --dim-estimate",
         options->estimates[JB_FACT] != JB_UNSET || options->estimates[JB_DIM] != JB_UNSET},
        {"--fact-rows", options->fact_rows != JB_UNSET || options->fact_rows_per_rank != JB_UNSET},
        {"--buckets", options->buckets != JB_UNSET},
        {"--strategies", options->strategies.count > 0}};
    for (size_t i = 0; i < JB_COUNT_OF(of_joins); i++)
        if (of_joins[i].is_given)
            return jb_fail(JB_USAGE, "leave out %s: a query says itself what it joins",
                           of_joins[i].name);
    return JB_OK;
}

static jb_status sweep(jb_query_subject *subject, const jb_options *options, json_t **record) {
    jb_query_sweep sweep = {options->results, options->grow, &options->dim_sizes,
                            options->scales_dim};
    JB_TRY(jb_require_repeats(subject->settings));
    if (subject->request.script->explains)
        return jb_fail(JB_USAGE, "a sweep runs its query, so leave out EXPLAIN");
    if (options->plan_for) {
        jb_job_plan plan;
        JB_TRY(jb_read_job_plan(options, &plan));
        JB_TRY(jb_plan_query_sweep(subject, &sweep, &plan));
        *record = jb_job_plan_record(&plan, options->config);
        return JB_OK;
    }
    JB_TRY(jb_run_query_sweep(subject, &sweep, record));
    json_object_set(*record, "config", options->config);
    jb_warn_of_timings(subject->session);
    return JB_OK;
}

jb_status jb_sweep_query(jb_session *session, const jb_options *options, json_t **record) {
    if (options->query && options->query_file)
        return jb_fail(JB_USAGE, "give --query or --query-file, not both");
    JB_TRY(refuse_options_of_joins(options));
    JB_TRY(jb_require(options->results, "--results, the folder to write to,"));
    if (options->grow && options->dim_sizes.count == 0)
        return jb_fail(JB_USAGE, "--grow needs --dim-sizes, such as 1MiB..256MiB");
    if (!options->grow && (options->dim_sizes.count > 0 || options->scales_dim))
        return jb_fail(JB_USAGE, "for a query, --dim-sizes and --resize need --grow TABLE");
    return jb_with_query(session, JB_FOR_SWEEP, options, options->query, options->query_file, sweep,
                         record);
}
