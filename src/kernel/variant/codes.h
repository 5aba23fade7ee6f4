/* Codes from key words and back. Every step is a bijection, so a one-word key needs no comparison
 * beyond its code, and need not be stored beside it. */
#pragma once

#include "kernel/variant/simd.h"

static const uint64_t multipliers[2] = {0x9e3779b97f4a7c15U, 0xd6e8feb86659fd93U};
/* Modulo 2^64, and in the order that undoes them. */
static const uint64_t inverses[2] = {0xcfee444d8b59a89bU, 0xf1de83e19937733dU};

/* Its own inverse. */
static inline uint64_t fold_halves(uint64_t x) {
    return x ^ (x >> 32);
}

/* Two rounds: one multiplication maps some strides of keys to clusters of codes. */
static inline uint64_t two_rounds(uint64_t x, uint64_t first, uint64_t second) {
    return fold_halves(fold_halves(fold_halves(x) * first) * second);
}

static inline vec vec_two_rounds(vec x, const uint64_t factors[2]) {
    for (size_t round = 0; round < 2; round++)
        x = vec_fold_and_multiply(x, factors[round]);
    return x ^ vec_shift_right(x, 32);
}

static void mix(const uint64_t *words, const uint64_t *salt, size_t count, bool reads_ahead,
                uint64_t *out) {
    size_t i = 0;
    for (; reads_ahead && i + LINE_WORDS <= count; i += LINE_WORDS) {
        prefetch_to_l2(beyond(words + i, 8 * (ptrdiff_t)count));
        for (size_t j = i; j < i + LINE_WORDS; j += VEC_WORDS) {
            vec x = vec_load(words + j);
            if (salt)
                x ^= vec_load(salt + j);
            vec_store(out + j, vec_two_rounds(x, multipliers));
        }
    }
    for (; i < count; i++)
        out[i] = two_rounds(salt ? words[i] ^ salt[i] : words[i], multipliers[0], multipliers[1]);
}

static void unmix(const uint64_t *codes, const uint64_t *salt, size_t count, uint64_t *out) {
    size_t i = 0;
    for (; !salt && i + VEC_WORDS <= count; i += VEC_WORDS)
        vec_store(out + i, vec_two_rounds(vec_load(codes + i), inverses));
    for (; i < count; i++) {
        uint64_t word = two_rounds(codes[i], inverses[0], inverses[1]);
        out[i] = salt ? word ^ salt[i] : word;
    }
}

static void rotate(const uint64_t *words, uint64_t before, unsigned rotation, uint64_t after,
                   size_t count, uint64_t *out) {
    for (size_t i = 0; i < count; i++) {
        uint64_t word = words[i] - before;
        out[i] = (word >> (rotation & 63) | word << (-rotation & 63)) + after;
    }
}

static void widen_range(const uint64_t *words, size_t count, int64_t range[2]) {
    int64_t low = range[0], high = range[1];
    for (size_t i = 0; i < count; i++) {
        int64_t word = (int64_t)words[i];
        low = word < low ? word : low;
        high = word > high ? word : high;
    }
    range[0] = low;
    range[1] = high;
}
