/* One run of a join, and the five strategies that can carry it out. Each is a way to move rows and
 * a way to match them. All are collective, and every rank returns the same status. */
#pragma once

#include "exec/scan.h"

enum { JB_NAMED_HOT_KEYS = 8, JB_KEY_TEXT_SIZE = 64 };

typedef struct {
    size_t count;
    struct {
        jb_side side;
        double share; /* of that side's sampled rows */
        char text[JB_KEY_TEXT_SIZE];
    } hottest[JB_NAMED_HOT_KEYS];
} jb_hot_keys;

typedef struct {
    jb_engine *engine;
    jb_layout layout;
    jb_coding coding;
    jb_emitter emitter;
    jb_scan scans[JB_SIDES];
    const uint64_t *total_rows; /* by side, after the filters */
    jb_hot_keys hot_keys;
} jb_run;

/* Where a strategy has no build side, it is told the smaller. */
typedef jb_status jb_strategy_function(jb_run *run, jb_side build_side);

jb_strategy_function jb_broadcast_hash_join, jb_sort_merge_join, jb_shuffle_hash_join,
    jb_broadcast_nested_loop_join, jb_cartesian_product;
