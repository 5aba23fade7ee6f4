/* The checksum's arithmetic, a lane at a time. Its one multiplication is 32 by 32 bits, which every
 * vector instruction set has. */
#pragma once

#include "kernel/variant/lanes.h"

#include <math.h>

static inline uint64_t stir(uint64_t x) {
    return x + (x & UINT32_MAX) * (x >> 32);
}

SPECIALISED void fold_integers(size_t width, bool is_signed, const jb_folded_lane *lane,
                               size_t count, uint64_t *restrict sums) {
    const void *items = lane->items;
    const uint8_t *valid = lane->valid;
    uint64_t salt = lane->salt, zero_term = stir(salt), null_term = lane->null_term;
    for (size_t i = 0; i < count; i++) {
        uint64_t term = stir(jb_item_as_word(items, width, is_signed, i) ^ salt) - zero_term;
        sums[i] += valid && !valid[i] ? null_term : term;
    }
}

SPECIALISED void fold_floats(size_t width, const jb_folded_lane *lane, size_t count,
                             uint64_t *restrict sums) {
    const void *items = lane->items;
    uint64_t salt = lane->salt, zero_term = stir(salt), null_term = lane->null_term;
    for (size_t i = 0; i < count; i++) {
        union {
            double value;
            uint64_t bits;
        } item = {width == 4 ? (double)((const float *)items)[i] : ((const double *)items)[i]};
        uint64_t term = stir(item.bits ^ salt) - zero_term;
        sums[i] += isnan(item.value) ? null_term : term;
    }
}

static void fold(const jb_folded_lane *lane, size_t count, uint64_t *sums) {
    if (lane->kind == JB_FLOAT && lane->width == 4)
        fold_floats(4, lane, count, sums);
    else if (lane->kind == JB_FLOAT)
        fold_floats(8, lane, count, sums);
    else if (lane->kind == JB_SIGNED)
        BY_WIDTH(fold_integers, lane->width, true, lane, count, sums);
    else
        BY_WIDTH(fold_integers, lane->width, false, lane, count, sums);
}

static uint64_t total(uint64_t *sums, size_t count) {
    const uint64_t row_salt = 0x9e3779b97f4a7c15U;
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += stir(sums[i] ^ row_salt);
        sums[i] = 0;
    }
    return sum;
}
