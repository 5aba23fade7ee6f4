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

/* Backwards, so that the last write to a bucket has its first entry and all of its slots. */
static void build_directory(jb_index *index) {
    const jb_entry *entries = index->entries;
    uint64_t *restrict directory = index->directory, taken = 0, previous = UINT64_MAX;
    unsigned shared_bits = index->shared_bits;
    uint32_t buckets = index->buckets;
    memset(directory, 0, buckets * sizeof *directory);
    for (size_t i = index->count; i-- > 0;) {
        uint64_t slot = slot_of(entries[i].code, shared_bits, buckets), bucket = slot >> SLOT_BITS;
        taken = (taken & -(uint64_t)(bucket == previous)) | (uint32_t)1 << (slot & 31);
        directory[bucket] = i << 32 | taken;
        previous = bucket;
    }
}

/* out[i] = table[places[i]], for items of `words` words. */
SPECIALISED void fetch_items(size_t words, const uint64_t *table, bool is_far,
                             const uint32_t *places, size_t count, uint64_t *restrict out) {
    size_t i = 0;
    if (is_far) {
        for (size_t ahead = 0; ahead < FETCH_AHEAD; ahead++)
            __builtin_prefetch(table + words * places[ahead]);
        for (; i + FETCH_AHEAD < count; i++) {
            __builtin_prefetch(table + words * places[i + FETCH_AHEAD]);
            memcpy(out + words * i, table + words * places[i], words * sizeof *out);
        }
    }
    for (; i < count; i++)
        memcpy(out + words * i, table + words * places[i], words * sizeof *out);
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
 * the code's position or one a little before it; or the first sentinel's, if its slot is free. */
static void guess_positions(const jb_index *index, const uint64_t *codes, size_t count,
                            uint32_t *restrict positions) {
    _Alignas(64) uint32_t bits[JB_BATCH_ROWS];
    _Alignas(64) uint64_t buckets[JB_BATCH_ROWS];
    const jb_index table = *index;
    for (size_t i = 0; i < count; i++) {
        uint64_t slot = slot_of(codes[i], table.shared_bits, table.buckets);
        positions[i] = (uint32_t)(slot >> SLOT_BITS);
        bits[i] = (uint32_t)1 << ((uint32_t)slot & 31);
    }
    fetch_items(1, table.directory, table.count / 8 > table.cache_entries, positions, count,
                buckets);
    for (size_t i = 0; i < count; i++) {
        uint32_t taken = (uint32_t)buckets[i], first = (uint32_t)(buckets[i] >> 32);
        uint32_t guess = first + count_ones(taken & (bits[i] - 1));
        positions[i] = taken & bits[i] ? guess : table.count;
    }
}

/* The first position after `at` whose code is not below `code`, in time logarithmic in the way. */
static size_t search_onward(const jb_index *index, size_t at, uint64_t code) {
    size_t step = 1;
    for (; at + step < index->count && index->entries[at + step].code < code; step *= 2)
        at += step;
    return jb_lower_bound(index->entries, at + 1, jb_min(at + step, index->count), code);
}

static void correct_guesses(const jb_index *index, const uint64_t *codes, size_t count,
                            jb_found *restrict found) {
    const jb_entry *entries = index->entries;
    uint64_t behind[JB_BATCH_ROWS / 64];
    uint32_t rows[JB_PICKS_SIZE];
    mark_entries(found->entries, codes, count, true, behind);
    size_t pending = list_bits(behind, count, true, rows), far_behind = 0;
    for (size_t k = 0; k < pending; k++) {
        size_t i = rows[k], at = found->positions[i] + 1;
        at += entries[at].code < codes[i];
        found->positions[i] = (uint32_t)at;
        found->entries[i] = entries[at];
        rows[far_behind] = (uint32_t)i;
        far_behind += entries[at].code < codes[i];
    }
    for (size_t k = 0; k < far_behind; k++) {
        size_t i = rows[k], at = search_onward(index, found->positions[i], codes[i]);
        found->positions[i] = (uint32_t)at;
        found->entries[i] = entries[at];
    }
}

/* Keys that fill a range are their own positions, and only their values need be read. */
static void find_directly(const jb_index *index, const uint64_t *codes, size_t count,
                          jb_found *restrict found) {
    _Alignas(64) uint64_t values[JB_BATCH_ROWS], own_codes[JB_BATCH_ROWS];
    unsigned shift = index->direct_shift;
    uint64_t last = index->count - 1;
    for (size_t i = 0; i < count; i++) {
        uint64_t position = jb_min(codes[i] >> shift, last);
        found->positions[i] = (uint32_t)position;
        own_codes[i] = position << shift;
    }
    fetch_items(1, index->values, index->count / 2 > index->cache_entries, found->positions, count,
                values);
    pack((const uint64_t *[]){own_codes, values}, JB_ENTRY_WORDS, count, &found->entries->code);
}

static void probe(const jb_index *index, const uint64_t *codes, size_t stride, size_t count,
                  jb_found *found) {
    _Alignas(64) uint64_t buffer[JB_BATCH_ROWS];
    size_t padded = jb_round_up(count, 64);
    codes = padded_codes(codes, stride, count, buffer);
    if (count > 0 && index->direct_shift) {
        find_directly(index, codes, padded, found);
    } else if (count > 0) {
        guess_positions(index, codes, padded, found->positions);
        fetch_items(JB_ENTRY_WORDS, &index->entries->code, index->count > index->cache_entries,
                    found->positions, padded, &found->entries->code);
        correct_guesses(index, codes, padded, found);
    }
    mark_found(index, codes, count, found);
}
