/* A permutation is a Feistel network on the next power of two, applied again while the result is
 * out of range ("cycle walking").
 *
 * Zipf draws use rejection-inversion (Hörmann and Derflinger, 1996): pick a point under the curve
 * x^-s by inverting its integral, round it to k, and accept it if it lies in a part of k's strip
 * whose area is exactly k^-s. The curve is convex, so every strip is large enough, and nearly every
 * point is accepted. */
#include "source/random.h"

#include <math.h>

jb_permutation jb_permutation_of(uint64_t count, uint64_t stream) {
    unsigned bits = jb_bits_for(count);
    jb_permutation permutation = {
        .count = count, .low_bits = bits / 2, .high_bits = bits - bits / 2};
    for (size_t round = 0; round < JB_FEISTEL_ROUNDS; round++)
        permutation.round_streams[round] = jb_random(stream, round);
    return permutation;
}

static inline uint64_t feistel(const jb_permutation *permutation, uint64_t number) {
    uint64_t low_mask = ((uint64_t)1 << permutation->low_bits) - 1;
    uint64_t high_mask = ((uint64_t)1 << permutation->high_bits) - 1;
    uint64_t low = number & low_mask, high = number >> permutation->low_bits;
    for (size_t round = 0; round < JB_FEISTEL_ROUNDS; round += 2) {
        high ^= jb_scramble(permutation->round_streams[round] + low) & high_mask;
        low ^= jb_scramble(permutation->round_streams[round + 1] + high) & low_mask;
    }
    return high << permutation->low_bits | low;
}

/* A block's numbers walk in step, since a loop for each would be mispredicted half the time. */
void jb_permute(const jb_permutation *permutation, uint64_t *numbers, size_t count) {
    enum { BLOCK = 512 };
    for (size_t first = 0; first < count; first += BLOCK) {
        size_t walkers[BLOCK], walking = jb_min(BLOCK, count - first);
        for (size_t i = 0; i < walking; i++)
            walkers[i] = first + i;
        while (walking > 0) {
            for (size_t i = 0; i < walking; i++)
                numbers[walkers[i]] = feistel(permutation, numbers[walkers[i]]);
            size_t outside = 0;
            for (size_t i = 0; i < walking; i++) {
                walkers[outside] = walkers[i];
                outside += numbers[walkers[i]] >= permutation->count;
            }
            walking = outside;
        }
    }
}

/* The integral of t^-exponent from 1 to x, in a form that stays accurate near an exponent of 1. */
static double area_to(double x, double exponent) {
    double power = 1 - exponent;
    return power == 0 ? log(x) : expm1(power * log(x)) / power;
}

static double point_with_area(double area, double exponent) {
    double power = 1 - exponent;
    return exp(power == 0 ? area : log1p(fmax(power * area, -1)) / power);
}

/* Where the accepted part of k's strip starts; it ends with the strip, at k + 0.5. */
static double accepted_from(double k, double exponent) {
    return area_to(k + 0.5, exponent) - pow(k, -exponent);
}

jb_zipf jb_zipf_of(uint64_t count, double exponent) {
    return (jb_zipf){
        .count = (double)count,
        .exponent = exponent,
        .first_area = accepted_from(1, exponent),
        .last_area = area_to((double)count + 0.5, exponent),
        .sure_offset = 2 - point_with_area(accepted_from(2, exponent), exponent),
    };
}

uint64_t jb_zipf_draw(const jb_zipf *zipf, uint64_t random) {
    for (;; random = jb_random(random, 0)) {
        double area =
            zipf->first_area + jb_random_fraction(random) * (zipf->last_area - zipf->first_area);
        double x = point_with_area(area, zipf->exponent);
        uint64_t k = jb_max(1, (uint64_t)(x < zipf->count ? x + 0.5 : zipf->count));
        if ((double)k - x <= zipf->sure_offset || area >= accepted_from((double)k, zipf->exponent))
            return k - 1;
    }
}
