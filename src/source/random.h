/* Random numbers that are computed from a position, so that ranks share no state. */
#pragma once

#include "base/numbers.h"

/* Number `position` of the SplitMix64 sequence that `stream` starts. For one stream, different
 * positions give different numbers. */
static inline uint64_t jb_random(uint64_t stream, uint64_t position) {
    return jb_scramble(stream + (position + 1) * 0x9e3779b97f4a7c15U);
}

/* Turns a random number into one below `bound`, by its high bits. */
static inline uint64_t jb_random_below(uint64_t random, uint64_t bound) {
    return (uint64_t)(((unsigned __int128)random * bound) >> 64);
}

/* Turns a random number into one in [0, 1). */
static inline double jb_random_fraction(uint64_t random) {
    return (double)(int64_t)(random >> 11) * 0x1p-53;
}

enum { JB_FEISTEL_ROUNDS = 4 };

/* A pseudo-random order of the numbers below `count`. */
typedef struct {
    uint64_t count;
    unsigned low_bits, high_bits;
    uint64_t round_streams[JB_FEISTEL_ROUNDS];
} jb_permutation;

jb_permutation jb_permutation_of(uint64_t count, uint64_t stream);
/* Replaces each of `numbers`, all below the permutation's count, with its image. */
void jb_permute(const jb_permutation *permutation, uint64_t *numbers, size_t count);

/* The law under which place k, from 0 to `count` - 1, has weight 1 / (k + 1)^exponent. */
typedef struct {
    double count, exponent;
    double first_area, last_area; /* the range from which a draw picks */
    double sure_offset;           /* a point at most this far below a whole number is accepted */
} jb_zipf;

/* `count` is at least 1, and `exponent` at least 0. */
jb_zipf jb_zipf_of(uint64_t count, double exponent);
uint64_t jb_zipf_draw(const jb_zipf *zipf, uint64_t random);
