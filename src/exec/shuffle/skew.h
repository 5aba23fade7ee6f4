/* Finds hot keys by sampling both sides, and holding plan/election.h's election among the ranks. */
#pragma once

#include "exec/run.h"
#include "join/code_set.h"

/* The codes that are hot on one side. */
typedef struct {
    size_t count;
    double share; /* of that side's rows */
    jb_code_set codes;
    uint64_t *hottest_first;
} jb_hot_set;

/* Collective, and agrees on the status of `arena` too. Also fills the step's `hot_keys`. */
jb_status jb_find_hot_keys(jb_run *run, jb_arena *arena, jb_hot_set hot[JB_SIDES]);

jb_row_bits jb_hot_rows(const jb_kernels *kernels, const jb_hot_set *hot, const uint64_t *codes,
                        size_t count);
/* Of both sides' hot codes, or their keys where those are one word. Check the arena's status. */
jb_key_sketch jb_sketch_hot_keys(const jb_run *run, const jb_hot_set hot[JB_SIDES],
                                 jb_arena *arena);
