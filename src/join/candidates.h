/* Settles the pairs that may match, for one batch of probe rows. Private to this layer. */
#pragma once

#include "join/matching.h"

typedef struct {
    jb_matching *matching;
    const jb_found *found;
    jb_row_bits
        *matched; /* starts empty where pairs need testing, and else with all that matched */
    /* In a semi or anti join, the probe rows whose further pairs can change nothing. */
    jb_row_bits finished;
} jb_candidates;

static inline size_t jb_pick_at_index(const uint32_t *picks, size_t i) {
    return picks ? picks[i] : i;
}

/* Drops the pairs that fail the rest of the condition, then marks and emits the others. First pairs
 * pick from the entries that were found, and later ones from the block. */
jb_status jb_settle_pairs(jb_candidates *state, const jb_pairs *candidates, bool are_first);

/* In match_ranges.c. Settles all pairs that the block's range index gives for `searches`. */
jb_status jb_settle_ranges(jb_candidates *state, const jb_rows *probe, jb_range_searches *searches);
