/* A hash table of groups. Each is a row of words: its code, its other key words, and then its
 * accumulators, which start as zeros. The slots grow with the groups, so that few stay in L1. */
#pragma once

#include "base/memory.h"

typedef struct {
    uint64_t *rows;
    uint32_t *slots; /* a row's number plus 1 */
    size_t key_words, words, capacity, count;
    unsigned bits, most_bits;
} jb_groups;

/* For as many as fit `bytes`, and at least `fewest`. Check the arena's status before use. */
jb_groups jb_groups_take(jb_arena *arena, size_t key_words, size_t words, uint64_t bytes,
                         size_t fewest);
void jb_groups_clear(jb_groups *groups);

/* Finds or adds the group of each key, which lie `stride` words apart. Gives NULL for a new one
 * that finds the table full. */
void jb_find_groups(jb_groups *groups, const uint64_t *keys, size_t stride, size_t count,
                    uint64_t **found);
