/* Compares the strategies over a range of dimension sizes, saving each point as it is finished, and
 * then measures more sizes around the crossings. */
#pragma once

#include "bench/job_plan.h"
#include "bench/machine.h"
#include "bench/settings.h"
#include "source/generated.h"

typedef struct {
    const jb_settings *settings; /* without tables where they are generated */
    const jb_data_spec *data;    /* one series each; none for the user's tables */
    size_t data_count;
    bool scales_with_ranks; /* the fact table was sized per rank */
    jb_words sizes;
    const char *folder, *scratch_parent;
    bool refines;
} jb_sweep;

/* Collective. On rank 0, `*summary` gets that of all that the folder then holds. */
jb_status jb_run_sweep(jb_session *session, const jb_sweep *sweep, json_t **summary);

/* Collective. Checks the sweep as a run would, and adds all its points to `plan`. */
jb_status jb_plan_sweep(jb_session *session, const jb_sweep *sweep, jb_job_plan *plan);
