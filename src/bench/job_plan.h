/* What a job of another size would need, predicted from the tables' metadata. */
#pragma once

#include "bench/subject.h"

/* Start one with the first three fields. Bytes are those of the most demanding join. */
typedef struct {
    uint64_t nodes, ranks_per_node;
    bool knows_memory; /* the limit follows from the user's options, and not from this machine */

    uint64_t memory_limit, rank_memory, spill_bytes, scratch_bytes;
    uint64_t points, runs, unfit_strategies, calibrated_ranks;
    bool lacks_network;  /* the job has several nodes, and its calibration had one */
    double join_seconds; /* NAN where a join has no prediction */
    double file_bytes;   /* read and written in all */
} jb_job_plan;

static inline uint64_t jb_job_ranks(const jb_job_plan *plan) {
    return plan->nodes * plan->ranks_per_node;
}

/* Adds the subject's join as `run` would carry it out, `runs` times. */
jb_status jb_plan_run(jb_job_plan *plan, jb_subject *subject, uint64_t runs);
/* Adds `count` comparisons of the subject's strategies, as jb_compare_strategies makes them. */
jb_status jb_plan_comparisons(jb_job_plan *plan, jb_subject *subject, bool in_sweep,
                              uint64_t count);

/* The record that docs/clusters.md describes. */
json_t *jb_job_plan_record(const jb_job_plan *plan, const json_t *config);
