#include "plan/election.h"

#include "base/numbers.h"

#include <stdlib.h>

enum {
    TIMES_THE_MEDIAN = 8,
    HEAVY_FRACTION = 4,   /* of a rank's fair share of rows */
    ROWS_PER_PARTNER = 4, /* at least, for a light key: every rank gets its partners */
    /* Chance alone gives fewer hits: in all, and for an outlier, in all for each rank. */
    FEWEST_HITS = 12,
    FEWEST_HITS_PER_RANK = 4,
    /* A key at the limit expects so many votes, and needs 2.3 standard deviations fewer. */
    EXPECTED_VOTES = 32,
    QUORUM = 19,
    /* Room for so many hot keys at least, and for each rank. Zipf's law needs up to 5 a rank. */
    HOT_KEYS = 1024,
    HOT_KEYS_PER_RANK = 8,
    SPARE_ROOM = 2, /* times what is needed on average */
};

uint64_t jb_outlier_hits(uint64_t median_hits) {
    return TIMES_THE_MEDIAN * median_hits;
}

size_t jb_most_hot_keys(uint64_t ranks) {
    return jb_max(HOT_KEYS, HOT_KEYS_PER_RANK * ranks);
}

size_t jb_most_nominations(uint64_t ranks) {
    return jb_divide_up(SPARE_ROOM * jb_most_hot_keys(ranks), jb_tellers(ranks));
}

/* A key with one in so many of a rank's fair share of rows is hot. If the others have up to 1/f of
 * it, the loads' variance goes as 1/f, and the largest of P loads is sqrt(2 ln P) standard
 * deviations above the mean. So f grows as log P, to hold the imbalance level. */
static uint64_t hot_fraction(uint64_t ranks, bool is_skewed) {
    return HEAVY_FRACTION * (is_skewed ? jb_max(jb_bits_for(ranks), 1) : 1);
}

jb_poll jb_plan_poll(const jb_electorate *electorate, const bool seems_skewed[JB_SIDES]) {
    uint64_t ranks = electorate->ranks, cast = 0;
    jb_poll poll = {.outlier_quorum = FEWEST_HITS_PER_RANK * ranks / 2};
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        uint64_t sampled = electorate->sampled[side];
        uint64_t one_in = hot_fraction(ranks, seems_skewed[side]) * ranks;
        poll.strides[side] = jb_max(sampled / (one_in * EXPECTED_VOTES), 1);
        uint64_t votes = sampled / poll.strides[side];
        poll.quorums[side] = jb_max(FEWEST_HITS, votes * QUORUM / (one_in * EXPECTED_VOTES));
        cast += votes;
    }
    poll.room = SPARE_ROOM * (cast / jb_tellers(ranks) + JB_MOST_OUTLIERS);
    return poll;
}

bool jb_is_nominated(const jb_poll *poll, const jb_ballot *total) {
    return total->votes[JB_LEFT] >= poll->quorums[JB_LEFT] ||
           total->votes[JB_RIGHT] >= poll->quorums[JB_RIGHT] ||
           total->outlier_hits >= poll->outlier_quorum;
}

static jb_hot_key weigh(const jb_electorate *electorate, const jb_key_counts *counts,
                        jb_side side) {
    double share = (double)counts->hits[side] / (double)jb_max(electorate->sampled[side], 1);
    return (jb_hot_key){0, side, share, share * (double)electorate->rows[side]};
}

static jb_hot_key weigh_larger_side(const jb_electorate *electorate, const jb_key_counts *counts) {
    jb_hot_key left = weigh(electorate, counts, JB_LEFT);
    jb_hot_key right = weigh(electorate, counts, JB_RIGHT);
    return right.rows > left.rows ? right : left;
}

static bool weighs_enough(uint64_t ranks, const jb_hot_key *key, const jb_key_counts *counts,
                          bool is_skewed) {
    return counts->hits[key->side] >= FEWEST_HITS &&
           key->share * (double)(hot_fraction(ranks, is_skewed) * ranks) >= 1;
}

static bool is_hot(const jb_electorate *electorate, const jb_hot_key *key,
                   const jb_key_counts *counts, bool is_skewed) {
    uint64_t ranks = electorate->ranks;
    double partners = weigh(electorate, counts, jb_other_side(key->side)).rows;
    bool is_outlier = counts->outlier_in > 0 &&
                      counts->hits[key->side] >= jb_max(FEWEST_HITS, FEWEST_HITS_PER_RANK * ranks);
    bool saves_bytes = is_outlier && key->rows >= (double)ranks * partners;
    return saves_bytes ||
           weighs_enough(ranks, key, counts, is_skewed && key->rows >= ROWS_PER_PARTNER * partners);
}

static int by_falling_rows(const void *left, const void *right) {
    const jb_hot_key *a = left, *b = right;
    return a->rows != b->rows ? (a->rows < b->rows) - (a->rows > b->rows)
                              : (a->code > b->code) - (a->code < b->code);
}

size_t jb_elect(const jb_electorate *electorate, const uint64_t *codes, const jb_key_counts *counts,
                size_t count, jb_hot_key *elected) {
    bool is_skewed[JB_SIDES] = {false, false};
    for (size_t i = 0; i < count; i++) {
        jb_hot_key key = weigh_larger_side(electorate, &counts[i]);
        is_skewed[key.side] |= weighs_enough(electorate->ranks, &key, &counts[i], false);
    }
    size_t hot = 0;
    for (size_t i = 0; i < count; i++) {
        jb_hot_key key = weigh_larger_side(electorate, &counts[i]);
        key.code = codes[i];
        if (is_hot(electorate, &key, &counts[i], is_skewed[key.side]))
            elected[hot++] = key;
    }
    qsort(elected, hot, sizeof *elected, by_falling_rows);
    return jb_min(hot, jb_most_hot_keys(electorate->ranks));
}
