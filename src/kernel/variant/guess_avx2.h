/* The steps of guess.h on AVX2. */
#pragma once

enum { GUESSED_ROWS = 8 };

/* The low or the high halves of two vectors' words, in the order 0, 1, 4, 5, 2, 3, 6, 7. Taken
 * twice, that order undoes itself, so the buckets are left in it. */
#define HALVES(a, b, high) ((vec)_mm256_shuffle_ps((__m256)(a), (__m256)(b), (high) ? 0xdd : 0x88))

SPECIALISED void split_places(const vec *places, uint32_t *buckets, uint32_t *bits) {
    vec slots = _mm256_srli_epi32(HALVES(places[0], places[1], false), 32 - SLOT_BITS);
    vec ones = _mm256_sllv_epi32(_mm256_set1_epi32(1), slots);
    vec_store(buckets, HALVES(places[0], places[1], true));
    vec_store(bits, _mm256_permute4x64_epi64(ones, 0xd8));
}

/* Looks each nibble up in a table, and then adds up the bytes. */
static inline vec count_ones_in_halves(vec x) {
    vec table =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    vec nibble = _mm256_set1_epi8(15);
    x = _mm256_add_epi8(_mm256_shuffle_epi8(table, x & nibble),
                        _mm256_shuffle_epi8(table, _mm256_srli_epi32(x, 4) & nibble));
    return _mm256_madd_epi16(_mm256_maddubs_epi16(x, _mm256_set1_epi8(1)), _mm256_set1_epi16(1));
}

SPECIALISED uint64_t guess_positions(const uint64_t *directory, const uint32_t *buckets,
                                     const uint32_t *bits, uint32_t *positions, uint32_t *offsets) {
    vec a = fetch_four(directory, buckets), b = fetch_four(directory, buckets + 4);
    vec taken = HALVES(a, b, false), bit = vec_load(bits);
    vec before = taken & _mm256_add_epi32(bit, _mm256_set1_epi32(-1));
    vec is_taken = _mm256_cmpeq_epi32(taken & bit, bit);
    vec guess = _mm256_add_epi32(HALVES(a, b, true), count_ones_in_halves(before)) & is_taken;
    vec_store(positions, guess);
    vec_store(offsets, _mm256_add_epi32(guess, guess));
    return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(is_taken));
}
