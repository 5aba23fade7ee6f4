/* Sorts entries by code.
 *
 * Codes are spread evenly, so one pass into more places than entries leaves nearly every entry in
 * order. A vector scan finds the few that are not, and they are inserted. That pass goes by slots
 * unless keys repeat too often for them, and otherwise by counting. An input larger than the cache
 * is first split by its top bits. A crowded bucket of the counting sort is split again on the bits
 * that differ in it, so that no input is quadratic. */
#pragma once

#include "kernel/variant/slot_sort.h"

enum { CROWDED = 24, DIGIT_BITS = 8 };

typedef struct {
    unsigned shift;
    uint64_t mask;
} digit;

static inline digit digit_below(unsigned shared_bits, unsigned bits) {
    return (digit){64 - shared_bits - bits, ((uint64_t)1 << bits) - 1};
}

static inline size_t digit_of(uint64_t code, digit place) {
    return in_register((code >> place.shift) & place.mask);
}

/* Turns counts into running totals, and returns the largest count. `buckets` is a multiple of 16.
 */
static uint32_t accumulate(uint32_t *counts, size_t buckets) {
#if defined(JB_USE_AVX512)
    __m512i zero = _mm512_setzero_si512(), carry = zero, most = zero;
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
    return _mm512_reduce_max_epu32(most);
#else
    uint32_t largest = 0;
    for (size_t i = 0; i < buckets; i++)
        largest = counts[i] > largest ? counts[i] : largest;
#if defined(JB_USE_AVX2)
    __m256i carry = _mm256_setzero_si256();
    for (size_t i = 0; i < buckets; i += 8) {
        __m256i sums = vec_load(counts + i);
        sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 4));
        sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 8));
        __m256i low_half = _mm256_permute2x128_si256(sums, sums, 0x08);
        sums = _mm256_add_epi32(sums, _mm256_shuffle_epi32(low_half, 0xff));
        vec_store(counts + i, _mm256_add_epi32(sums, carry));
        carry = _mm256_add_epi32(carry, _mm256_permutevar8x32_epi32(sums, _mm256_set1_epi32(7)));
    }
#else
    for (size_t i = 0, total = 0; i < buckets; i++)
        counts[i] = (uint32_t)(total += counts[i]);
#endif
    return largest;
#endif
}

SPECIALISED void count_group(const jb_entry *in, size_t size, digit place, uint32_t *counts) {
    size_t digits[GROUP];
    for (size_t i = 0; i < size; i++)
        digits[i] = digit_of(in[i].code, place);
    for (size_t i = 0; i < size; i++)
        counts[digits[i]]++;
}

SPECIALISED void move_group(const jb_entry *in, size_t size, digit place, uint32_t *ends,
                            jb_entry *out, bool out_is_far) {
    size_t places[GROUP];
    for (size_t i = 0; i < size; i++)
        places[i] = digit_of(in[i].code, place);
    for (size_t i = size; i-- > 0;)
        places[i] = --ends[places[i]];
    /* Stores would fetch their lines one after another. */
    for (size_t i = 0; i < size; i++)
        __builtin_prefetch(&out[places[i]], 1);
    for (size_t i = 0; i < size; i++) {
        memcpy(&out[places[i]], &in[i], sizeof *out);
        if (out_is_far)
            prefetch_to_l2(beyond(&out[places[i]], -128));
    }
}

SPECIALISED void count_digits(const jb_unsorted *in, digit place, uint32_t *counts) {
    memset(counts, 0, (place.mask + 1) * sizeof *counts);
    for (size_t k = 0; k < in->count; k++) {
        jb_stretch stretch = in->stretches[k];
        size_t i = 0;
        for (; i + GROUP <= stretch.count; i += GROUP) {
            prefetch_unsorted(in, k, i, GROUP);
            count_group(stretch.entries + i, GROUP, place, counts);
        }
        count_group(stretch.entries + i, stretch.count % GROUP, place, counts);
    }
}

SPECIALISED void move_by_digits(const jb_unsorted *in, digit place, uint32_t *ends, jb_entry *out,
                                bool out_is_far) {
    for (size_t k = in->count; k-- > 0;) {
        jb_stretch stretch = in->stretches[k];
        size_t i = stretch.count - stretch.count % GROUP;
        move_group(stretch.entries + i, stretch.count % GROUP, place, ends, out, out_is_far);
        for (; i > 0; i -= GROUP)
            move_group(stretch.entries + i - GROUP, GROUP, place, ends, out, out_is_far);
    }
}

/* Moves entries to `out` by one digit, stably. `starts` gets where each bucket starts, and the last
 * one's end. Returns the size of the largest bucket. */
SPECIALISED uint32_t distribute(const jb_unsorted *in, digit place, uint32_t *starts, jb_entry *out,
                                bool out_is_far) {
    size_t buckets = place.mask + 1;
    count_digits(in, place, starts);
    uint32_t largest = accumulate(starts, buckets);
    starts[buckets] = starts[buckets - 1];
    move_by_digits(in, place, starts, out, out_is_far);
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
    jb_unsorted copy = {&(jb_stretch){scratch, count}, 1, scratch};
    distribute(&copy, digit_below(shared_bits, DIGIT_BITS), starts, crowd, false);
    for (size_t bucket = 0; bucket < 1 << DIGIT_BITS; bucket++)
        if (starts[bucket + 1] - starts[bucket] > CROWDED)
            split_crowd(crowd + starts[bucket], starts[bucket + 1] - starts[bucket], scratch);
}

/* Moves entry `i` down to its place, and likewise those after it that this leaves out of order.
 * Returns whether any of them met its own code. */
static inline bool insert(jb_entry *entries, size_t i, size_t count) {
    bool repeats = false;
    for (; i < count && entries[i].code < entries[i - 1].code; i++) {
        jb_entry entry = entries[i];
        size_t at = i;
#pragma GCC unroll 1
        do
            entries[at] = entries[at - 1];
        while (--at > 0 && entries[at - 1].code > entry.code);
        entries[at] = entry;
        repeats |= at > 0 && entries[at - 1].code == entry.code;
    }
    return repeats || (i < count && entries[i].code == entries[i - 1].code);
}

/* A bit for each of 64 entries: whether its code is below the one before it, or else not above. */
SPECIALISED uint64_t compare_neighbours(const jb_entry *entries, bool below) {
    uint64_t bits = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < 64; i += VEC_WORDS) {
        vec codes = vec_codes(entries + i), before = vec_codes(entries + i - 1);
        bits |= (below ? vec_below(codes, before) : vec_below(before, codes)) << i;
    }
    return below ? bits : ~bits;
}

/* Returns whether all codes differ. Equal neighbours are visited only until one pair is found. */
static bool finish_by_insertion(jb_entry *entries, size_t count) {
    bool repeats = false;
    size_t start = 1;
    for (; start + 64 <= count; start += 64) {
        uint64_t bits = repeats ? compare_neighbours(entries + start, true)
                                : compare_neighbours(entries + start, false);
#pragma GCC unroll 1
        for (; bits; bits &= bits - 1)
            repeats |= insert(entries, start + (size_t)__builtin_ctzll(bits), count);
    }
    for (; start < count; start++)
        repeats |= insert(entries, start, count);
    return !repeats;
}

static void sort_by_counting(const jb_unsorted *in, digit place, uint32_t *starts, jb_entry *out) {
    if (distribute(in, place, starts, out, false) > CROWDED)
        for (size_t bucket = 0; bucket <= place.mask; bucket++)
            if (starts[bucket + 1] - starts[bucket] > CROWDED)
                split_crowd(out + starts[bucket], starts[bucket + 1] - starts[bucket], in->scratch);
}

/* Sorts a piece that fits the cache. Returns whether it went by slots. */
static bool sort_piece(const jb_unsorted *in, size_t count, unsigned shared_bits, jb_index *index,
                       jb_entry *out) {
    slot_table table = {index->directory, (uint32_t)jb_directory_buckets(count), shared_bits};
    bool by_slots =
        !index->was_crowded && count <= JB_MOST_SLOTTED_ROWS && sort_by_slots(in, table, out);
    if (!by_slots)
        sort_by_counting(in, digit_below(shared_bits, jb_counting_bits(count)), index->counters,
                         out);
    bool unique = finish_by_insertion(out, count);
    index->was_crowded = !by_slots && !unique;
    index->unique &= unique;
    return by_slots;
}

static void count_pieces(jb_stretch unsorted, unsigned bits, uint32_t *counts) {
    count_digits(&(jb_unsorted){&unsorted, 1, NULL}, digit_below(0, bits), counts);
}

static void move_to_pieces(jb_stretch unsorted, unsigned bits, uint32_t *ends, jb_entry *entries) {
    move_by_digits(&(jb_unsorted){&unsorted, 1, NULL}, digit_below(0, bits), ends, entries, true);
}

static void sort_pieces(const uint32_t *starts, size_t pieces, unsigned bits, jb_entry *scratch,
                        jb_index *index) {
    for (size_t piece = 0; piece < pieces; piece++) {
        jb_entry *entries = index->entries + starts[piece];
        size_t size = starts[piece + 1] - starts[piece];
        memcpy(scratch, entries, size * sizeof *entries);
        jb_unsorted copy = {&(jb_stretch){scratch, size}, 1, scratch};
        sort_piece(&copy, size, index->shared_bits + bits, index, entries);
    }
}

static void sort(const jb_unsorted *in, jb_index *index) {
    size_t count = index->count, pieces = 2 * count / index->cache_entries;
    jb_entry *entries = index->entries;
    index->unique = true;
    index->has_slots = false;
    if (pieces < 8) {
        index->has_slots = sort_piece(in, count, index->shared_bits, index, entries);
    } else {
        unsigned bits = jb_piece_bits(pieces);
        uint32_t starts[JB_MOST_PIECES + 1];
        distribute(in, digit_below(index->shared_bits, bits), starts, entries, true);
        sort_pieces(starts, (size_t)1 << bits, bits, in->scratch, index);
    }
    jb_place_sentinels(index);
}
