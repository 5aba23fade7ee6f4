#include "plan/election.h"

#include "base/numbers.h"

enum {
    MOST_NOMINATIONS = 16384, /* from all ranks together */
    FEWEST_NOMINATIONS = 8,   /* from one */
    TIMES_THE_MEDIAN = 8,
    LOAD_FRACTION = 4, /* a key with a quarter of a rank's fair share of rows is hot */
    /* Chance alone gives fewer hits: in one rank's sample, in all, and in all for each rank. */
    FEWEST_LOCAL_HITS = 3,
    FEWEST_HITS = 12,
    FEWEST_HITS_PER_RANK = 4,
};

uint64_t jb_outlier_hits(uint64_t median_hits) {
    return TIMES_THE_MEDIAN * median_hits;
}

uint64_t jb_heavy_hits(uint64_t sampled, uint64_t ranks) {
    return jb_max(FEWEST_LOCAL_HITS, sampled / (LOAD_FRACTION * ranks));
}

size_t jb_most_nominations(uint64_t ranks) {
    return jb_clamp(MOST_NOMINATIONS / ranks, FEWEST_NOMINATIONS, JB_MOST_HOT_KEYS);
}

jb_vote jb_vote_on(const jb_electorate *electorate, const uint64_t hits[JB_SIDES],
                   bool is_outlier) {
    double shares[JB_SIDES], rows[JB_SIDES], ranks = (double)electorate->ranks;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        shares[side] = (double)hits[side] / (double)jb_max(electorate->sampled[side], 1);
        rows[side] = shares[side] * (double)electorate->rows[side];
    }
    jb_side side = rows[JB_RIGHT] > rows[JB_LEFT] ? JB_RIGHT : JB_LEFT;
    bool is_certain = hits[side] >= jb_max(FEWEST_HITS, FEWEST_HITS_PER_RANK * electorate->ranks);
    bool is_heavy = shares[side] * LOAD_FRACTION * ranks >= 1;
    bool saves_bytes = is_outlier && rows[side] >= ranks * rows[jb_other_side(side)];
    return (jb_vote){is_certain && (is_heavy || saves_bytes), side, shares[side], rows[side]};
}
