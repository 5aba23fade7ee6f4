/* Shuffles both sides, and probes a hash table on each of the build side's partitions. */
#include "exec/joins/strategy.h"
#include "exec/shuffle/shuffle.h"

jb_status jb_shuffle_hash_join(jb_run *run, jb_side build_side) {
    return jb_shuffle_and_match(run, build_side, JB_BY_HASH);
}
