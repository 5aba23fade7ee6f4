#include "bench/sweep.h"
#include "bench/sizes.h"
#include "cli/command.h"
#include "cli/data_options.h"
#include "cli/join_command.h"
#include "cli/join_options.h"
#include "cli/outputs.h"
#include "cli/plan_for.h"
#include "cli/query_sweep.h"
#include "cli/sweep_view.h"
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

/* Of a user's table, too large a size only ends the sweep sooner. */
static jb_status check_generated_sizes(const jb_sweep *sweep) {
    for (size_t i = 0; i < sweep->data_count; i++) {
        jb_sizes sizes;
        double row_bytes = (double)jb_generated_row_bytes(&sweep->data[i], JB_DIM);
        JB_TRY(jb_parse_sizes(&sweep->sizes, row_bytes, -1, &sizes));
        if (sizes.rows[sizes.count - 1] > JB_MAX_ROWS)
            return jb_fail(JB_USAGE, "--dim-sizes asks for a table of more than %s rows, the limit",
                           jb_count_text(JB_MAX_ROWS).text);
    }
    return JB_OK;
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
    settings->scales_dim = options->scales_dim;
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
    if (sweep.data_count > 0)
        settings->data = sweep.data[0];
    JB_TRY(jb_read_filters(session, options, settings));
    JB_TRY(check_generated_sizes(&sweep));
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
    if (options->query || options->query_file)
        return jb_sweep_query(session, options, record);
    if (options->table_sources.count || options->schema || options->scale.count || options->grow)
        return jb_fail(JB_USAGE,
                       "--tables, --schema, --scale and --grow go with --query or --query-file");
    jb_settings settings;
    jb_data_spec *data = NULL;
    jb_status status = read_and_sweep(session, options, &settings, &data, record);
    free(data);
    jb_settings_free(&settings);
    return status;
}

static void show(const json_t *record) {
    if (jb_show_job_plan(record))
        return;
    jb_print_verdicts(record);
    char *folder = jb_path_for_shell(jb_text_field(record, "config.results"));
    jb_make_printable(folder);
    printf("The runs are in %s; joinbench-report %s plots them.\n", folder, folder);
    free(folder);
}

const jb_command jb_sweep_command = {
    .name = "sweep",
    .bit = JB_FOR_SWEEP,
    .operands = {"fact", "dim"},
    .usage =
        "[FACT DIM --on COND] --dim-sizes SIZES --results DIR [options]\n"
        "       joinbench sweep (--query SQL | --query-file FILE) --tables SOURCE --results DIR",
    .purpose = "Find the tipping point of a join, or the best threshold for a query",
    .example = "mpirun -n 2 joinbench sweep --fact-rows 32Mi --dim-sizes 64KiB..256MiB --results "
               "results/a",
    .run = sweep,
    .show = show,
};
