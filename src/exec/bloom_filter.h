/* A Bloom filter of one side's keys, with which the other side's scan drops rows before a shuffle
 * moves them, or emits them on the spot where the join type keeps them.
 *
 * A sample of that side's keys is looked for among the first side's beforehand. That costs a small
 * part of building the filter, and tells whether it would drop enough. */
#pragma once

#include "exec/run.h"

/* Collective. Where a shuffle with a filter might beat the cost planner's broadcast, takes the
 * sample before the run, and may change the final plan. */
jb_status jb_reconsider_broadcast(jb_step *step, jb_filtering filterings[JB_SIDES]);

/* Collective, both. The first decides, and gives the scan its filter. They set the step's `bloom`.
 */
jb_status jb_prepare_bloom_filter(jb_run *run, jb_arena *arena);
void jb_finish_bloom_filter(jb_run *run);

typedef void jb_code_visitor(const jb_kernels *kernels, void *self, const jb_lookup *codes);
/* A visitor that adds them to a jb_key_filter. */
void jb_add_codes(const jb_kernels *kernels, void *filter, const jb_lookup *codes);
