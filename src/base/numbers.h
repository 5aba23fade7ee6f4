/* Small integer helpers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define JB_KIB ((uint64_t)1 << 10)
#define JB_MIB ((uint64_t)1 << 20)
#define JB_GIB ((uint64_t)1 << 30)
#define JB_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline uint64_t jb_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t jb_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline uint64_t jb_clamp(uint64_t value, uint64_t low, uint64_t high) {
    return jb_max(low, jb_min(value, high));
}

static inline uint64_t jb_divide_up(uint64_t value, uint64_t divisor) {
    return value / divisor + (value % divisor != 0);
}

static inline uint64_t jb_round_up(uint64_t value, uint64_t multiple) {
    return jb_divide_up(value, multiple) * multiple;
}

/* The fewest bits that tell `count` values apart. */
static inline unsigned jb_bits_for(uint64_t count) {
    return count <= 1 ? 0 : 64 - (unsigned)__builtin_clzll(count - 1);
}

/* Where share `part` of `parts` even shares of `total` starts; `part == parts` gives `total`. */
static inline uint64_t jb_share_start(uint64_t total, uint64_t part, uint64_t parts) {
    return total / parts * part + jb_min(part, total % parts);
}

/* SplitMix64's finaliser: a bijection whose output passes for random. */
static inline uint64_t jb_scramble(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

/* The checksum's mixer; kernel/variant/fold.h has it for vectors. */
static inline uint64_t jb_stir(uint64_t x) {
    return x + (x & UINT32_MAX) * (x >> 32);
}

/* Bitmaps keep bit i in word i / 64. */
static inline size_t jb_bitmap_words(uint64_t bits) {
    return jb_divide_up(bits, 64);
}

static inline bool jb_bit(const uint64_t *bitmap, uint64_t index) {
    return (bitmap[index / 64] >> (index % 64)) & 1;
}

static inline void jb_set_bit(uint64_t *bitmap, uint64_t index) {
    bitmap[index / 64] |= (uint64_t)1 << (index % 64);
}
