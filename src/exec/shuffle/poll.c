#include "exec/shuffle/poll.h"

#include "base/numbers.h"
#include "comm/collectives.h"
#include "comm/trade.h"

#include <stdlib.h>
#include <string.h>

static jb_ballots empty_ballots(size_t room) {
    return (jb_ballots){jb_resize(NULL, 2 * room, sizeof(jb_ballot)), 0, room};
}

/* The sample is sorted, so a key gets its due of the votes to within one. Where the voting starts
 * differs by rank, or a key with few hits would miss its turn everywhere. */
static void cast_votes(const jb_sample *sample, uint64_t stride, uint64_t seed, jb_ballots *cast) {
    const jb_entry *entries = sample->block.index.entries;
    for (size_t at = jb_scramble(seed) % stride; at < sample->block.count; at += stride) {
        if (cast->count == 0 || cast->items[cast->count - 1].code != entries[at].code) {
            if (cast->count == 2 * cast->room)
                jb_keep_strongest(cast, cast->room);
            cast->items[cast->count++] = (jb_ballot){.code = entries[at].code};
        }
        uint16_t *votes = &cast->items[cast->count - 1].votes[sample->side];
        *votes = (uint16_t)jb_min(*votes + 1U, UINT16_MAX);
    }
    jb_keep_strongest(cast, cast->room);
}

static void cast_outliers(const jb_sample *sample, size_t most, jb_ballots *cast) {
    for (size_t at = 0, length = 0; sample->outliers > 0 && at < sample->block.count;
         at += length) {
        length = jb_sample_run(sample, at);
        if (length < sample->outlier_hits)
            continue;
        if (cast->count == 2 * cast->room)
            jb_keep_strongest(cast, most);
        cast->items[cast->count++] = (jb_ballot){.code = sample->block.index.entries[at].code,
                                                 .outlier_hits = (uint32_t)length};
    }
    jb_keep_strongest(cast, most);
}

/* Collective. Returns the totals of the keys that this rank is the teller of, and nominates. */
static jb_ballots hold_poll(const jb_comm *comm, const jb_poll *poll,
                            const jb_sample samples[JB_SIDES]) {
    uint64_t ranks = (uint64_t)comm->size, rank = (uint64_t)comm->rank;
    jb_ballots held = empty_ballots(poll->room), spare = empty_ballots(poll->room);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        spare.count = 0;
        cast_votes(&samples[side], poll->strides[side], rank, &spare);
        jb_add_ballots(&held, spare.items, spare.count);
        spare.count = 0;
        cast_outliers(&samples[side], poll->most_outliers, &spare);
        jb_add_ballots(&held, spare.items, spare.count);
    }

    jb_ballot *outgoing = spare.items, *incoming = spare.items + poll->room;
    for (unsigned step = 0; step < jb_tally_steps(ranks); step++) {
        uint64_t partner = jb_tally_partner(ranks, rank, step);
        if (partner == rank)
            continue;
        size_t sent = jb_hand_over(ranks, rank, step, &held, outgoing);
        size_t bytes = jb_comm_trade(comm, (int)partner, outgoing, sent * sizeof *outgoing,
                                     incoming, poll->room * sizeof *incoming);
        jb_add_ballots(&held, incoming, bytes / sizeof *incoming);
    }
    free(spare.items);

    size_t nominees = 0;
    for (size_t i = 0; i < held.count; i++)
        if (jb_is_nominated(poll, &held.items[i]))
            held.items[nominees++] = held.items[i];
    held.count = nominees;
    return held;
}

/* Collective. Returns whether any teller has a nominee. */
static bool share_outcome(const jb_comm *comm, const jb_poll *poll, const jb_ballots *nominees,
                          bool seems_skewed[JB_SIDES]) {
    uint8_t found[JB_SIDES + 1] = {[JB_SIDES] = nominees->count > 0};
    for (size_t i = 0; i < nominees->count; i++)
        for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
            found[side] |= nominees->items[i].votes[side] >= poll->quorums[side];
    jb_comm_byte_maxima(comm, found, JB_COUNT_OF(found));
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        seems_skewed[side] = found[side];
    return found[JB_SIDES];
}

/* Collective. Retraces the tally, doubling each list at each step, where MPI_Allgatherv may take a
 * step for each rank. The lower partner's codes go first, so that all lists end in one order. */
static uint64_t *pool_nominees(const jb_comm *comm, const jb_ballots *own, size_t most,
                               size_t *count) {
    uint64_t ranks = (uint64_t)comm->size, rank = (uint64_t)comm->rank;
    size_t room = jb_tellers(ranks) * most * sizeof(uint64_t);
    uint64_t *codes = jb_resize(NULL, room, 1), *theirs = jb_resize(NULL, room, 1);
    for (*count = 0; *count < own->count; ++*count)
        codes[*count] = own->items[*count].code;
    for (unsigned step = jb_tally_steps(ranks); step-- > 0;) {
        uint64_t partner = jb_tally_partner(ranks, rank, step);
        if (partner == rank)
            continue;
        size_t held = *count * sizeof *codes;
        size_t received = jb_comm_trade(comm, (int)partner, codes, held, theirs, room);
        if (partner < rank)
            memmove((char *)codes + received, codes, held);
        memcpy((char *)codes + (partner < rank ? 0 : held), theirs, received);
        *count += received / sizeof *codes;
    }
    free(theirs);
    return codes;
}

static bool asks_the_same(const jb_poll *a, const jb_poll *b) {
    return memcmp(a->strides, b->strides, sizeof a->strides) == 0 &&
           memcmp(a->quorums, b->quorums, sizeof a->quorums) == 0;
}

uint64_t *jb_nominate(const jb_comm *comm, const jb_electorate *electorate,
                      const jb_sample samples[JB_SIDES], size_t *count) {
    bool seems_skewed[JB_SIDES] = {false, false};
    jb_poll first = jb_plan_poll(electorate, seems_skewed);
    jb_ballots nominees = hold_poll(comm, &first, samples);
    *count = 0;
    if (!share_outcome(comm, &first, &nominees, seems_skewed)) {
        free(nominees.items);
        return NULL;
    }
    jb_poll second = jb_plan_poll(electorate, seems_skewed);
    if (!asks_the_same(&first, &second)) {
        free(nominees.items);
        nominees = hold_poll(comm, &second, samples);
    }
    size_t most = jb_most_nominations(electorate);
    jb_keep_strongest(&nominees, most);
    uint64_t *all = pool_nominees(comm, &nominees, most, count);
    free(nominees.items);
    return all;
}
