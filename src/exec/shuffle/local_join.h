/* Joins what a shuffle left on this rank, one pair of partitions at a time.
 *
 * A hash join indexes the build partition and probes it with the other as that lies. A merge join
 * sorts both, the probe partition in several runs if it is long. A build partition that is too
 * large is split further; if that cannot help, because one key fills it, it is taken in blocks. */
#pragma once

#include "exec/run.h"
#include "exec/shuffle/store.h"
#include "join/matching.h"

typedef struct {
    /* Set by the caller. */
    jb_run *run;
    jb_method method;
    jb_side build_side;
    uint64_t *page_buffers[JB_SIDES];

    jb_arena arena;
    jb_block blocks[JB_SIDES];
} jb_local_join;

/* Takes up to `bytes` for the partitions of `stores`. */
jb_status jb_local_join_open(jb_local_join *join, const jb_store stores[JB_SIDES], uint64_t bytes);
void jb_local_join_close(jb_local_join *join);

jb_status jb_join_stores(jb_local_join *join, const jb_store stores[JB_SIDES]);

/* Instead of that, for a build store of one partition that fits one block: indexes it, so that
 * probe rows can be matched as they arrive. */
jb_status jb_index_whole_store(jb_local_join *join, const jb_store *store, jb_matching *matching);
