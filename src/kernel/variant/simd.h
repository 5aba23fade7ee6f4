/* A vector of 64-bit words for the variant being compiled; the portable one holds a single word.
 * Most kernels are plain loops that the compiler vectorises. This covers what it would not find. */
#pragma once

#include "base/numbers.h"
#include "kernel/kernels.h"

#include <string.h>

/* A body that its callers specialise by passing constants. */
#define SPECIALISED static inline __attribute__((always_inline))

/* Calls `body` with the number of words first, as a constant where rows are narrow. */
#define BY_WORDS(body, words, ...)                                                                 \
    ((words) == 2   ? body(2, __VA_ARGS__)                                                         \
     : (words) > 4  ? body(words, __VA_ARGS__)                                                     \
     : (words) == 4 ? body(4, __VA_ARGS__)                                                         \
     : (words) == 3 ? body(3, __VA_ARGS__)                                                         \
                    : body(1, __VA_ARGS__))

enum { LINE_WORDS = 8 };

/* A load may have to wait until every earlier store's address is known: always where the system
 * turns speculative store bypass off, and otherwise once the two have been seen to clash. So loops
 * that store to computed places take a group of rows through each step together. */
enum { GROUP = 8 };

/* Keeps a word out of vectors, where the compiler would put a group only to take it apart again. */
static inline uint64_t in_register(uint64_t word) {
    __asm__("" : "+r"(word));
    return word;
}

/* A place to prefetch, which may lie outside the array. */
static inline const void *beyond(const void *place, ptrdiff_t bytes) {
    return (const void *)((uintptr_t)place + (uintptr_t)bytes);
}

/* The L2 cache can wait for many more lines from memory at once than L1 can. A function that only
 * prefetches must be SPECIALISED: GCC sees no effect in it, and drops the calls that remain. */
SPECIALISED void prefetch_to_l2(const void *place) {
    __builtin_prefetch(place, 0, 2);
}

#if defined(JB_USE_AVX512)
#include "kernel/variant/simd_avx512.h"
#elif defined(JB_USE_AVX2)
#include "kernel/variant/simd_avx2.h"
#else

typedef uint64_t vec;
enum { VEC_WORDS = 1 };

static inline vec vec_load(const void *words) {
    return *(const uint64_t *)words;
}

static inline void vec_store(void *words, vec value) {
    *(uint64_t *)words = value;
}

/* Past the caches where that can be done, to an aligned place. Other cores may see it late. */
static inline void vec_stream(void *words, vec value) {
#if defined(__x86_64__)
    __builtin_ia32_movnti64(words, (long long)value);
#else
    vec_store(words, value);
#endif
}

/* Touch only the first `count` words, of which there is at least one. */
static inline vec vec_load_first(const uint64_t *words, size_t count) {
    (void)count;
    return *words;
}

static inline void vec_store_first(uint64_t *words, size_t count, vec value) {
    (void)count;
    *words = value;
}

static inline vec vec_splat(uint64_t word) {
    return word;
}

static inline vec vec_add(vec a, vec b) {
    return a + b;
}

/* Clears the words whose bit is 0; further bits do not count. */
static inline vec vec_keep(vec a, uint64_t bits) {
    return a & -(bits & 1);
}

static inline vec vec_shift_left(vec a, unsigned bits) {
    return a << bits;
}

/* The bit that the low six bits of `a` name. */
static inline vec vec_one_at(vec a) {
    return (uint64_t)1 << (a & 63);
}

static inline vec vec_shift_right(vec a, unsigned bits) {
    return a >> bits;
}

static inline vec vec_fold_and_multiply(vec a, uint64_t factor) {
    return (a ^ a >> 32) * factor;
}

/* Of the low 32 bits of each. Left to itself, GCC spends three multiplications on this. */
static inline vec vec_multiply_halves(vec a, vec b) {
    return (a & UINT32_MAX) * (b & UINT32_MAX);
}

/* Each half by its own, modulo 2^32. */
static inline vec vec_multiply_each_half(vec a, vec b) {
    return (uint32_t)(a * b) | (a >> 32) * (b >> 32) << 32;
}

/* One bit per word; `less` is signed, and `below` unsigned. */
static inline uint64_t vec_less(vec a, vec b) {
    return (int64_t)a < (int64_t)b;
}

static inline uint64_t vec_below(vec a, vec b) {
    return a < b;
}

static inline size_t vec_count(uint64_t bits) {
    return bits;
}

/* For each code, `base` plus how many of a vector's worth of sorted entries, but for the last, are
 * below it. */
static inline void vec_store_ranks(uint32_t *ranks, vec codes, const jb_entry *entries,
                                   uint32_t base) {
    (void)codes, (void)entries;
    *ranks = base;
}

static inline uint64_t vec_equal(vec a, vec b) {
    return a == b;
}

/* The words at `words + offsets[i]`, and those that follow them. */
static inline void vec_fetch_pairs(const uint64_t *words, const uint32_t *offsets, vec pair[2]) {
    pair[0] = words[*offsets];
    pair[1] = (words + *offsets)[1];
}

/* From two vectors to their words taken in turn, and back. */
static inline void vec_zip(const vec pair[2]) {
    (void)pair;
}

static inline void vec_unzip(const vec pair[2]) {
    (void)pair;
}

static inline void vec_transpose(const vec square[VEC_WORDS]) {
    (void)square;
}

#endif
