/* Shuffles both sides, sorts each pair of partitions by code, and merges them. */
#include "exec/joins/strategy.h"
#include "exec/shuffle/shuffle.h"

jb_status jb_sort_merge_join(jb_run *run, jb_side build_side) {
    return jb_shuffle_and_match(run, build_side, JB_BY_MERGE);
}
