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

static size_t scatter(const uint64_t *rows, size_t words, size_t count, const jb_bins *bins) {
    return BY_WORDS(scatter_rows, words, rows, count, *bins);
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
