/* The strategies. Each is a way to move rows and a way to match them. All are collective, and
 * every rank returns the same status. */
#pragma once

#include "exec/run.h"

/* Where a strategy has no build side, it is told the smaller. */
typedef jb_status jb_strategy_function(jb_run *run, jb_side build_side);

jb_strategy_function jb_broadcast_hash_join, jb_sort_merge_join, jb_shuffle_hash_join,
    jb_broadcast_nested_loop_join, jb_cartesian_product, jb_broadcast_range_join;

/* What comes before the rows of a broadcast that is held whole: its long strings, and its coding.
 */
jb_status jb_prepare_broadcast(jb_run *run, jb_side build_side);
