#include "base/memory.h"
#include "bench/sweep_folder.h"
#include "cli/command.h"
#include "cli/outputs.h"
#include "cli/sweep_view.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* As diff does, it takes a folder's runs.jsonl for the folder. */
static jb_status read_summary(const char *path, json_t **summary) {
    static const char runs[] = "runs.jsonl";
    struct stat found;
    if (stat(path, &found) != 0 || S_ISDIR(found.st_mode))
        return jb_read_sweep_summary(path, summary);
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (strcmp(name, runs) != 0)
        return jb_fail(JB_FAILED, "%s is a file; name the --results folder of a sweep", path);
    char *folder = jb_format("%.*s.", (int)(name - path), path);
    jb_status status = jb_read_sweep_summary(folder, summary);
    free(folder);
    return status;
}

static jb_status advise(jb_session *session, const jb_options *options, json_t **record) {
    const jb_comm *comm = session->comm;
    JB_TRY(jb_require(options->results, "DIR, the folder of a sweep,"));
    JB_TRY(jb_check_outputs(comm, options, NULL));
    return jb_agree(comm, comm->rank == 0 ? read_summary(options->results, record) : JB_OK);
}

const jb_command jb_advise_command = {
    .name = "advise",
    .bit = JB_FOR_ADVISE,
    .operands = {"results"},
    .usage = "DIR [options]",
    .purpose = "Say which threshold a sweep's folder supports, without measuring or changing it",
    .example = "joinbench advise results/a",
    .run = advise,
    .show = jb_print_verdicts,
};
