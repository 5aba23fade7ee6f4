#include "exec/shuffle/skew.h"

#include "base/numbers.h"
#include "exec/shuffle/sample.h"
#include "plan/election.h"

#include <stdlib.h>
#include <string.h>

enum {
    SLOTS = 4096,
    LONG_TAIL = 32, /* outliers; so many suggest more, just too rare for the sample */
};

typedef struct {
    uint64_t code;
    uint64_t hits;
    uint64_t outlier; /* far above the median in some rank's sample */
} nomination;

typedef struct {
    uint64_t code;
    jb_side side;
    double share, rows;
} hot_key;

typedef struct {
    jb_run *run;
    jb_sample samples[JB_SIDES];
    nomination *nominated;
    size_t count;
} election;

static int by_falling_hits(const void *left, const void *right) {
    const nomination *a = left, *b = right;
    return a->hits != b->hits ? (a->hits < b->hits) - (a->hits > b->hits)
                              : (a->code > b->code) - (a->code < b->code);
}

static int by_code(const void *left, const void *right) {
    const nomination *a = left, *b = right;
    return (a->code > b->code) - (a->code < b->code);
}

static size_t median_run(const jb_sample *sample) {
    size_t runs_of[64] = {0}, runs = 0, length = 0;
    for (size_t at = 0; at < sample->block.count; at += length, runs++) {
        length = jb_sample_run(sample, at);
        runs_of[jb_min(length, JB_COUNT_OF(runs_of) - 1)]++;
    }
    size_t median = 1;
    for (size_t shorter = runs_of[1]; 2 * shorter < runs; shorter += runs_of[median])
        median++;
    return median + 1 == JB_COUNT_OF(runs_of) ? sample->block.count : median;
}

static void nominate(election *e, const jb_sample *sample) {
    size_t ranks = (size_t)e->run->session->comm->size, length = 0;
    if (sample->block.index.unique)
        return;
    size_t outlier = jb_outlier_hits(median_run(sample));
    size_t heavy = jb_heavy_hits(sample->block.count, ranks);
    for (size_t at = 0; at < sample->block.count; at += length) {
        length = jb_sample_run(sample, at);
        if (length < jb_min(outlier, heavy))
            continue;
        e->nominated = jb_resize(e->nominated, e->count + 1, sizeof(nomination));
        e->nominated[e->count++] =
            (nomination){sample->block.index.entries[at].code, length, length >= outlier};
    }
}

static bool has_long_tail(const jb_sample *sample) {
    if (sample->block.index.unique)
        return false;
    size_t outlier = jb_outlier_hits(median_run(sample)), outliers = 0, length = 0;
    for (size_t at = 0; at < sample->block.count; at += length) {
        length = jb_sample_run(sample, at);
        outliers += length >= outlier;
    }
    return outliers >= LONG_TAIL;
}

/* Collective. All ranks look closer or none does, so that their samples weigh alike. */
static jb_status sample_side(jb_run *run, jb_side side, jb_arena *arena, jb_sample *sample) {
    const jb_session *session = run->session;
    uint64_t size = jb_sample_size(run->step->inputs[side], false),
             closer = jb_sample_size(run->step->inputs[side], true);
    JB_TRY(jb_agree(session->comm, jb_take_sample(run, side, size, arena, sample)));
    bool has_room =
        jb_block_bytes(closer, JB_ENTRY_WORDS, true) <= jb_budget_free(&session->budget) / 4;
    if (!jb_comm_min(session->comm, closer > size && has_room && has_long_tail(sample)))
        return JB_OK;
    return jb_agree(session->comm, jb_take_sample(run, side, closer, arena, sample));
}

static void keep_most_hit(election *e, size_t most) {
    if (e->count > 0)
        qsort(e->nominated, e->count, sizeof(nomination), by_falling_hits);
    e->count = jb_min(e->count, most);
}

/* Collective. Leaves the same list on all ranks. */
static void pool_nominations(election *e) {
    const jb_comm *comm = e->run->session->comm;
    size_t ranks = (size_t)comm->size;
    keep_most_hit(e, jb_most_nominations(ranks));
    size_t bytes = 0;
    nomination *all = jb_comm_pool(comm, e->nominated, e->count * sizeof *all, &bytes);
    size_t count = bytes / sizeof *all;
    free(e->nominated);

    qsort(all, count, sizeof *all, by_code);
    *e = (election){e->run, {e->samples[JB_LEFT], e->samples[JB_RIGHT]}, all, 0};
    for (size_t i = 0; i < count; i++) {
        if (e->count > 0 && all[e->count - 1].code == all[i].code) {
            all[e->count - 1].hits += all[i].hits;
            all[e->count - 1].outlier |= all[i].outlier;
        } else {
            all[e->count++] = all[i];
        }
    }
    keep_most_hit(e, JB_MOST_HOT_KEYS);
}

/* Collective. Counts each nominee in all samples, and returns how many of them are hot. */
static size_t elect(const election *e, hot_key *elected) {
    const jb_comm *comm = e->run->session->comm;
    uint64_t hits[JB_MOST_HOT_KEYS + 1][JB_SIDES], *sampled = hits[e->count];
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        sampled[side] = e->samples[side].block.count;
        for (size_t i = 0; i < e->count; i++)
            hits[i][side] = jb_sample_count(&e->samples[side], e->nominated[i].code);
    }
    jb_comm_sums(comm, (uint64_t *)hits, JB_SIDES * (e->count + 1));

    const uint64_t *rows = e->run->total_rows;
    jb_electorate electorate = {(uint64_t)comm->size,
                                {rows[JB_LEFT], rows[JB_RIGHT]},
                                {sampled[JB_LEFT], sampled[JB_RIGHT]}};
    size_t count = 0;
    for (size_t i = 0; i < e->count; i++) {
        jb_vote vote = jb_vote_on(&electorate, hits[i], e->nominated[i].outlier);
        if (vote.is_hot)
            elected[count++] = (hot_key){e->nominated[i].code, vote.side, vote.share, vote.rows};
    }
    return count;
}

/* Fills the slots, hottest first, and returns the rows of the keys that found theirs taken. */
static double fill_slots(const hot_key *keys, size_t count, jb_side side, jb_hot_set *hot) {
    for (uint64_t slot = 0; slot < SLOTS; slot++)
        hot->slots[slot] = ~(slot << hot->shift); /* no code that leads here can equal this */
    double left_out = 0;
    hot->count = 0;
    hot->share = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t slot = (keys[i].code >> hot->shift) % SLOTS;
        if (keys[i].side != side)
            continue;
        if (hot->slots[slot] == ~(slot << hot->shift)) {
            hot->slots[slot] = keys[i].code;
            hot->count++;
            hot->share += keys[i].share;
        } else {
            left_out += keys[i].rows;
        }
    }
    return left_out;
}

/* Tries several parts of the code, since a key that loses its slot is shuffled like any other. */
static void make_set(const hot_key *keys, size_t count, jb_side side, jb_hot_set *hot) {
    double least = fill_slots(keys, count, side, hot);
    unsigned best = 0;
    for (hot->shift = 4; least > 0 && hot->shift <= 52; hot->shift += 4) {
        double left_out = fill_slots(keys, count, side, hot);
        best = left_out < least ? hot->shift : best;
        least = left_out < least ? left_out : least;
    }
    hot->shift = best;
    fill_slots(keys, count, side, hot);
}

/* Collective. The first rank that has sampled a key tells the others what it is. */
static jb_status name_hottest(const election *e, const hot_key *keys, size_t count) {
    const jb_comm *comm = e->run->session->comm;
    jb_hot_keys *report = &e->run->step->hot_keys;
    jb_status status = JB_OK;
    for (size_t i = 0; i < jb_min(count, JB_NAMED_HOT_KEYS); i++) {
        const jb_sample *sample = &e->samples[keys[i].side];
        bool knows = jb_sample_count(sample, keys[i].code) > 0;
        int teller = (int)jb_comm_min(comm, (uint64_t)(knows ? comm->rank : comm->size));
        if (teller == comm->rank && status == JB_OK)
            status = jb_name_sampled_key(sample, keys[i].code, report->hottest[i].text);
        jb_comm_share(comm, teller, report->hottest[i].text, JB_KEY_TEXT_SIZE);
        report->hottest[i].side = keys[i].side;
        report->hottest[i].share = keys[i].share;
    }
    report->count = count;
    return status;
}

static jb_status hold_election(election *e, jb_arena *arena, jb_hot_set hot[JB_SIDES]) {
    nominate(e, &e->samples[JB_LEFT]);
    nominate(e, &e->samples[JB_RIGHT]);
    pool_nominations(e);
    hot_key elected[JB_MOST_HOT_KEYS];
    size_t count = e->count ? elect(e, elected) : 0;
    if (count == 0)
        return JB_OK;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        hot[side].slots = jb_take(arena, SLOTS, sizeof(uint64_t));
        if (hot[side].slots)
            make_set(elected, count, side, &hot[side]);
    }
    JB_TRY(jb_agree(e->run->session->comm, arena->status));
    return jb_agree(e->run->session->comm, name_hottest(e, elected, count));
}

jb_status jb_find_hot_keys(jb_run *run, jb_arena *arena, jb_hot_set hot[JB_SIDES]) {
    const jb_comm *comm = run->session->comm;
    hot[JB_LEFT] = hot[JB_RIGHT] = (jb_hot_set){0};
    bool looks = run->session->tuning.handles_skew && comm->size > 1;
    election e = {.run = run};
    jb_arena samples = {.budget = arena->budget};
    jb_status status = jb_agree(comm, arena->status);
    for (jb_side side = JB_LEFT; looks && status == JB_OK && side < JB_SIDES; side++)
        status = sample_side(run, side, &samples, &e.samples[side]);
    if (looks && status == JB_OK)
        status = hold_election(&e, arena, hot);
    free(e.nominated);
    jb_arena_release(&samples);
    return status;
}

jb_row_bits jb_hot_rows(const jb_kernels *kernels, const jb_hot_set *hot, const uint64_t *codes,
                        size_t count) {
    jb_row_bits bits = {{0}};
    if (hot->count > 0)
        kernels->mark_members(codes, count, hot->slots, hot->shift, SLOTS - 1, bits.words);
    return bits;
}
