/* The operations of simd.h on AVX-512. */
#pragma once

#include <immintrin.h>

typedef __m512i vec;
enum { VEC_WORDS = 8 };

static inline vec vec_load(const void *words) {
    return _mm512_loadu_si512(words);
}

static inline void vec_store(void *words, vec value) {
    _mm512_storeu_si512(words, value);
}

static inline void vec_stream(void *words, vec value) {
    _mm512_stream_si512(words, value);
}

static inline vec vec_load_first(const uint64_t *words, size_t count) {
    return _mm512_maskz_loadu_epi64((__mmask8)((1U << count) - 1), words);
}

static inline void vec_store_first(uint64_t *words, size_t count, vec value) {
    _mm512_mask_storeu_epi64(words, (__mmask8)((1U << count) - 1), value);
}

static inline vec vec_splat(uint64_t word) {
    return _mm512_set1_epi64((long long)word);
}

static inline vec vec_add(vec a, vec b) {
    return _mm512_add_epi64(a, b);
}

static inline vec vec_keep(vec a, uint64_t bits) {
    return _mm512_maskz_mov_epi64((__mmask8)bits, a);
}

static inline vec vec_shift_left(vec a, unsigned bits) {
    return _mm512_sllv_epi64(a, vec_splat(bits));
}

static inline vec vec_one_at(vec a) {
    return _mm512_rolv_epi64(vec_splat(1), a);
}

static inline vec vec_shift_right(vec a, unsigned bits) {
    return _mm512_srlv_epi64(a, vec_splat(bits));
}

static inline vec vec_fold_and_multiply(vec a, uint64_t factor) {
    return _mm512_mullo_epi64(a ^ _mm512_srli_epi64(a, 32), vec_splat(factor));
}

static inline vec vec_multiply_each_half(vec a, vec b) {
    return _mm512_mullo_epi32(a, b);
}

static inline vec vec_multiply_halves(vec a, vec b) {
    return _mm512_mul_epu32(a, b);
}

static inline uint64_t vec_less(vec a, vec b) {
    return _mm512_cmplt_epi64_mask(a, b);
}

static inline uint64_t vec_below(vec a, vec b) {
    return _mm512_cmplt_epu64_mask(a, b);
}

static inline size_t vec_count(uint64_t bits) {
    return (size_t)__builtin_popcountll(bits);
}

/* A binary search within two registers; entry i's code is word 2i. */
static inline void vec_store_ranks(uint32_t *ranks, vec codes, const jb_entry *entries,
                                   uint32_t base) {
    vec low = vec_load(entries), high = vec_load(entries + 4);
    vec word = _mm512_maskz_mov_epi64(_mm512_cmplt_epu64_mask(vec_splat(entries[3].code), codes),
                                      vec_splat(8));
    for (uint64_t step = 4; step >= 2; step /= 2) {
        vec pivot =
            _mm512_permutex2var_epi64(low, _mm512_add_epi64(word, vec_splat(step - 2)), high);
        word = _mm512_mask_add_epi64(word, _mm512_cmplt_epu64_mask(pivot, codes), word,
                                     vec_splat(step));
    }
    __m256i counts = _mm256_srli_epi32(_mm512_cvtepi64_epi32(word), 1);
    _mm256_storeu_si256((__m256i *)ranks, _mm256_add_epi32(counts, _mm256_set1_epi32((int)base)));
}

static inline uint64_t vec_equal(vec a, vec b) {
    return _mm512_cmpeq_epi64_mask(a, b);
}

/* A masked broadcast from memory needs no shuffle. */
static inline void vec_fetch_pairs(const uint64_t *words, const uint32_t *offsets, vec pair[2]) {
    vec turns[2]; /* the even rows, and the odd ones */
    for (size_t i = 0; i < 2; i++, offsets++) {
        turns[i] = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)(words + offsets[0])));
        for (size_t k = 1; k < 4; k++)
            turns[i] = _mm512_mask_broadcast_i32x4(
                turns[i], (__mmask16)(15U << 4 * k),
                _mm_loadu_si128((const void *)(words + offsets[2 * k])));
    }
    pair[0] = _mm512_unpacklo_epi64(turns[0], turns[1]);
    pair[1] = _mm512_unpackhi_epi64(turns[0], turns[1]);
}

static inline void vec_zip(vec pair[2]) {
    vec a = pair[0], b = pair[1];
    pair[0] = _mm512_permutex2var_epi64(a, _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11), b);
    pair[1] = _mm512_permutex2var_epi64(a, _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15), b);
}

static inline void vec_unzip(vec pair[2]) {
    vec a = pair[0], b = pair[1];
    pair[0] = _mm512_permutex2var_epi64(a, _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14), b);
    pair[1] = _mm512_permutex2var_epi64(a, _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15), b);
}

/* Three perfect shuffles rotate a word's 6-bit position by 3, which swaps row and column. */
SPECIALISED void vec_transpose(vec square[VEC_WORDS]) {
    for (int round = 0; round < 3; round++) {
        vec next[VEC_WORDS];
        for (size_t i = 0; i < VEC_WORDS / 2; i++) {
            next[2 * i] = square[i];
            next[2 * i + 1] = square[i + VEC_WORDS / 2];
            vec_zip(&next[2 * i]);
        }
        for (size_t i = 0; i < VEC_WORDS; i++)
            square[i] = next[i];
    }
}
