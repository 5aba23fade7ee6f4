/* Tests on a batch that give one bit per row, and the step from bits to row numbers. Filters, join
 * conditions and the nested loop then combine 64 rows in one operation. Bits past `count` are 0. */
#pragma once

#include "kernel/variant/simd.h"

SPECIALISED void compare_rows(const int64_t *a, const int64_t *b, bool b_is_scalar, size_t count,
                              uint64_t *less, uint64_t *equal) {
    for (size_t start = 0; start < count; start += 64) {
        if (!equal[start / 64])
            continue;
        size_t rows = jb_min(64, count - start), i = 0;
        uint64_t below = 0, same = 0;
        if (rows == 64) {
#pragma GCC unroll 16
            for (; i < 64; i += VEC_WORDS) {
                vec left = vec_load(a + start + i);
                vec right = b_is_scalar ? vec_splat((uint64_t)b[0]) : vec_load(b + start + i);
                below |= vec_less(left, right) << i;
                same |= vec_equal(left, right) << i;
            }
        }
        for (; i < rows; i++) {
            int64_t right = b[b_is_scalar ? 0 : start + i];
            below |= (uint64_t)(a[start + i] < right) << i;
            same |= (uint64_t)(a[start + i] == right) << i;
        }
        less[start / 64] |= equal[start / 64] & below;
        equal[start / 64] &= same;
    }
}

static void compare(const int64_t *a, const int64_t *b, bool b_is_scalar, size_t count,
                    uint64_t *less, uint64_t *equal) {
    if (b_is_scalar)
        compare_rows(a, b, true, count, less, equal);
    else
        compare_rows(a, b, false, count, less, equal);
}

static inline uint64_t nonzero_bits(const uint8_t bytes[64]) {
#if defined(JB_USE_AVX512)
    return _mm512_test_epi8_mask(vec_load(bytes), vec_load(bytes));
#elif defined(JB_USE_AVX2)
    uint32_t low = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(vec_load(bytes), vec_splat(0)));
    uint32_t high =
        (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(vec_load(bytes + 32), vec_splat(0)));
    return ~((uint64_t)high << 32 | low);
#else
    const uint64_t low_bits = 0x7f7f7f7f7f7f7f7fU;
    uint64_t bits = 0;
    for (size_t i = 0; i < 64; i += 8) {
        uint64_t word = 0;
        memcpy(&word, bytes + i, sizeof word);
        uint64_t tops = (((word & low_bits) + low_bits) | word) & ~low_bits;
        bits |= (tops * 0x0002040810204081U >> 56) << i; /* moves the 8 top bits side by side */
    }
    return bits;
#endif
}

static void mark_nonzero(const uint8_t *bytes, size_t count, uint64_t *bitmap) {
    for (size_t word = 0; word < count / 64; word++)
        bitmap[word] = nonzero_bits(bytes + 64 * word);
    if (count % 64) {
        uint8_t rest[64] = {0};
        bitmap[count / 64] = nonzero_bits(memcpy(rest, bytes + count - count % 64, count % 64));
    }
}

static size_t count_bits(const uint64_t *bitmap, size_t words) {
    size_t count = 0;
    for (size_t word = 0; word < words; word++) {
#if defined(JB_USE_AVX2) || defined(JB_USE_AVX512)
        count += vec_count(bitmap[word]);
#else
        /* Written out: for plain x86-64 the builtin is a call, while this vectorises. */
        uint64_t x = bitmap[word] - (bitmap[word] >> 1 & 0x5555555555555555U);
        x = (x & 0x3333333333333333U) + (x >> 2 & 0x3333333333333333U);
        x = (x + (x >> 4)) & 0x0f0f0f0f0f0f0f0fU;
        x += x >> 8;
        x += x >> 16;
        count += (x + (x >> 32)) & 0x7f;
#endif
    }
    return count;
}

#if defined(JB_USE_AVX2)
/* For each byte, the numbers of its set bits, a byte each: the compress that AVX2 lacks. */
#define LISTED(byte, bit)                                                                          \
    ((uint64_t)((byte) >> (bit)&1) * (bit) << 8 * __builtin_popcount((byte) % (1 << (bit))))
#define LIST(b)                                                                                    \
    (LISTED(b, 1) | LISTED(b, 2) | LISTED(b, 3) | LISTED(b, 4) | LISTED(b, 5) | LISTED(b, 6) |     \
     LISTED(b, 7))
#define LISTS_4(b) LIST(b), LIST((b) + 1), LIST((b) + 2), LIST((b) + 3)
#define LISTS_16(b) LISTS_4(b), LISTS_4((b) + 4), LISTS_4((b) + 8), LISTS_4((b) + 12)
#define LISTS_64(b) LISTS_16(b), LISTS_16((b) + 16), LISTS_16((b) + 32), LISTS_16((b) + 48)
static const uint64_t bit_lists[256] = {LISTS_64(0), LISTS_64(64), LISTS_64(128), LISTS_64(192)};
#endif

static size_t list_bits(const uint64_t *bitmap, size_t count, bool wanted, uint32_t *picks) {
    size_t listed = 0;
    for (size_t start = 0; start < count; start += 64) {
        uint64_t bits = wanted ? bitmap[start / 64] : ~bitmap[start / 64];
        if (count - start < 64)
            bits &= ((uint64_t)1 << (count - start)) - 1;
#if defined(JB_USE_AVX512)
        const __m512i steps =
            _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        for (size_t i = 0; bits && i < 64; i += 16) {
            __mmask16 mask = (__mmask16)(bits >> i);
            __m512i rows = _mm512_add_epi32(steps, _mm512_set1_epi32((int)(start + i)));
            vec_store(picks + listed, _mm512_maskz_compress_epi32(mask, rows));
            listed += (size_t)__builtin_popcount(mask);
        }
#elif defined(JB_USE_AVX2)
        __m256i first = _mm256_set1_epi32((int)start);
        for (size_t i = 0; bits && i < 64; i += 8) {
            uint8_t byte = (uint8_t)(bits >> i);
            __m256i rows = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)&bit_lists[byte]));
            vec_store(picks + listed, _mm256_add_epi32(rows, first));
            first = _mm256_add_epi32(first, _mm256_set1_epi32(8));
            listed += (size_t)__builtin_popcount(byte);
        }
#else
        for (; bits; bits &= bits - 1)
            picks[listed++] = (uint32_t)start + (uint32_t)__builtin_ctzll(bits);
#endif
    }
    return listed;
}
