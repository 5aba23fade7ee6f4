#include "exec/shuffle/skew.h"

#include "base/numbers.h"
#include "comm/collectives.h"
#include "exec/shuffle/poll.h"

#include <stdlib.h>
#include <string.h>

enum { LONG_TAIL = 32 }; /* outliers; so many suggest more, just too rare for the sample */
enum { SKETCH_BYTES_PER_KEY = 16, SMALLEST_SKETCH = 16 * JB_KIB };

typedef struct {
    jb_run *run;
    const jb_comm *comm;
    jb_arena arena; /* of the samples */
    jb_sample samples[JB_SIDES];
    jb_electorate electorate;
} election;

/* Sums over the ranks. One collective takes them all, since most joins need little else. */
typedef struct {
    uint64_t failures, sampled[JB_SIDES], would_look_closer[JB_SIDES], mostly_hot[JB_SIDES];
} census;

static bool would_look_closer(const election *e, jb_side side) {
    const jb_relation *input = e->run->step->inputs[side];
    uint64_t closer = jb_sample_size(input, true);
    return closer > jb_sample_size(input, false) && e->samples[side].outliers >= LONG_TAIL &&
           jb_block_bytes(closer, JB_ENTRY_WORDS, true) <= jb_budget_free(e->arena.budget) / 4;
}

/* Collective. Samples each side that is `due`, and leaves those due that deserve a closer look. All
 * ranks look closer or none does, so that their samples weigh alike. */
static jb_status look(election *e, jb_status status, bool is_closer, bool due[JB_SIDES]) {
    census all = {0};
    for (jb_side side = JB_LEFT; status == JB_OK && side < JB_SIDES; side++) {
        uint64_t size = jb_sample_size(e->run->step->inputs[side], is_closer);
        if (due[side])
            status = jb_take_sample(e->run, side, size, &e->arena, &e->samples[side]);
        all.sampled[side] = e->samples[side].block.count;
        all.would_look_closer[side] = would_look_closer(e, side);
        all.mostly_hot[side] = is_closer && due[side] && e->samples[side].is_mostly_hot;
    }
    all.failures = status != JB_OK;
    jb_comm_sums(e->comm, (uint64_t *)&all, sizeof all / sizeof(uint64_t));
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        e->electorate.sampled[side] = all.sampled[side];
        due[side] = all.would_look_closer[side] == e->electorate.ranks;
        e->electorate.is_mostly_hot[side] = all.mostly_hot[side] == e->electorate.ranks;
        e->samples[side].outlier_hits =
            jb_outlier_hits(e->samples[side].median_hits, e->electorate.is_mostly_hot[side]);
    }
    return all.failures ? jb_agree(e->comm, status) : JB_OK;
}

/* Collective. Counts each nominee in all samples, and returns how many of them are hot. */
static size_t elect(const election *e, const uint64_t *nominees, size_t count,
                    jb_hot_key *elected) {
    jb_key_counts *counts = jb_new(count, sizeof *counts);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        for (size_t i = 0; i < count; i++) {
            counts[i].hits[side] = jb_sample_count(&e->samples[side], nominees[i]);
            counts[i].outlier_in += counts[i].hits[side] >= e->samples[side].outlier_hits;
        }
    }
    jb_comm_sums(e->comm, (uint64_t *)counts, count * sizeof *counts / sizeof(uint64_t));
    size_t hot = jb_elect(&e->electorate, nominees, counts, count, elected);
    free(counts);
    return hot;
}

static jb_hot_set set_of(const jb_hot_key *keys, size_t count, jb_side side, jb_arena *arena) {
    jb_hot_set hot = {.hottest_first = jb_take(arena, count, sizeof(uint64_t))};
    for (size_t i = 0; hot.hottest_first && i < count; i++) {
        if (keys[i].side == side) {
            hot.hottest_first[hot.count++] = keys[i].code;
            hot.share += keys[i].share;
        }
    }
    if (hot.count > 0)
        hot.codes = jb_code_set_of(arena, hot.hottest_first, hot.count);
    return hot;
}

/* Collective. The last rank that has sampled a key spells it, and the others leave zeros. */
static jb_status name_hottest(const election *e, const jb_hot_key *keys, size_t count) {
    size_t named = jb_min(count, JB_NAMED_HOT_KEYS);
    int64_t spellers[JB_NAMED_HOT_KEYS];
    for (size_t i = 0; i < named; i++)
        spellers[i] = jb_sample_count(&e->samples[keys[i].side], keys[i].code) ? e->comm->rank : -1;
    jb_comm_maxima(e->comm, spellers, named);

    char texts[JB_NAMED_HOT_KEYS][JB_KEY_TEXT_SIZE] = {{0}};
    jb_status status = JB_OK;
    for (size_t i = 0; status == JB_OK && i < named; i++)
        if (spellers[i] == e->comm->rank)
            status = jb_name_sampled_key(&e->samples[keys[i].side], keys[i].code, texts[i]);
    jb_comm_byte_maxima(e->comm, (uint8_t *)texts, sizeof texts);

    jb_hot_keys *report = &e->run->step->hot_keys;
    for (size_t i = 0; i < named; i++) {
        memcpy(report->hottest[i].text, texts[i], JB_KEY_TEXT_SIZE);
        report->hottest[i].side = keys[i].side;
        report->hottest[i].share = keys[i].share;
    }
    report->count = count;
    return status;
}

/* Collective. */
static jb_status hold_election(election *e, jb_arena *arena, jb_hot_set hot[JB_SIDES]) {
    bool due[JB_SIDES] = {true, true};
    JB_TRY(look(e, arena->status, false, due));
    if (due[JB_LEFT] || due[JB_RIGHT])
        JB_TRY(look(e, JB_OK, true, due));

    size_t count = 0;
    uint64_t *nominees = jb_nominate(e->comm, &e->electorate, e->samples, &count);
    jb_hot_key *elected = jb_new(count, sizeof *elected);
    count = count ? elect(e, nominees, count, elected) : 0;
    free(nominees);
    jb_status status = JB_OK;
    if (count > 0) {
        status = name_hottest(e, elected, count);
        for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
            hot[side] = set_of(elected, count, side, arena);
        status = jb_agree(e->comm, status == JB_OK ? arena->status : status);
    }
    free(elected);
    return status;
}

jb_status jb_find_hot_keys(jb_run *run, jb_arena *arena, jb_hot_set hot[JB_SIDES]) {
    const jb_comm *comm = run->session->comm;
    hot[JB_LEFT] = hot[JB_RIGHT] = (jb_hot_set){0};
    if (!run->session->tuning.handles_skew || comm->size == 1)
        return jb_agree(comm, arena->status);
    election e = {.run = run,
                  .comm = comm,
                  .arena = {.budget = arena->budget},
                  .electorate = {.ranks = (uint64_t)comm->size,
                                 .rows = {run->total_rows[JB_LEFT], run->total_rows[JB_RIGHT]}}};
    jb_status status = hold_election(&e, arena, hot);
    jb_arena_release(&e.arena);
    return status;
}

jb_row_bits jb_hot_rows(const jb_kernels *kernels, const jb_hot_set *hot, const uint64_t *codes,
                        size_t count) {
    jb_row_bits bits = {{0}};
    if (hot->count > 0)
        jb_mark_codes(kernels, &hot->codes, codes, count, bits.words);
    return bits;
}

jb_key_sketch jb_sketch_hot_keys(const jb_run *run, const jb_hot_set hot[JB_SIDES],
                                 jb_arena *arena) {
    unsigned bits = jb_bits_for(
        jb_max(SKETCH_BYTES_PER_KEY * (hot[JB_LEFT].count + hot[JB_RIGHT].count), SMALLEST_SKETCH));
    jb_key_sketch sketch = {jb_take_zeroed(arena, (size_t)1 << bits, 1), bits};
    for (jb_side side = JB_LEFT; sketch.bytes && side < JB_SIDES; side++) {
        for (size_t i = 0; i < hot[side].count; i++) {
            uint64_t word = hot[side].hottest_first[i];
            if (run->packing.key_words == 1)
                run->session->tuning.kernels->unmix(&word, NULL, 1, &word);
            *jb_sketch_byte(&sketch, word) = 1;
        }
    }
    return sketch;
}
