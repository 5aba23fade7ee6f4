#include "stats/analyze.h"
#include "bench/plan_record.h"
#include "cli/analyze_view.h"
#include "cli/command.h"
#include "cli/outputs.h"
#include "cli/view.h"

#include <stdlib.h>

static jb_status analyze(jb_session *session, const jb_options *options, json_t **record) {
    const jb_comm *comm = session->comm;
    JB_TRY(jb_require(options->table, "the TABLE to analyze"));
    jb_source *table = NULL;
    char *saved_as = NULL;
    jb_status status = jb_open_table(session, options->table, NULL, &table);
    if (status == JB_OK)
        status = jb_check_outputs(comm, options, table->files);
    if (status == JB_OK)
        status = jb_analyze(comm, table, &session->inputs, options->statistics, record, &saved_as);
    jb_source_close(table);
    JB_TRY(status);
    json_object_set_new(*record, "format", json_integer(JB_RECORD_FORMAT));
    json_object_set_new(*record, "config", json_incref(options->config));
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
