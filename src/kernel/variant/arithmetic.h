/* Integers of any width as words, and arithmetic on them that notices overflow without a branch. */
#pragma once

#include "kernel/variant/lanes.h"
#include "table/decimal.h"

SPECIALISED void widen_items(size_t width, bool is_signed, const void *restrict items,
                             const uint32_t *restrict picks, size_t count, int64_t *restrict out) {
    for (size_t i = 0; picks && i < count; i++)
        out[i] = (int64_t)jb_item_as_word(items, width, is_signed, picks[i]);
    for (size_t i = 0; !picks && i < count; i++)
        out[i] = (int64_t)jb_item_as_word(items, width, is_signed, i);
}

static void widen(const void *items, size_t width, bool is_signed, const uint32_t *picks,
                  size_t count, int64_t *out) {
    if (is_signed)
        BY_WIDTH(widen_items, width, true, items, picks, count, out);
    else
        BY_WIDTH(widen_items, width, false, items, picks, count, out);
}

SPECIALISED bool add_words(bool subtracts, const int64_t *a, const int64_t *b, size_t count,
                           int64_t *restrict out) {
    int64_t wrong_signs = 0;
    for (size_t i = 0; i < count; i++) {
        out[i] = (int64_t)((uint64_t)a[i] + (subtracts ? -(uint64_t)b[i] : (uint64_t)b[i]));
        wrong_signs |= (a[i] ^ out[i]) & (subtracts ? a[i] ^ b[i] : b[i] ^ out[i]);
    }
    return wrong_signs >= 0;
}

/* Factors of 32 bits, as most are, have a vector instruction. */
static bool multiply_words(const int64_t *a, const int64_t *b, size_t count,
                           int64_t *restrict out) {
    const uint64_t half = (uint64_t)1 << 31;
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        bits |= ((uint64_t)a[i] + half) | ((uint64_t)b[i] + half);
        out[i] = (int64_t)(int32_t)a[i] * (int32_t)b[i];
    }
    bool overflows = false;
    for (size_t i = 0; bits >> 32 && i < count; i++)
        overflows |= __builtin_mul_overflow(a[i], b[i], &out[i]);
    return !overflows;
}

static bool calculate(jb_arithmetic op, const int64_t *a, const int64_t *b, size_t count,
                      int64_t *out) {
    return op == JB_MULTIPLICATION ? multiply_words(a, b, count, out)
           : op == JB_SUBTRACTION  ? add_words(true, a, b, count, out)
                                   : add_words(false, a, b, count, out);
}

/* Dividing leaves the way to memory idle, so as many words after these are prefetched. */
static bool divide(const int64_t *words, size_t count, double divisor, double *restrict out) {
    bool are_small = true;
    for (size_t first = 0; first < count; first += 32) {
        for (size_t i = first; i < first + 32; i += LINE_WORDS)
            prefetch_to_l2(beyond(words, 8 * (ptrdiff_t)(count + i)));
        are_small &=
            jb_divide_small(words + first, jb_min(32, count - first), divisor, out + first);
    }
    return are_small;
}
