/* From a few rows' places, through the directory, to where their entries should be. The work is on
 * halves of words, so a vector holds twice its usual rows. The portable twins here say what each
 * step gives. */
#pragma once

#include "kernel/variant/directory.h"

#if defined(JB_USE_AVX2) || defined(JB_USE_AVX512)
static inline __m128 fetch_two(const uint64_t *words, const uint32_t *picks) {
    __m128 first = _mm_castsi128_ps(_mm_loadl_epi64((const void *)(words + in_register(picks[0]))));
    return _mm_loadh_pi(first, (const void *)(words + in_register(picks[1])));
}

static inline __m256i fetch_four(const uint64_t *words, const uint32_t *picks) {
    return (__m256i)_mm256_setr_m128(fetch_two(words, picks), fetch_two(words, picks + 2));
}
#endif

#if defined(JB_USE_AVX512)
#include "kernel/variant/guess_avx512.h"
#elif defined(JB_USE_AVX2)
#include "kernel/variant/guess_avx2.h"
#else

enum { GUESSED_ROWS = 8 };

/* Each row's bucket, and the bit of its slot. */
SPECIALISED void split_places(const vec *places, uint32_t *buckets, uint32_t *bits) {
    for (size_t i = 0; i < GUESSED_ROWS; i++) {
        buckets[i] = (uint32_t)(in_register(places[i]) >> 32);
        bits[i] = (uint32_t)in_register((uint32_t)1 << own_slot(places[i]));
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

/* Gives a code's position or, where a smaller one has taken its slot, one a little before it; or 0,
 * if its slot is free. Returns a bit for each row whose slot is taken. */
SPECIALISED uint64_t guess_positions(const uint64_t *directory, const uint32_t *buckets,
                                     const uint32_t *bits, uint32_t *restrict positions,
                                     uint32_t *restrict offsets) {
    static const uint32_t row_bits[GUESSED_ROWS] = {1, 2, 4, 8, 16, 32, 64, 128};
    uint64_t words[GUESSED_ROWS];
    uint32_t rows = 0;
    for (size_t i = 0; i < GUESSED_ROWS; i++)
        words[i] = directory[buckets[i]];
#pragma GCC unroll 1
    for (size_t i = 0; i < GUESSED_ROWS; i++) {
        uint32_t taken = (uint32_t)words[i], first = (uint32_t)(words[i] >> 32);
        uint32_t is_taken = -(uint32_t)((taken & bits[i]) != 0);
        positions[i] = (first + count_ones_in_half(taken & (bits[i] - 1))) & is_taken;
        offsets[i] = JB_ENTRY_WORDS * positions[i];
        rows |= row_bits[i] & is_taken;
    }
    return rows;
}

#endif
