#include "plan/election.h"

#include "base/numbers.h"

#include <stdlib.h>

enum {
    HEAVY_FRACTION = 4,   /* of a rank's fair share of rows */
    ROWS_PER_PARTNER = 4, /* at least, for a light key: every rank gets its partners */
    FEWEST_HITS = 12,     /* chance alone gives fewer */
    /* A key at the limit expects so many votes, and needs 2.3 standard deviations fewer. */
    EXPECTED_VOTES = 32,
    QUORUM = 19,
    HOT_KEYS_PER_RANK = 8, /* Zipf's law needs up to 5 */
    SPARE_ROOM = 2,        /* times what is needed on average */
};

typedef struct {
    uint64_t times_the_median;           /* in one sample */
    uint64_t fewest_hits, hits_per_rank; /* in all */
    size_t most;
} outlier_test;

static outlier_test test_for(bool is_mostly_hot) {
    return is_mostly_hot ? (outlier_test){2, 2, 1, 8192} : (outlier_test){8, FEWEST_HITS, 4, 1024};
}

static outlier_test loosest_test(const jb_electorate *electorate) {
    return test_for(electorate->is_mostly_hot[JB_LEFT] || electorate->is_mostly_hot[JB_RIGHT]);
}

uint64_t jb_outlier_hits(uint64_t median_hits, bool is_mostly_hot) {
    return test_for(is_mostly_hot).times_the_median * median_hits;
}

size_t jb_most_hot_keys(const jb_electorate *electorate) {
    return jb_max(loosest_test(electorate).most, HOT_KEYS_PER_RANK * electorate->ranks);
}

size_t jb_most_nominations(const jb_electorate *electorate) {
    return jb_divide_up(SPARE_ROOM * jb_most_hot_keys(electorate), jb_tellers(electorate->ranks));
}

/* A key with one in so many of a rank's fair share of rows is hot. If the others have up to 1/f of
 * it, the loads' variance goes as 1/f, and the largest of P loads is sqrt(2 ln P) standard
 * deviations above the mean. So f grows as log P, to hold the imbalance level. */
static uint64_t hot_fraction(uint64_t ranks, bool is_skewed) {
    return HEAVY_FRACTION * (is_skewed ? jb_max(jb_bits_for(ranks), 1) : 1);
}

jb_poll jb_plan_poll(const jb_electorate *electorate, const bool seems_skewed[JB_SIDES]) {
    uint64_t ranks = electorate->ranks, cast = 0;
    outlier_test test = loosest_test(electorate);
    jb_poll poll = {.outlier_quorum = jb_divide_up(test.hits_per_rank * ranks, 2),
                    .most_outliers = test.most};
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        uint64_t sampled = electorate->sampled[side];
        uint64_t one_in = hot_fraction(ranks, seems_skewed[side]) * ranks;
        poll.strides[side] = jb_max(sampled / (one_in * EXPECTED_VOTES), 1);
        uint64_t votes = sampled / poll.strides[side];
        poll.quorums[side] = jb_max(FEWEST_HITS, votes * QUORUM / (one_in * EXPECTED_VOTES));
        cast += votes;
    }
    poll.room = SPARE_ROOM * (cast / jb_tellers(ranks) + poll.most_outliers);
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
    outlier_test test = test_for(electorate->is_mostly_hot[key->side]);
    bool is_outlier =
        counts->outlier_in > 0 &&
        counts->hits[key->side] >= jb_max(test.fewest_hits, test.hits_per_rank * ranks);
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
    return jb_min(hot, jb_most_hot_keys(electorate));
}
