#include "bench/sweep_folder.h"
#include "cli/command.h"
#include "cli/outputs.h"
#include "cli/sweep_view.h"

static jb_status advise(jb_session *session, const jb_options *options, json_t **record) {
    const jb_comm *comm = session->comm;
    JB_TRY(jb_require(options->results, "DIR, the folder of a sweep,"));
    JB_TRY(jb_check_outputs(comm, options, NULL));
    return jb_agree(comm,
                    comm->rank == 0 ? jb_read_sweep_summary(options->results, record) : JB_OK);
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
