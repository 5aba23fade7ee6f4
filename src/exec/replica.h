/* Gives every rank a copy of one side, whole or a block at a time, and matches local rows with it.
 * Whether one of its rows found a partner is settled over all ranks, and each rank then emits a
 * share of those that the join type keeps. Every function but jb_replica_close is collective. */
#pragma once

#include "exec/run.h"
#include "join/matching.h"

typedef struct {
    /* Set by the caller. */
    jb_run *run;
    jb_side side;
    jb_stream stream;
    jb_method method; /* any but by merge */
    jb_traffic traffic;
    jb_window *window; /* where a node's ranks share one copy; NULL for one on each rank */

    bool is_whole; /* there is just one block */
    jb_matching matching;
    jb_block block;
    jb_arena arena;
    uint64_t window_share;
    int place;                                 /* this rank's; see comm/places.h */
    uint64_t *left, *quotas, *words, *reports; /* by place */
} jb_replica;

/* Takes at most `bytes` of the budget on each rank. `probe_rows` bounds the local rows. */
jb_status jb_replica_open(jb_replica *replica, uint64_t bytes, uint64_t probe_rows);
/* Between these two, give `replica->matching` the local rows; `status` is how that went. */
jb_status jb_replica_begin_block(jb_replica *replica);
jb_status jb_replica_end_block(jb_replica *replica, jb_status status);
/* All of the above, with every block. */
jb_status jb_replica_join(jb_replica *replica, uint64_t bytes, const jb_stream *probe);
void jb_replica_close(jb_replica *replica);

/* A whole broadcast join, with blocks of at most `bytes`. */
jb_status jb_broadcast_and_match(jb_run *run, jb_side build_side, jb_method method, uint64_t bytes);
