/* From eight rows' places, through the directory, to where their entries should be. The work is on
 * halves of words, which eight rows fit in one vector of AVX2. The portable twins, at the end, say
 * what each step gives. */
#pragma once

#include "kernel/variant/directory.h"

enum { GUESSED_ROWS = 8 };

#if defined(JB_USE_AVX2) || defined(JB_USE_AVX512)

/* The low or the high halves of two vectors' words, in the order 0, 1, 4, 5, 2, 3, 6, 7. Taken
 * twice, that order undoes itself, so the buckets are left in it. */
#define HALVES(a, b, high)                                                                         \
    ((__m256i)_mm256_shuffle_ps((__m256)(a), (__m256)(b), (high) ? 0xdd : 0x88))

SPECIALISED void split_places(const vec *places, uint32_t *buckets, uint32_t *bits) {
    __m256i words[2];
    memcpy(words, places, sizeof words);
    __m256i slots = _mm256_srli_epi32(HALVES(words[0], words[1], false), 32 - SLOT_BITS);
    __m256i ones = _mm256_sllv_epi32(_mm256_set1_epi32(1), slots);
    _mm256_storeu_si256((void *)buckets, HALVES(words[0], words[1], true));
    _mm256_storeu_si256((void *)bits, _mm256_permute4x64_epi64(ones, 0xd8));
}

static inline __m128 fetch_two(const uint64_t *words, const uint32_t *picks) {
    __m128 first = _mm_castsi128_ps(_mm_loadl_epi64((const void *)(words + picks[0])));
    return _mm_loadh_pi(first, (const void *)(words + picks[1]));
}

/* Looks each nibble up in a table, and then adds up the bytes. */
static inline __m256i count_ones_in_halves(__m256i x) {
    __m256i table =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    __m256i nibble = _mm256_set1_epi8(15);
    x = _mm256_add_epi8(_mm256_shuffle_epi8(table, x & nibble),
                        _mm256_shuffle_epi8(table, _mm256_srli_epi32(x, 4) & nibble));
    return _mm256_madd_epi16(_mm256_maddubs_epi16(x, _mm256_set1_epi8(1)), _mm256_set1_epi16(1));
}

SPECIALISED uint8_t guess_positions(const uint64_t *directory, const uint32_t *buckets,
                                    const uint32_t *bits, uint32_t *positions, uint32_t *offsets) {
    __m256 a = _mm256_setr_m128(fetch_two(directory, buckets), fetch_two(directory, buckets + 2));
    __m256 b =
        _mm256_setr_m128(fetch_two(directory, buckets + 4), fetch_two(directory, buckets + 6));
    __m256i taken = HALVES(a, b, false), bit = _mm256_loadu_si256((const void *)bits);
    __m256i before = taken & _mm256_add_epi32(bit, _mm256_set1_epi32(-1));
    __m256i is_taken = _mm256_cmpeq_epi32(taken & bit, bit);
    __m256i guess = _mm256_add_epi32(HALVES(a, b, true), count_ones_in_halves(before)) & is_taken;
    _mm256_storeu_si256((void *)positions, guess);
    _mm256_storeu_si256((void *)offsets, _mm256_add_epi32(guess, guess));
    return (uint8_t)_mm256_movemask_ps(_mm256_castsi256_ps(is_taken));
}

#else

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
SPECIALISED uint8_t guess_positions(const uint64_t *directory, const uint32_t *buckets,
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
    return (uint8_t)rows;
}

#endif
