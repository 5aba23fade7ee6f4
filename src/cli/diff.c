#include "bench/diff/diff.h"
#include "bench/diff/runs.h"
#include "cli/command.h"
#include "cli/diff_view.h"
#include "cli/outputs.h"
#include "files/json_file.h"

enum { EXIT_SLOWER = 3 };

static jb_status diff(jb_session *session, const jb_options *options, json_t **record) {
    const jb_comm *comm = session->comm;
    JB_TRY(jb_require(options->before, "BEFORE, a sweep's folder or a record,"));
    JB_TRY(jb_require(options->after, "AFTER, a sweep's folder or a record,"));
    double tolerance = options->tolerance.items[0];
    if (tolerance < 0)
        return jb_fail(JB_USAGE, "--tolerance must not be negative; 0.1 allows 10%% more time");
    json_t *before = NULL, *after = NULL;
    jb_words inputs = {0};
    jb_status status = jb_read_runs(comm, options->before, &before, &inputs);
    if (status == JB_OK)
        status = jb_read_runs(comm, options->after, &after, &inputs);
    if (status == JB_OK)
        status = jb_check_outputs(comm, options, &inputs);
    if (status == JB_OK && comm->rank == 0)
        status = jb_diff_record(before, after, tolerance, options->config, record);
    json_decref(before);
    json_decref(after);
    jb_words_free(&inputs);
    return jb_agree(comm, status);
}

static int exit_status(const json_t *record) {
    return json_is_true(jb_field(record, "slower")) ? EXIT_SLOWER : 0;
}

const jb_command jb_diff_command = {
    .name = "diff",
    .bit = JB_FOR_DIFF,
    .operands = {"before", "after"},
    .usage = "BEFORE AFTER [options]",
    .purpose = "Compare two sweep folders or records; the status is 3 if the second is slower",
    .example = "joinbench diff results/before results/after --tolerance 0.05",
    .run = diff,
    .show = jb_show_diff,
    .exit_status = exit_status,
};
