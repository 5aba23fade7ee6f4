/* Builds the hash table's directory, and looks a batch of codes up through it.
 *
 * A lookup is cut into passes. Those that go to the table do nothing else, so that many cache
 * misses are in flight at once, and those between them have no branches and vectorise. Gather
 * instructions are avoided: microcode has made them slower than plain loads on many CPUs. */
#pragma once

#include "kernel/variant/entries.h"

enum { SLOT_BITS = 5, FETCH_AHEAD = 32 };

/* Rises with the code. The low SLOT_BITS are the slot, and the others the bucket. */
static inline uint64_t slot_of(uint64_t code, unsigned shared_bits, uint32_t buckets) {
    return (code << shared_bits >> 32) * buckets >> (32 - SLOT_BITS);
}

typedef struct {
    uint64_t bucket, taken;
} open_bucket;

SPECIALISED void enter_group(const jb_index *index, size_t first, size_t size, open_bucket *open) {
    uint64_t slots[GROUP];
    for (size_t i = 0; i < size; i++)
        slots[i] = in_register(
            slot_of(index->entries[first + i].code, index->shared_bits, index->buckets));
    for (size_t i = size; i-- > 0;) {
        uint64_t bucket = slots[i] >> SLOT_BITS, is_same = -(uint64_t)(bucket == open->bucket);
        *open = (open_bucket){bucket, (open->taken & is_same) | (uint32_t)1 << (slots[i] & 31)};
        index->directory[bucket] = (first + i) << 32 | open->taken;
    }
}

/* Backwards, so that the last write to a bucket has its first entry and all of its slots. */
static void build_directory(jb_index *index) {
    const jb_index table = *index;
    open_bucket open = {UINT64_MAX, 0};
    size_t grouped = table.count - table.count % GROUP;
    memset(table.directory, 0, table.buckets * sizeof *table.directory);
    enter_group(&table, grouped, table.count - grouped, &open);
    for (size_t i = grouped; i > 0; i -= GROUP)
        enter_group(&table, i - GROUP, GROUP, &open);
}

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
static inline uint32_t count_ones(uint32_t x) {
    x -= x >> 1 & 0x55555555;
    x = (x & 0x33333333) + (x >> 2 & 0x33333333);
    x = (x + (x >> 4)) & 0x0f0f0f0f;
    x += x >> 8;
    return (x + (x >> 16)) & 0x3f;
}

/* Each slot taken before a code's own holds at least one entry, and mostly just one. So this gives
 * the code's position or one a little before it; or the last entry's, if its slot is free. */
static void guess_positions(const jb_index *index, const uint64_t *codes, size_t count,
                            const void *upcoming, uint32_t *restrict positions) {
    _Alignas(64) uint32_t bits[JB_BATCH_ROWS];
    _Alignas(64) uint64_t buckets[JB_BATCH_ROWS];
    const jb_index table = *index;
    for (size_t i = 0; i < count; i += VEC_WORDS) {
        vec top = vec_shift_right(vec_shift_left(vec_load(codes + i), table.shared_bits), 32);
        vec_store(buckets + i, vec_multiply_halves(top, vec_splat(table.buckets)));
    }
    for (size_t i = 0; i < count; i++) {
        positions[i] = (uint32_t)(buckets[i] >> 32);
        bits[i] = (uint32_t)1 << ((uint32_t)buckets[i] >> (32 - SLOT_BITS));
    }
    fetch_items(1, table.directory, table.count / 8 > table.cache_entries, positions, count,
                upcoming, buckets);
    for (size_t i = 0; i < count; i++) {
        uint32_t taken = (uint32_t)buckets[i], first = (uint32_t)(buckets[i] >> 32);
        uint32_t guess = first + count_ones(taken & (bits[i] - 1));
        positions[i] = taken & bits[i] ? guess : table.count - 1;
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
                            jb_found *restrict found) {
    const jb_entry *entries = index->entries;
    uint64_t behind[JB_BATCH_ROWS / 64];
    uint32_t rows[JB_PICKS_SIZE];
    mark_entries(codes, count, found, behind);
    size_t pending = list_bits(behind, count, true, rows), far_behind = 0;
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
    mark_entries(codes, count, found, NULL);
}

static void probe(const jb_index *index, const jb_lookup *lookup, jb_found *found) {
    _Alignas(64) uint64_t buffer[JB_BATCH_ROWS];
    const uint64_t *codes = padded_codes(lookup, buffer);
    size_t rows = index->count ? lookup->count : 0, count = jb_round_up(rows, 64);
    if (count > 0 && index->direct_shift) {
        find_directly(index, codes, count, lookup->upcoming[0], found);
    } else if (count > 0) {
        guess_positions(index, codes, count, lookup->upcoming[0], found->positions);
        fetch_items(JB_ENTRY_WORDS, &index->entries->code, index->count > index->cache_entries,
                    found->positions, count, lookup->upcoming[1], &found->entries->code);
        correct_guesses(index, codes, count, found);
    }
    unmark_from(rows, found);
}
