/* What a strategy works with during one run of a step. */
#pragma once

#include "exec/scan.h"
#include "exec/step.h"

typedef struct {
    jb_session *session;
    jb_step *step;
    const uint64_t *total_rows; /* by side, after the filters */
    jb_packing packing;
    jb_coding coding;
    jb_emitter emitter;
    jb_scan scans[JB_SIDES];
    jb_text_store texts; /* the long strings of packed rows; see long_texts.h */
} jb_run;

/* Collective. Readies a run of the step's final plan, with a filtering for each side. Close it even
 * on failure. */
jb_status jb_run_open(jb_step *step, jb_filtering *filterings, jb_sink sink, jb_arena *arena,
                      jb_run *run);
/* Collective. Fails where a long string could not be read back, and so went on as an empty one. */
jb_status jb_check_run_texts(const jb_run *run);
/* Takes a zeroed run too. */
void jb_run_close(jb_run *run);
