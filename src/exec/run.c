#include "exec/run.h"

static jb_status open_parts(jb_run *run, jb_filtering *filterings, jb_sink sink, jb_arena *arena) {
    JB_TRY(jb_emitter_take(arena, run->session->tuning.kernels, &run->packing, &run->coding, sink,
                           &run->emitter));
    run->emitter.is_quiet = run->step->has_run;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        JB_TRY(jb_scan_open(run->step->inputs[side], side, &run->emitter, &filterings[side], arena,
                            &run->scans[side]));
    return JB_OK;
}

jb_status jb_run_open(jb_step *step, jb_filtering *filterings, jb_sink sink, jb_arena *arena,
                      jb_run *run) {
    *run =
        (jb_run){.session = step->session, .step = step, .total_rows = step->final.workload.rows};
    jb_packing_make(step->join, jb_needs_equality(step->final.plan.strategy), &run->packing);
    return jb_agree(run->session->comm, open_parts(run, filterings, sink, arena));
}

jb_status jb_check_run_texts(const jb_run *run) {
    jb_status status = run->texts.texts.status;
    bool has_any = false;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        const jb_relation *input = run->step->inputs[side];
        has_any |= jb_schema_overflows(input->schema);
        status = status == JB_OK ? input->texts.texts.status : status;
    }
    return has_any ? jb_agree(run->session->comm, status) : JB_OK;
}

void jb_run_close(jb_run *run) {
    jb_emitter_close(&run->emitter);
    jb_text_store_close(&run->texts);
    jb_packing_free(&run->packing);
}
