#include "plan/election_cost.h"

#include "base/numbers.h"
#include "plan/election.h"

#include <math.h>

/* About what exec/shuffle/sample.c takes. */
enum { FEWEST_SAMPLES = 1024, ROWS_PER_SAMPLE = 256 };
/* A second poll, the pooling of its nominees, and their count. */
enum { CLOSER_COLLECTIVES = 3 };

static double votes_cast(const jb_electorate *all, const jb_poll *poll, jb_side side) {
    return (double)all->sampled[side] / (double)poll->strides[side];
}

/* In each step, a rank trades half of its ballots, of which it has at most one for each key. */
static double ballot_bytes(const jb_electorate *all, const jb_poll *poll, double keys) {
    double votes = votes_cast(all, poll, JB_LEFT) + votes_cast(all, poll, JB_RIGHT);
    return fmin(keys, votes / (double)all->ranks) / 2 * sizeof(jb_ballot);
}

/* A key's votes follow Poisson's law. */
static double nominees(const jb_electorate *all, const jb_poll *poll, jb_side side, double keys) {
    double mean = votes_cast(all, poll, side) / keys, chance = exp(-mean), below = 0;
    for (uint64_t votes = 0; votes < poll->quorums[side]; votes++) {
        below += chance;
        chance *= mean / (double)(votes + 1);
    }
    return keys * fmax(0, 1 - below);
}

jb_election_traffic jb_predict_election(uint64_t ranks, const uint64_t rows[JB_SIDES]) {
    jb_electorate all = {.ranks = ranks};
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        all.sampled[side] =
            jb_min(rows[side], jb_max(FEWEST_SAMPLES * ranks, rows[side] / ROWS_PER_SAMPLE));
    jb_side larger = rows[JB_LEFT] >= rows[JB_RIGHT] ? JB_LEFT : JB_RIGHT;
    double keys = (double)jb_max(1, rows[jb_other_side(larger)]);
    bool seems_skewed[JB_SIDES] = {false, false};
    jb_poll first = jb_plan_poll(&all, seems_skewed);
    double alarm = 1 - exp(-nominees(&all, &first, larger, keys));

    seems_skewed[larger] = true;
    jb_poll second = jb_plan_poll(&all, seems_skewed);
    double counted = fmin(nominees(&all, &second, larger, keys),
                          (double)(jb_most_nominations(&all) * jb_tellers(ranks)));
    return (jb_election_traffic){
        .collectives = alarm * CLOSER_COLLECTIVES,
        .step_bytes = ballot_bytes(&all, &first, keys) +
                      alarm * (ballot_bytes(&all, &second, keys) + counted * sizeof(jb_key_counts)),
        .pooled_bytes = alarm * counted * sizeof(uint64_t)};
}
