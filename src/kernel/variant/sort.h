/* Sorts entries by code, which also builds the hash table.
 *
 * Codes are spread evenly, so one counting sort into more buckets than entries leaves nearly every
 * entry in place, and an insertion pass finishes. The counts end up as the directory. An input
 * larger than the cache is first split by its top bits. A crowded bucket, which repeated keys make,
 * is split again on the bits that differ in it, so that no input is quadratic. */
#pragma once

#include "kernel/variant/simd.h"

enum { CROWDED = 24, FEWEST_BITS = 4, MOST_PIECE_BITS = 10, DIGIT_BITS = 8 };

typedef struct {
    unsigned shift;
    uint64_t mask;
} digit;

static inline digit digit_below(unsigned shared_bits, unsigned bits) {
    return (digit){64 - shared_bits - bits, ((uint64_t)1 << bits) - 1};
}

static inline size_t digit_of(uint64_t code, digit place) {
    return (code >> place.shift) & place.mask;
}

/* Turns counts into running totals, from `total`, and returns the largest count. There are at
 * least 2^FEWEST_BITS buckets. */
static uint32_t accumulate(uint32_t *counts, size_t buckets, uint32_t total) {
    uint32_t largest = 0;
#if defined(JB_USE_AVX512)
    __m512i carry = _mm512_set1_epi32((int)total), zero = _mm512_setzero_si512(), most = zero;
    for (size_t i = 0; i < buckets; i += 16) {
        __m512i sums = vec_load(counts + i);
        most = _mm512_max_epu32(most, sums);
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 15));
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 14));
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 12));
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 8));
        vec_store(counts + i, _mm512_add_epi32(sums, carry));
        carry = _mm512_add_epi32(carry, _mm512_permutexvar_epi32(_mm512_set1_epi32(15), sums));
    }
    largest = _mm512_reduce_max_epu32(most);
#else
    for (size_t i = 0; i < buckets; i++) {
        largest = counts[i] > largest ? counts[i] : largest;
        total += counts[i];
        counts[i] = total;
    }
#endif
    return largest;
}

/* Moves entries to `out[base...]` by one digit, stably. `starts` gets where each bucket starts,
 * and the last one's end. Returns the size of the largest bucket. */
SPECIALISED uint32_t distribute(const jb_entry *restrict in, size_t count, digit place,
                                uint32_t *restrict starts, uint32_t base, jb_entry *restrict out,
                                bool out_is_far) {
    size_t buckets = place.mask + 1;
    memset(starts, 0, buckets * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[digit_of(in[i].code, place)]++;
    uint32_t largest = accumulate(starts, buckets, base);
    starts[buckets] = base + (uint32_t)count;
    for (size_t i = count; i-- > 0;) {
        jb_entry *to = &out[--starts[digit_of(in[i].code, place)]];
        *to = in[i];
        if (out_is_far)
            __builtin_prefetch((const void *)((uintptr_t)to - 64), 1);
    }
    return largest;
}

/* Leaves only buckets that are small or of one code. Each level settles 8 more bits. */
static void split_crowd(jb_entry *crowd, size_t count, jb_entry *scratch) {
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= crowd[i].code ^ crowd[0].code;
    if (!differing)
        return;
    unsigned shared_bits = (unsigned)jb_min((uint64_t)__builtin_clzll(differing), 64 - DIGIT_BITS);
    uint32_t starts[(1 << DIGIT_BITS) + 1];
    memcpy(scratch, crowd, count * sizeof *crowd);
    distribute(scratch, count, digit_below(shared_bits, DIGIT_BITS), starts, 0, crowd, false);
    for (size_t bucket = 0; bucket < 1 << DIGIT_BITS; bucket++)
        if (starts[bucket + 1] - starts[bucket] > CROWDED)
            split_crowd(crowd + starts[bucket], starts[bucket + 1] - starts[bucket], scratch);
}

/* Returns whether all codes differ. */
static bool insertion_sort(jb_entry *entries, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (entries[i].code >= entries[i - 1].code)
            continue;
        jb_entry entry = entries[i];
        size_t j = i;
        for (; j > 0 && entries[j - 1].code > entry.code; j--)
            entries[j] = entries[j - 1];
        entries[j] = entry;
    }
    size_t repeats = 0;
    for (size_t i = 1; i < count; i++)
        repeats += entries[i].code == entries[i - 1].code;
    return repeats == 0;
}

/* Sorts a piece that fits the cache into `out[base...]`. Returns whether all codes differ. */
static bool sort_piece(jb_entry *in, size_t count, digit place, uint32_t *starts, uint32_t base,
                       jb_entry *out) {
    if (distribute(in, count, place, starts, base, out, false) > CROWDED)
        for (size_t bucket = 0; bucket <= place.mask; bucket++)
            if (starts[bucket + 1] - starts[bucket] > CROWDED)
                split_crowd(out + starts[bucket], starts[bucket + 1] - starts[bucket], in);
    return insertion_sort(out + base, count);
}

static void sort(jb_entry *unsorted, size_t cache_entries, jb_index *index) {
    size_t count = index->count;
    jb_entry *entries = index->entries;
    if (count <= 4 * cache_entries || index->bits < MOST_PIECE_BITS + FEWEST_BITS) {
        index->unique = sort_piece(unsorted, count, digit_below(index->shared_bits, index->bits),
                                   index->directory, 0, entries);
    } else {
        unsigned piece_bits =
            (unsigned)jb_clamp(jb_bits_for(count / cache_entries), FEWEST_BITS, MOST_PIECE_BITS);
        unsigned inner_bits = index->bits - piece_bits;
        uint32_t starts[(1 << MOST_PIECE_BITS) + 1];
        distribute(unsorted, count, digit_below(index->shared_bits, piece_bits), starts, 0, entries,
                   true);
        index->unique = true;
        for (size_t piece = 0; piece < (size_t)1 << piece_bits; piece++) {
            size_t size = starts[piece + 1] - starts[piece];
            memcpy(unsorted, entries + starts[piece], size * sizeof *entries);
            index->unique &=
                sort_piece(unsorted, size, digit_below(index->shared_bits + piece_bits, inner_bits),
                           index->directory + (piece << inner_bits), starts[piece], entries);
        }
    }
    /* A probe may look a few entries past the end. It has passed this code already by then. */
    for (size_t i = 0; count > 0 && i < JB_SENTINEL_ENTRIES; i++)
        entries[count + i] = entries[count - 1];
}
