/* Looks a batch of codes up through an index's directory.
 *
 * A lookup is cut into stages without branches. Some only go to the table, and those between them
 * vectorise. Each works on other rows, a little behind the stage before, so the core computes while
 * many cache misses are in flight. Gather instructions would gain little, and microcode has made
 * them slower than plain loads on many CPUs. */
#pragma once

#include "kernel/variant/directory.h"
#include "kernel/variant/entries.h"

enum { FETCH_AHEAD = 32, STAGE_ROWS = 16 };

/* out[i] = table[places[i]], for items of `words` words; `count` is a multiple of 64. A table that
 * is far from the core is prefetched, which would only slow one in the L2 cache. */
SPECIALISED void fetch_items(size_t words, const uint64_t *table, bool is_far,
                             const uint32_t *places, size_t count, const void *upcoming,
                             uint64_t *restrict out) {
    for (size_t i = 0; is_far && i < FETCH_AHEAD; i++)
        __builtin_prefetch(table + words * places[i]);
    for (size_t start = 0; start < count; start += LINE_WORDS) {
        if (upcoming)
            prefetch_to_l2(beyond(upcoming, 8 * (ptrdiff_t)start));
        if (is_far && start + FETCH_AHEAD < count)
            for (size_t i = 0; i < LINE_WORDS; i++)
                __builtin_prefetch(table + words * places[start + FETCH_AHEAD + i]);
        for (size_t i = 0; i < LINE_WORDS; i++)
            memcpy(out + words * (start + i), table + words * places[start + i],
                   words * sizeof *out);
    }
}

/* Written out, since few instruction sets can count bits in vectors. */
static inline uint32_t count_ones_in_half(uint32_t x) {
    x -= x >> 1 & 0x55555555;
    x = (x & 0x33333333) + (x >> 2 & 0x33333333);
    x = (x + (x >> 4)) & 0x0f0f0f0f;
    x += x >> 8;
    return (x + (x >> 16)) & 0x3f;
}

/* What passes from stage to stage, by row. */
typedef struct {
    _Alignas(64) uint32_t buckets[JB_BATCH_ROWS], bits[JB_BATCH_ROWS];
    uint32_t offsets[JB_BATCH_ROWS]; /* of entries, in words: an address cannot scale by 16 */
    uint64_t words[JB_BATCH_ROWS];
    uint64_t behind[JB_BATCH_ROWS / 64];
} stages;

SPECIALISED void find_slots(const jb_index *table, const uint64_t *codes,
                            uint32_t *restrict buckets, uint32_t *restrict bits) {
    _Alignas(64) uint64_t places[STAGE_ROWS];
    for (size_t i = 0; i < STAGE_ROWS; i += VEC_WORDS)
        vec_store(places + i, vec_spread(vec_load(codes + i), table->shared_bits, table->buckets));
#pragma GCC unroll 1
    for (size_t i = 0; i < STAGE_ROWS; i++) {
        buckets[i] = (uint32_t)(places[i] >> 32);
        bits[i] = (uint32_t)1 << own_slot(places[i]);
    }
}

/* Gives a code's position or, where a smaller one has taken its slot, one a little before it; or
 * `last`, if its slot is free. */
SPECIALISED void guess_positions(const uint64_t *words, const uint32_t *bits, uint32_t last,
                                 uint32_t *restrict positions, uint32_t *restrict offsets) {
#pragma GCC unroll 1
    for (size_t i = 0; i < STAGE_ROWS; i++) {
        uint32_t taken = (uint32_t)words[i], first = (uint32_t)(words[i] >> 32);
        uint32_t guess = first + count_ones_in_half(taken & (bits[i] - 1));
        positions[i] = taken & bits[i] ? guess : last;
        offsets[i] = JB_ENTRY_WORDS * positions[i];
    }
}

SPECIALISED void compare_guesses(const uint64_t *codes, size_t row, jb_found *restrict found,
                                 uint64_t *restrict behind) {
    uint64_t equal = 0, below = 0;
    for (size_t i = 0; i < STAGE_ROWS; i += VEC_WORDS) {
        vec theirs = vec_codes(found->entries + row + i), ours = vec_load(codes + row + i);
        equal |= vec_equal(theirs, ours) << i;
        below |= vec_below(theirs, ours) << i;
    }
    memcpy((char *)found->matched + row / 8, &equal, STAGE_ROWS / 8);
    memcpy((char *)behind + row / 8, &below, STAGE_ROWS / 8);
}

static void fetch_guesses(const jb_index *index, const uint64_t *codes, size_t count,
                          const jb_lookup *lookup, stages *restrict s, jb_found *restrict found) {
    enum { LAG = 2 * STAGE_ROWS, DEPTH = 2 * STAGE_ROWS + 4 * LAG };
    const jb_index table = *index;
    const uint64_t *entries = &table.entries->code;
    bool directory_is_far = table.count / 4 > table.cache_entries;
    for (size_t front = 0; front < count + DEPTH; front += STAGE_ROWS) {
        size_t row = front; /* wraps round for the stages that have not started */
        if (row < count) {
            for (size_t k = 0; k < JB_COUNT_OF(lookup->upcoming); k++)
                for (size_t i = 0; lookup->upcoming[k] && i < STAGE_ROWS; i += LINE_WORDS)
                    prefetch_to_l2(beyond(lookup->upcoming[k], 8 * (ptrdiff_t)(row + i)));
            find_slots(&table, codes + row, s->buckets + row, s->bits + row);
        }
        if ((row -= STAGE_ROWS) < count && directory_is_far)
            for (size_t i = 0; i < STAGE_ROWS; i++)
                __builtin_prefetch(&table.directory[s->buckets[row + i]]);
        if ((row -= LAG) < count)
            for (size_t i = 0; i < STAGE_ROWS; i++)
                s->words[row + i] = in_register(table.directory[s->buckets[row + i]]);
        if ((row -= LAG) < count)
            guess_positions(s->words + row, s->bits + row, table.count - 1, found->positions + row,
                            s->offsets + row);
        if ((row -= STAGE_ROWS) < count)
            for (size_t i = 0; i < STAGE_ROWS; i++)
                __builtin_prefetch(entries + s->offsets[row + i]);
        if ((row -= LAG) < count)
            for (size_t i = 0; i < STAGE_ROWS; i++)
                memcpy(&found->entries[row + i], entries + s->offsets[row + i], sizeof(jb_entry));
        if ((row -= LAG) < count)
            compare_guesses(codes, row, found, s->behind);
    }
}

/* The first position after `at` whose code is not below `code`, in time logarithmic in the way. */
static size_t search_onward(const jb_index *index, size_t at, uint64_t code) {
    size_t step = 1;
    for (; at + step < index->count && index->entries[at + step].code < code; step *= 2)
        at += step;
    return jb_lower_bound(index->entries, at + 1, jb_min(at + step, index->count), code);
}

/* The sentinels' code is a legal one too, so the position is checked. */
static inline void move_to(const jb_index *index, size_t at, size_t row, uint64_t code,
                           jb_found *restrict found) {
    found->positions[row] = (uint32_t)at;
    found->entries[row] = index->entries[at];
    bool matches = (index->entries[at].code == code) & (at < index->count);
    found->matched[row / 64] |= (uint64_t)matches << row % 64;
}

static void correct_guesses(const jb_index *index, const uint64_t *codes, size_t count,
                            const uint64_t *behind, jb_found *restrict found) {
    const jb_entry *entries = index->entries;
    uint32_t rows[JB_PICKS_SIZE];
    size_t pending = list_bits(behind, count, true, rows), far_behind = 0;
    for (size_t k = 0; k < pending; k++)
        __builtin_prefetch(&entries[found->positions[rows[k]] + 1]);
    for (size_t k = 0; k < pending; k++) {
        size_t i = rows[k], at = found->positions[i] + 1;
        at += entries[at].code < codes[i];
        move_to(index, at, i, codes[i], found);
        rows[far_behind] = (uint32_t)i;
        far_behind += entries[at].code < codes[i];
    }
    for (size_t k = 0; k < far_behind; k++) {
        size_t i = rows[k];
        move_to(index, search_onward(index, found->positions[i], codes[i]), i, codes[i], found);
    }
}

/* Keys that fill a range are their own positions, and only their values need be read. */
static void find_directly(const jb_index *index, const uint64_t *codes, size_t count,
                          const void *upcoming, jb_found *restrict found) {
    _Alignas(64) uint64_t values[JB_BATCH_ROWS], own_codes[JB_BATCH_ROWS];
    unsigned shift = index->direct_shift;
    uint64_t last = index->count - 1;
    for (size_t i = 0; i < count; i++) {
        uint64_t position = jb_min(codes[i] >> shift, last);
        found->positions[i] = (uint32_t)position;
        own_codes[i] = position << shift;
    }
    fetch_items(1, index->values, index->count / 2 > index->cache_entries, found->positions, count,
                upcoming, values);
    pack((const uint64_t *[]){own_codes, values}, JB_ENTRY_WORDS, count, &found->entries->code);
    mark_entries(codes, count, found);
}

static void probe(const jb_index *index, const jb_lookup *lookup, jb_found *found) {
    _Alignas(64) uint64_t buffer[JB_BATCH_ROWS];
    const uint64_t *codes = padded_codes(lookup, buffer);
    size_t rows = index->count ? lookup->count : 0, count = jb_round_up(rows, 64);
    if (count > 0 && index->direct_shift) {
        find_directly(index, codes, count, lookup->upcoming[0], found);
    } else if (count > 0) {
        stages between;
        fetch_guesses(index, codes, count, lookup, &between, found);
        correct_guesses(index, codes, count, between.behind, found);
    }
    unmark_from(rows, found);
}
