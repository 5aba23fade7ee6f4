/* Decides which keys are hot, from counts in samples. Pure, like the planner.
 *
 * A key is *heavy* if it would be a large part of one rank's load. A side that has one is skewed,
 * and there lighter keys are hot too: among many ranks, some would get several of them. An
 * *outlier* is far more frequent than the typical key; where most rows are hot, testing for more
 * keys costs nothing, so one need only stand out. No test compares ranks with each other, so
 * all work at two ranks. The side that has more rows of a hot key keeps them.
 *
 * With many ranks even a heavy key is missing from most samples, so a poll nominates keys: every
 * rank votes with a few rows of its samples, and plan/tally.h adds the votes up. The nominees are
 * then counted in the whole samples, and elected. */
#pragma once

#include "plan/tally.h"

/* Counts over all ranks. */
typedef struct {
    uint64_t ranks;
    uint64_t rows[JB_SIDES], sampled[JB_SIDES];
    bool is_mostly_hot[JB_SIDES]; /* in a close look by every rank */
} jb_electorate;

/* The hits in one rank's sample from which a key is an outlier, given those of the median key. */
uint64_t jb_outlier_hits(uint64_t median_hits, bool is_mostly_hot);
size_t jb_most_hot_keys(const jb_electorate *electorate);
/* How many keys each teller may nominate. */
size_t jb_most_nominations(const jb_electorate *electorate);

typedef struct {
    uint64_t strides[JB_SIDES]; /* one in so many sampled rows votes */
    uint64_t quorums[JB_SIDES]; /* the votes that nominate a key */
    uint64_t outlier_quorum;
    size_t most_outliers; /* that a rank puts forward from one side */
    size_t room;          /* for ballots on a rank */
} jb_poll;

/* The first poll is small, and finds heavy keys. Only a side that `seems_skewed` after it is polled
 * for lighter ones. */
jb_poll jb_plan_poll(const jb_electorate *electorate, const bool seems_skewed[JB_SIDES]);
bool jb_is_nominated(const jb_poll *poll, const jb_ballot *total);

/* A nominee's counts in all ranks' samples. */
typedef struct {
    uint64_t hits[JB_SIDES];
    uint64_t outlier_in; /* so many samples */
} jb_key_counts;

typedef struct {
    uint64_t code;
    jb_side side;       /* that keeps its rows */
    double share, rows; /* of that side */
} jb_hot_key;

/* Fills `elected`, which has room for `count`, hottest first. Returns how many keys are hot. */
size_t jb_elect(const jb_electorate *electorate, const uint64_t *codes, const jb_key_counts *counts,
                size_t count, jb_hot_key *elected);
