#include "stats/analyze.h"
#include "bench/plan_record.h"
#include "cli/analyze_view.h"
#include "cli/command.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/values.h"
#include "cli/view.h"
#include "source/hdf5/table_file.h"

#include <stdlib.h>

static jb_status check_outputs(const jb_comm *comm, const char *table, const json_t *options) {
    jb_table_file *file = NULL;
    jb_status status = jb_agree(comm, jb_table_open(table, NULL, &file));
    if (status == JB_OK)
        status = jb_check_outputs(comm, options, jb_table_files(file));
    jb_table_close(file);
    return status;
}

static jb_status analyze(jb_job *job, const json_t *options, json_t **record) {
    const char *table = NULL;
    char *saved_as = NULL;
    JB_TRY(jb_required_option(options, "table", "the TABLE to analyze", &table));
    JB_TRY(check_outputs(&job->comm, table, options));
    JB_TRY(jb_analyze(&job->comm, table, jb_text_option(options, "statistics"), record, &saved_as));
    json_object_set_new(*record, "format", json_integer(JB_RECORD_FORMAT));
    json_object_set_new(*record, "config", jb_options_for_record(options));
    json_object_set_new(*record, "saved_as", jb_json_text(saved_as));
    free(saved_as);
    return JB_OK;
}

static void show(const json_t *record) {
    jb_print_statistics(record);
    printf("\nSaved in %s\n", jb_text_field(record, "saved_as"));
}

const jb_command jb_analyze_command = {
    .name = "analyze",
    .bit = JB_FOR_ANALYZE,
    .operands = {"table"},
    .usage = "TABLE [options]",
    .purpose = "Compute column statistics, with which a filter shrinks the planner's estimate",
    .example = "mpirun -n 2 joinbench analyze data.h5:/dim",
    .run = analyze,
    .show = show,
};
