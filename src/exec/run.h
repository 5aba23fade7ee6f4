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
