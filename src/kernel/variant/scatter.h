/* Partitioning, for ranks and for caches alike. It needs no histogram pass: a bin is a stretch of
 * free room, and the caller gives more when one fills. */
#pragma once

#include "kernel/variant/simd.h"

/* Whole vectors, of which the last overlaps the one before: cheaper than a call to memcpy. */
SPECIALISED void copy_row(uint64_t *restrict to, const uint64_t *restrict from, size_t words) {
    if (words <= 4) {
        memcpy(to, from, words * sizeof *to);
    } else if (words < VEC_WORDS) {
        vec_store_first(to, words, vec_load_first(from, words));
    } else {
        for (size_t word = 0; word + VEC_WORDS < words; word += VEC_WORDS)
            vec_store(to + word, vec_load(from + word));
        vec_store(to + words - VEC_WORDS, vec_load(from + words - VEC_WORDS));
    }
}

/* Calls `body` with the number of words first, as a constant where rows are narrow. */
#define BY_WORDS(body, words, ...)                                                                 \
    ((words) == 2   ? body(2, __VA_ARGS__)                                                         \
     : (words) > 4  ? body(words, __VA_ARGS__)                                                     \
     : (words) == 4 ? body(4, __VA_ARGS__)                                                         \
     : (words) == 3 ? body(3, __VA_ARGS__)                                                         \
                    : body(1, __VA_ARGS__))

/* Hardware prefetchers cannot follow hundreds of streams, so each row asks for the line after it.
 */
SPECIALISED size_t scatter_rows(size_t words, const uint64_t *rows, size_t count, jb_bins bins) {
    for (size_t i = 0; i < count; i++, rows += words) {
        jb_bin *bin = &bins.bins[jb_bin_of(rows[0], bins.shift, bins.count)];
        uint64_t *next = bin->next;
        if (next == bin->end)
            return i;
        bin->next = next + words;
        copy_row(next, rows, words);
        for (size_t word = 0; word < words; word += 8)
            __builtin_prefetch((const void *)((uintptr_t)next + 8 * (words + word + 8)), 1);
    }
    return count;
}

/* With two bins, each row would wait for the last one's update of `next` to come back from memory,
 * so both stay in registers. Both bins have room for all rows. */
SPECIALISED void split_rows(size_t words, const uint64_t *rows, size_t count, jb_bins bins) {
    uint64_t *low = bins.bins[0].next, *high = bins.bins[1].next;
    size_t i = 0;
#if defined(JB_USE_AVX512)
    vec deciding_bit = vec_splat((uint64_t)1 << (bins.shift + 31));
    for (; words == JB_ENTRY_WORDS && i + 4 <= count; i += 4, rows += VEC_WORDS) {
        vec four = vec_load(rows);
        __mmask8 is_high = _mm512_test_epi64_mask(_mm512_unpacklo_epi64(four, four), deciding_bit);
        vec_store(low, _mm512_maskz_compress_epi64((__mmask8)~is_high, four));
        vec_store(high, _mm512_maskz_compress_epi64(is_high, four));
        low += VEC_WORDS - vec_count(is_high);
        high += vec_count(is_high);
        __builtin_prefetch((const void *)((uintptr_t)low + 256), 1);
        __builtin_prefetch((const void *)((uintptr_t)high + 256), 1);
    }
#endif
    for (; i < count; i++, rows += words) {
        size_t step = words * (rows[0] >> (bins.shift + 31) & 1);
        copy_row(low, rows, words);
        copy_row(high, rows, words);
        low += words - step;
        high += step;
    }
    bins.bins[0].next = low;
    bins.bins[1].next = high;
}

static size_t rows_that_fit(const jb_bin *bin, size_t words, size_t count) {
    return jb_min(count, (size_t)(bin->end - bin->next) / words);
}

static size_t scatter(const uint64_t *rows, size_t words, size_t count, const jb_bins *bins) {
    jb_bin *first = &bins->bins[0];
    size_t done = 0;
    if (bins->count == 1 && (done = rows_that_fit(first, words, count)) > 0) {
        memcpy(first->next, rows, done * words * sizeof *rows);
        first->next += done * words;
    }
    while (bins->count == 2 && words <= 4) {
        size_t stretch = rows_that_fit(first + 1, words, rows_that_fit(first, words, count - done));
        if (stretch < 16)
            break;
        BY_WORDS(split_rows, words, rows + done * words, stretch, *bins);
        done += stretch;
    }
    return done + BY_WORDS(scatter_rows, words, rows + done * words, count - done, *bins);
}

SPECIALISED void copy_picked(size_t words, const uint64_t *rows, const uint32_t *picks,
                             size_t count, uint64_t *out) {
    for (size_t i = 0; i < count; i++)
        copy_row(out + i * words, rows + picks[i] * words, words);
}

static void pick_rows(const uint64_t *rows, size_t words, const uint32_t *picks, size_t count,
                      uint64_t *out) {
    BY_WORDS(copy_picked, words, rows, picks, count, out);
}
