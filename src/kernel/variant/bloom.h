/* Fills and tests a Bloom filter. Words and bits are worked out first, in vectors, so that the loop
 * which goes to the filter does little else, and keeps many cache misses in flight. */
#pragma once

#include "kernel/variant/entries.h"

typedef struct {
    _Alignas(64) uint64_t words[JB_BATCH_ROWS], bits[JB_BATCH_ROWS];
} bloom_places;

/* As jb_bloom_word and jb_bloom_bits, up to a multiple of 64 rows. */
static void place_in_bloom(const jb_key_filter *filter, const jb_lookup *lookup,
                           bloom_places *restrict at) {
    const vec word_count = vec_splat(filter->word_count);
    const uint64_t *codes = lookup->codes;
    if (lookup->stride > 1 || lookup->count % 64) {
        copy_codes(lookup, at->bits);
        codes = at->bits;
    }
    for (size_t i = 0; i < jb_round_up(lookup->count, 64); i += VEC_WORDS) {
        vec code = vec_load(codes + i), bits = vec_one_at(code);
        for (unsigned k = 1; k < JB_BLOOM_BITS; k++)
            bits |= vec_one_at(vec_shift_right(code, 6 * k));
        vec_store(at->bits + i, bits);
        vec_store(at->words + i,
                  vec_shift_right(vec_multiply_halves(vec_shift_right(code, 32), word_count), 32));
    }
}

static void add_to_bloom(const jb_key_filter *filter, const jb_lookup *lookup) {
    uint64_t *words = filter->words;
    bloom_places at;
    place_in_bloom(filter, lookup, &at);
    for (size_t line = 0; line < lookup->count; line += LINE_WORDS) {
        for (size_t k = 0; k < JB_COUNT_OF(lookup->upcoming); k++)
            if (lookup->upcoming[k])
                prefetch_to_l2(beyond(lookup->upcoming[k], 8 * (ptrdiff_t)line));
        for (size_t i = line; i < line + LINE_WORDS; i++)
            words[at.words[i]] |= at.bits[i];
    }
}

static size_t sieve_codes(const jb_key_filter *filter, const uint64_t *codes, size_t count,
                          uint32_t *kept) {
    const uint64_t *words = filter->words;
    uint64_t passing[JB_BATCH_ROWS / 64];
    bloom_places at;
    place_in_bloom(filter, &(jb_lookup){.codes = codes, .stride = 1, .count = count}, &at);
    for (size_t i = 0; i < jb_round_up(count, 64); i++)
        at.words[i] = in_register(words[at.words[i]]);
    for (size_t start = 0; start < count; start += 64) {
        uint64_t rows = 0;
        for (size_t i = 0; i < 64; i += VEC_WORDS) {
            vec bits = vec_load(at.bits + start + i);
            rows |= vec_equal(vec_load(at.words + start + i) & bits, bits) << i;
        }
        passing[start / 64] = rows;
    }
    return count ? list_bits(passing, count, true, kept) : 0;
}
