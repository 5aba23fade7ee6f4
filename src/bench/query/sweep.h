/* Finds the plans that a query takes as the threshold rises, and measures each of them once, at
 * each size of a table that grows. Each is saved as it is finished. */
#pragma once

#include "bench/query/subject.h"

typedef struct {
    const char *folder;
    const char *grown; /* the table that takes the sizes, or NULL */
    const jb_words *sizes;
    bool scales;
} jb_query_sweep;

/* Collective. On rank 0, `*summary` gets that of all that the folder then holds. */
jb_status jb_run_query_sweep(jb_query_subject *subject, const jb_query_sweep *sweep,
                             json_t **summary);

/* Collective. Checks the sweep as a run would, and sizes a job for it. */
jb_status jb_plan_query_sweep(jb_query_subject *subject, const jb_query_sweep *sweep,
                              jb_job_plan *plan);
