/* Sends both sides to the ranks that own their keys, and matches them there.
 *
 * The build side goes first. Rows are partitioned to cache size and stored, then joined
 * partition by partition; only a hash table small enough for the cache is probed as rows arrive.
 *
 * The rows of a hot key stay where they are, and their partners on the other side are copied to
 * every rank, which makes that part of the join a small broadcast join. Where they are most of
 * the probe side, that goes first; see cold_filter.h. */
#pragma once

#include "exec/run.h"
#include "join/matching.h"

/* Collective. */
jb_status jb_shuffle_and_match(jb_run *run, jb_side build_side, jb_method method);
