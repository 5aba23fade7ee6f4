/* Decides which keys are hot, from counts in samples. Pure, like the planner.
 *
 * A key is hot if it would be a large part of one rank's load, or is far more frequent than the
 * typical key. Neither test compares ranks with each other, so both work at two ranks. The side
 * that has more rows of a hot key keeps them. */
#pragma once

#include "table/schema.h"

enum { JB_MOST_HOT_KEYS = 1024 };

/* The hits in one rank's sample from which a key is an outlier, given those of the median key. */
uint64_t jb_outlier_hits(uint64_t median_hits);
/* Those from which it could overload a rank. Either gets it nominated. */
uint64_t jb_heavy_hits(uint64_t sampled, uint64_t ranks);
/* How many keys each rank may nominate. */
size_t jb_most_nominations(uint64_t ranks);

/* Counts over all ranks. */
typedef struct {
    uint64_t ranks;
    uint64_t rows[JB_SIDES], sampled[JB_SIDES];
} jb_electorate;

typedef struct {
    bool is_hot;
    jb_side side;       /* that keeps its rows */
    double share, rows; /* of that side */
} jb_vote;

/* `hits` counts a nominee in all ranks' samples of each side. */
jb_vote jb_vote_on(const jb_electorate *electorate, const uint64_t hits[JB_SIDES], bool is_outlier);
