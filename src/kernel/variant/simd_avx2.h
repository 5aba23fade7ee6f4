/* The operations of simd.h on AVX2. */
#pragma once

#include <immintrin.h>

typedef __m256i vec;
enum { VEC_WORDS = 4 };

static inline vec vec_load(const void *words) {
    return _mm256_loadu_si256(words);
}

static inline void vec_store(void *words, vec value) {
    _mm256_storeu_si256(words, value);
}

static inline void vec_stream(void *words, vec value) {
    _mm256_stream_si256(words, value);
}

static inline vec vec_splat(uint64_t word) {
    return _mm256_set1_epi64x((long long)word);
}

static inline vec vec_load_first(const uint64_t *words, size_t count) {
    vec mask = _mm256_cmpgt_epi64(vec_splat(count), _mm256_setr_epi64x(0, 1, 2, 3));
    return _mm256_maskload_epi64((const long long *)words, mask);
}

/* Plain stores, because the masked one is very slow on AMD's cores. */
static inline void vec_store_first(uint64_t *words, size_t count, vec value) {
    if (count == VEC_WORDS) {
        vec_store(words, value);
        return;
    }
    __m128i half = _mm256_castsi256_si128(value);
    if (count & 2) {
        _mm_storeu_si128((__m128i *)words, half);
        half = _mm256_extracti128_si256(value, 1);
    }
    if (count & 1)
        words[count - 1] = (uint64_t)_mm_cvtsi128_si64(half);
}

static inline vec vec_add(vec a, vec b) {
    return _mm256_add_epi64(a, b);
}

#define MASK(bits)                                                                                 \
    { -((bits)&1), -((bits) >> 1 & 1), -((bits) >> 2 & 1), -((bits) >> 3) }
#define MASKS_4(bits) MASK(bits), MASK((bits) + 1), MASK((bits) + 2), MASK((bits) + 3)

/* From a table, which leaves the vector units one operation. */
static inline vec vec_keep(vec a, uint64_t bits) {
    static const vec masks[16] = {MASKS_4(0), MASKS_4(4), MASKS_4(8), MASKS_4(12)};
    return a & masks[bits & 15];
}

static inline vec vec_shift_left(vec a, unsigned bits) {
    return _mm256_sllv_epi64(a, vec_splat(bits));
}

static inline vec vec_one_at(vec a) {
    return _mm256_sllv_epi64(vec_splat(1), _mm256_and_si256(a, vec_splat(63)));
}

static inline vec vec_shift_right(vec a, unsigned bits) {
    return _mm256_srlv_epi64(a, vec_splat(bits));
}

static inline vec vec_multiply_each_half(vec a, vec b) {
    return _mm256_mullo_epi32(a, b);
}

static inline vec vec_multiply_halves(vec a, vec b) {
    return _mm256_mul_epu32(a, b);
}

static inline vec vec_fold_and_multiply(vec a, uint64_t factor) {
    vec high = _mm256_srli_epi64(a, 32);
    a ^= high;
    vec crossed = vec_add(vec_multiply_halves(high, vec_splat(factor)),
                          vec_multiply_halves(a, vec_splat(factor >> 32)));
    return vec_add(vec_multiply_halves(a, vec_splat(factor)), _mm256_slli_epi64(crossed, 32));
}

static inline uint64_t vec_less(vec a, vec b) {
    return (uint32_t)_mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpgt_epi64(b, a)));
}

/* AVX2 compares only signed words. */
static inline vec flip_sign(vec a) {
    return _mm256_xor_si256(a, vec_splat((uint64_t)1 << 63));
}

static inline uint64_t vec_below(vec a, vec b) {
    return vec_less(flip_sign(a), flip_sign(b));
}

static inline size_t vec_count(uint64_t bits) {
    return (size_t)__builtin_popcountll(bits);
}

static inline void vec_store_ranks(uint32_t *ranks, vec codes, const jb_entry *entries,
                                   uint32_t base) {
    vec counts = vec_splat(base);
    for (size_t i = 0; i < VEC_WORDS - 1; i++)
        counts = _mm256_sub_epi64(
            counts, _mm256_cmpgt_epi64(flip_sign(codes), flip_sign(vec_splat(entries[i].code))));
    counts = _mm256_permutevar8x32_epi32(counts, _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0));
    _mm_storeu_si128((__m128i *)ranks, _mm256_castsi256_si128(counts));
}

static inline uint64_t vec_equal(vec a, vec b) {
    return (uint32_t)_mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(a, b)));
}

static inline void vec_fetch_pairs(const uint64_t *words, const uint32_t *offsets, vec pair[2]) {
    vec even =
        _mm256_loadu2_m128i((const void *)(words + offsets[2]), (const void *)(words + offsets[0]));
    vec odd =
        _mm256_loadu2_m128i((const void *)(words + offsets[3]), (const void *)(words + offsets[1]));
    pair[0] = _mm256_unpacklo_epi64(even, odd);
    pair[1] = _mm256_unpackhi_epi64(even, odd);
}

static inline void vec_zip(vec pair[2]) {
    vec even = _mm256_unpacklo_epi64(pair[0], pair[1]);
    vec odd = _mm256_unpackhi_epi64(pair[0], pair[1]);
    pair[0] = _mm256_permute2x128_si256(even, odd, 0x20);
    pair[1] = _mm256_permute2x128_si256(even, odd, 0x31);
}

static inline void vec_unzip(vec pair[2]) {
    vec low = _mm256_permute2x128_si256(pair[0], pair[1], 0x20);
    vec high = _mm256_permute2x128_si256(pair[0], pair[1], 0x31);
    pair[0] = _mm256_unpacklo_epi64(low, high);
    pair[1] = _mm256_unpackhi_epi64(low, high);
}

SPECIALISED void vec_transpose(vec square[VEC_WORDS]) {
    vec even_top = _mm256_unpacklo_epi64(square[0], square[1]);
    vec odd_top = _mm256_unpackhi_epi64(square[0], square[1]);
    vec even_bottom = _mm256_unpacklo_epi64(square[2], square[3]);
    vec odd_bottom = _mm256_unpackhi_epi64(square[2], square[3]);
    square[0] = _mm256_permute2x128_si256(even_top, even_bottom, 0x20);
    square[1] = _mm256_permute2x128_si256(odd_top, odd_bottom, 0x20);
    square[2] = _mm256_permute2x128_si256(even_top, even_bottom, 0x31);
    square[3] = _mm256_permute2x128_si256(odd_top, odd_bottom, 0x31);
}
