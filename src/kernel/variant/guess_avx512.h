/* The steps of guess.h on AVX-512. */
#pragma once

enum { GUESSED_ROWS = 16 };

/* The low or the high halves of two vectors' words. */
static inline vec halves(vec a, vec b, bool high) {
    vec lows = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    return _mm512_permutex2var_epi32(a, _mm512_add_epi32(lows, _mm512_set1_epi32(high)), b);
}

SPECIALISED void split_places(const vec *places, uint32_t *buckets, uint32_t *bits) {
    vec slots = _mm512_srli_epi32(halves(places[0], places[1], false), 32 - SLOT_BITS);
    vec_store(buckets, halves(places[0], places[1], true));
    vec_store(bits, _mm512_sllv_epi32(_mm512_set1_epi32(1), slots));
}

static inline vec fetch_eight(const uint64_t *words, const uint32_t *picks) {
    return _mm512_inserti64x4(_mm512_castsi256_si512(fetch_four(words, picks)),
                              fetch_four(words, picks + 4), 1);
}

/* Looks each nibble up in a table, and then adds up the bytes: Skylake cannot count bits. */
static inline vec count_ones_in_halves(vec x) {
    vec table =
        _mm512_broadcast_i32x4(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    vec nibble = _mm512_set1_epi8(15);
    x = _mm512_add_epi8(_mm512_shuffle_epi8(table, x & nibble),
                        _mm512_shuffle_epi8(table, _mm512_srli_epi32(x, 4) & nibble));
    return _mm512_madd_epi16(_mm512_maddubs_epi16(x, _mm512_set1_epi8(1)), _mm512_set1_epi16(1));
}

SPECIALISED uint64_t guess_positions(const uint64_t *directory, const uint32_t *buckets,
                                     const uint32_t *bits, uint32_t *positions, uint32_t *offsets) {
    vec a = fetch_eight(directory, buckets), b = fetch_eight(directory, buckets + 8);
    vec taken = halves(a, b, false), bit = vec_load(bits);
    vec before = taken & _mm512_add_epi32(bit, _mm512_set1_epi32(-1));
    __mmask16 is_taken = _mm512_test_epi32_mask(taken, bit);
    vec guess = _mm512_maskz_add_epi32(is_taken, halves(a, b, true), count_ones_in_halves(before));
    vec_store(positions, guess);
    vec_store(offsets, _mm512_add_epi32(guess, guess));
    return is_taken;
}
