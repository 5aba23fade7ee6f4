#include "plan/tally.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

static uint64_t strength(const jb_ballot *ballot) {
    return (uint64_t)ballot->votes[JB_LEFT] + ballot->votes[JB_RIGHT] + ballot->outlier_hits;
}

static int by_code(const void *left, const void *right) {
    const jb_ballot *a = left, *b = right;
    return (a->code > b->code) - (a->code < b->code);
}

static int by_falling_strength(const void *left, const void *right) {
    uint64_t a = strength(left), b = strength(right);
    return a != b ? (a < b) - (a > b) : by_code(left, right);
}

void jb_keep_strongest(jb_ballots *ballots, size_t most) {
    if (ballots->count <= most)
        return;
    qsort(ballots->items, ballots->count, sizeof(jb_ballot), by_falling_strength);
    ballots->count = most;
    qsort(ballots->items, ballots->count, sizeof(jb_ballot), by_code);
}

static jb_ballot sum_of(jb_ballot a, jb_ballot b) {
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        a.votes[side] = (uint16_t)jb_min((uint64_t)a.votes[side] + b.votes[side], UINT16_MAX);
    a.outlier_hits = (uint32_t)jb_min((uint64_t)a.outlier_hits + b.outlier_hits, UINT32_MAX);
    return a;
}

void jb_add_ballots(jb_ballots *ballots, const jb_ballot *more, size_t count) {
    jb_ballot *items = ballots->items;
    size_t own = ballots->count, end = own + count, merged = end; /* from the back, in place */
    while (count > 0) {
        if (own > 0 && items[own - 1].code > more[count - 1].code)
            items[--merged] = items[--own];
        else if (own > 0 && items[own - 1].code == more[count - 1].code)
            items[--merged] = sum_of(items[--own], more[--count]);
        else
            items[--merged] = more[--count];
    }
    memmove(items + own, items + merged, (end - merged) * sizeof *items);
    ballots->count = own + end - merged;
    jb_keep_strongest(ballots, ballots->room);
}

uint64_t jb_tellers(uint64_t ranks) {
    return (uint64_t)1 << jb_bits_for(ranks / 2 + 1);
}

unsigned jb_tally_steps(uint64_t ranks) {
    return 1 + jb_bits_for(jb_tellers(ranks));
}

uint64_t jb_tally_partner(uint64_t ranks, uint64_t rank, unsigned step) {
    uint64_t tellers = jb_tellers(ranks);
    if (step == 0)
        return (rank ^ tellers) < ranks ? rank ^ tellers : rank;
    return rank < tellers ? rank ^ ((uint64_t)1 << (step - 1)) : rank;
}

size_t jb_hand_over(uint64_t ranks, uint64_t rank, unsigned step, jb_ballots *ballots,
                    jb_ballot *outgoing) {
    uint64_t tellers = jb_tellers(ranks), bit = rank ^ jb_tally_partner(ranks, rank, step);
    size_t kept = 0, sent = 0;
    for (size_t i = 0; i < ballots->count; i++) {
        jb_ballot ballot = ballots->items[i];
        uint64_t teller = jb_scramble(ballot.code) & (tellers - 1);
        if ((teller ^ rank) & bit)
            outgoing[sent++] = ballot;
        else
            ballots->items[kept++] = ballot;
    }
    ballots->count = kept;
    return sent;
}
