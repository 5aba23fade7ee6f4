/* Searches in trees of cache lines. */
#pragma once

#include "kernel/variant/simd.h"

static inline unsigned below_in_line(const uint64_t *line, uint64_t value) {
    uint64_t bits = 0;
    for (size_t i = 0; i < JB_TREE_FAN; i += VEC_WORDS)
        bits |= vec_below(vec_load(line + i), vec_splat(value)) << i;
    return (unsigned)bits;
}

/* Values outside a row's range take no part, since they are in no order with those inside. All rows
 * take each step together, so that their reads overlap. */
static void find_in_ranges(const jb_line_tree *tree, const uint32_t *first, const uint32_t *end,
                           const uint64_t *values, size_t count, uint32_t *found) {
    for (size_t row = 0; row < count; row++)
        found[row] = 0;
    for (size_t level = tree->height; level-- > 0;) {
        const uint64_t *lines = tree->levels[level], *next = tree->levels[level - (level > 0)];
        size_t shift = JB_TREE_BITS * level, ahead = level > 0 ? JB_TREE_FAN : 0;
        for (size_t row = 0; row < count; row++) {
            size_t start = (size_t)found[row] * JB_TREE_FAN,
                   from = jb_max((size_t)first[row] >> shift, start);
            size_t to = jb_min((size_t)end[row] >> shift, start + JB_TREE_FAN);
            unsigned below = below_in_line(lines + start, values[row]) & ((1U << (to - start)) - 1);
            found[row] = (uint32_t)from + (uint32_t)__builtin_popcount(below >> (from - start));
            __builtin_prefetch(next + found[row] * ahead, 0, 2);
        }
    }
}

static inline size_t highest_bit(unsigned bits) {
    return (size_t)(31 - __builtin_clz(bits));
}

static size_t last_reaching(const jb_line_tree *tree, size_t first, size_t end, uint64_t bound) {
    size_t level = 0, at = 0;
    for (size_t least = first;; level++, least /= JB_TREE_FAN) {
        if (end <= least)
            return JB_NOT_FOUND;
        size_t start = (end - 1) / JB_TREE_FAN * JB_TREE_FAN;
        unsigned reaching =
            ~below_in_line(tree->levels[level] + start, bound) & ((1U << (end - start)) - 1);
        if (reaching) {
            at = start + highest_bit(reaching);
            break;
        }
        end = start / JB_TREE_FAN;
    }
    while (level-- > 0)
        at = at * JB_TREE_FAN +
             highest_bit((uint8_t)~below_in_line(tree->levels[level] + at * JB_TREE_FAN, bound));
    return at >= first ? at : JB_NOT_FOUND;
}
