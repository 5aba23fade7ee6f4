/* Gathers a trial's measurements on rank 0, as the record that docs/metrics.md describes. */
#pragma once

#include "bench/plan_record.h"
#include "bench/trial.h"

/* Collective. NULL on the other ranks. */
json_t *jb_run_record(const jb_subject *subject, const jb_trial *trial);
/* The same for records that are kept by the hundred: above 256 ranks, `per_rank` is shortened. */
json_t *jb_compact_run_record(const jb_subject *subject, const jb_trial *trial);

/* Null where no filter was considered. */
json_t *jb_bloom_json(const jb_bloom_outcome *bloom, const char *const side_names[JB_SIDES]);
