/* Adds up all ranks' ballots for keys, so that each key's total ends on one rank, its teller. Pure.
 *
 * The tellers are the first 2^k ranks, and each other rank first hands its ballots to one of them.
 * In each of k steps, a teller then trades half of its ballots with a partner, by one bit of their
 * codes' hash. Ballots for one key merge on the way, so however skewed the keys are, a rank holds
 * about as many as it cast. */
#pragma once

#include "table/schema.h"

typedef struct {
    uint64_t code;
    uint16_t votes[JB_SIDES]; /* these counts saturate */
    uint32_t outlier_hits;    /* in the samples where it is an outlier */
} jb_ballot;

/* `room` is the same on all ranks. Between calls there are at most that many ballots, in the order
 * of their codes, and `items` has space for twice as many. */
typedef struct {
    jb_ballot *items;
    size_t count, room;
} jb_ballots;

/* Merges in up to `room` ballots of distinct, rising codes. Past the room, the weakest go. */
void jb_add_ballots(jb_ballots *ballots, const jb_ballot *more, size_t count);
void jb_keep_strongest(jb_ballots *ballots, size_t most);

uint64_t jb_tellers(uint64_t ranks);
unsigned jb_tally_steps(uint64_t ranks);
/* With whom `rank` trades in a step; itself, where it sits the step out. */
uint64_t jb_tally_partner(uint64_t ranks, uint64_t rank, unsigned step);
/* Moves what that partner gets to `outgoing`, and returns how many ballots those are. */
size_t jb_hand_over(uint64_t ranks, uint64_t rank, unsigned step, jb_ballots *ballots,
                    jb_ballot *outgoing);
