/* Finds hot keys by sampling both sides.
 *
 * A key is hot if it would be a large part of one rank's load, or is far more frequent than the
 * typical key. Neither test compares ranks with each other, so both work at two ranks. The side
 * that has more rows of a hot key keeps them. */
#pragma once

#include "exec/joins/strategy.h"

/* The codes that are hot on one side. Each has one possible slot, so a test is one load. */
typedef struct {
    size_t count;
    double share; /* of that side's rows */
    uint64_t *slots;
    unsigned shift;
} jb_hot_set;

/* Collective, and agrees on the status of `arena` too. Also fills `run->hot_keys`. */
jb_status jb_find_hot_keys(jb_run *run, jb_arena *arena, jb_hot_set hot[JB_SIDES]);

jb_row_bits jb_hot_rows(const jb_kernels *kernels, const jb_hot_set *hot, const uint64_t *codes,
                        size_t count);
