/* Fills and tests a Bloom filter. Words and bits are worked out first, in vectors, so that the loop
 * which goes to the filter does little else, and keeps many cache misses in flight. */
#pragma once

#include "kernel/variant/entries.h"

typedef struct {
    _Alignas(64) uint64_t words[JB_BATCH_ROWS], bits[JB_BATCH_ROWS];
} bloom_places;

/* As jb_bloom_word and jb_bloom_bits, for a line of rows. */
SPECIALISED void place_in_bloom(vec word_count, const uint64_t *codes, bool is_unmixed,
                                size_t first, bloom_places *at) {
    for (size_t i = first; i < first + LINE_WORDS; i += VEC_WORDS) {
        vec code =
            is_unmixed ? vec_two_rounds(vec_load(codes + i), multipliers) : vec_load(codes + i);
        vec bits = vec_one_at(code);
        for (unsigned k = 1; k < JB_BLOOM_BITS; k++)
            bits |= vec_one_at(vec_shift_right(code, 6 * k));
        vec_store(at->bits + i, bits);
        vec_store(at->words + i,
                  vec_shift_right(vec_multiply_halves(vec_shift_right(code, 32), word_count), 32));
    }
}

/* With its codes side by side, up to a multiple of 64 rows. */
static jb_lookup padded(jb_lookup lookup, uint64_t *room) {
    if (lookup.stride > 1 || lookup.count % 64) {
        copy_codes(&lookup, room);
        lookup.codes = room;
        lookup.is_unmixed = false;
    }
    lookup.count = jb_round_up(lookup.count, 64);
    return lookup;
}

static void add_to_bloom(const jb_key_filter *filter, const jb_lookup *lookup) {
    uint64_t *words = filter->words;
    bloom_places at;
    const jb_lookup own = padded(*lookup, at.bits);
    for (size_t line = 0; line < own.count; line += LINE_WORDS)
        place_in_bloom(vec_splat(filter->word_count), own.codes, false, line, &at);
    for (size_t line = 0; line < own.count; line += LINE_WORDS) {
        prefetch_ahead_of(&own, line, LINE_WORDS);
        for (size_t i = line; i < line + LINE_WORDS; i++)
            words[at.words[i]] |= at.bits[i];
    }
}

enum { BLOOM_LAG = 48 };

/* Replaces the places of the rows' words with the words. */
SPECIALISED void fetch_from_bloom(bool is_unmixed, jb_key_filter filter, jb_lookup lookup,
                                  bloom_places *at) {
    for (size_t front = 0; front < lookup.count + 2 * LINE_WORDS + BLOOM_LAG; front += LINE_WORDS) {
        size_t row = front; /* wraps round for the stages that have not started */
        if (row < lookup.count) {
            prefetch_ahead_of(&lookup, row, LINE_WORDS);
            place_in_bloom(vec_splat(filter.word_count), lookup.codes, is_unmixed, row, at);
        }
        if ((row -= 2 * LINE_WORDS) < lookup.count)
            for (size_t i = 0; i < LINE_WORDS; i++)
                __builtin_prefetch(filter.words + at->words[row + i]);
        if ((row -= BLOOM_LAG) < lookup.count)
            for (size_t i = 0; i < LINE_WORDS; i++)
                at->words[row + i] = in_register(filter.words[at->words[row + i]]);
    }
}

static void mark_in_bloom(const jb_key_filter *filter, const jb_lookup *lookup, uint64_t *bitmap) {
    bloom_places at;
    const jb_lookup own = padded(*lookup, at.bits);
    if (own.is_unmixed)
        fetch_from_bloom(true, *filter, own, &at);
    else
        fetch_from_bloom(false, *filter, own, &at);
    for (size_t start = 0; start < own.count; start += 64) {
        uint64_t rows = 0;
        for (size_t i = 0; i < 64; i += VEC_WORDS) {
            vec bits = vec_load(at.bits + start + i);
            rows |= vec_equal(vec_load(at.words + start + i) & bits, bits) << i;
        }
        bitmap[start / 64] = rows;
    }
    if (lookup->count % 64)
        bitmap[lookup->count / 64] &= ((uint64_t)1 << lookup->count % 64) - 1;
}

static size_t sieve_codes(const jb_key_filter *filter, const uint64_t *codes, size_t count,
                          uint32_t *kept) {
    uint64_t passing[JB_BATCH_ROWS / 64];
    mark_in_bloom(filter, &(jb_lookup){.codes = codes, .stride = 1, .count = count}, passing);
    return count ? list_bits(passing, count, true, kept) : 0;
}
