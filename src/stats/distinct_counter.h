/* A HyperLogLog sketch: counts distinct values to about 0.8%. Sketches merge by taking the larger
 * of each pair of registers. */
#pragma once

#include <stdint.h>

enum { JB_REGISTER_BITS = 14, JB_REGISTERS = 1 << JB_REGISTER_BITS };

typedef struct {
    uint8_t registers[JB_REGISTERS];
} jb_distinct_counter;

static inline void jb_count_hash(jb_distinct_counter *counter, uint64_t hash) {
    uint8_t *slot = &counter->registers[hash % JB_REGISTERS];
    uint8_t rarity = (uint8_t)(__builtin_clzll(hash | (JB_REGISTERS - 1)) + 1);
    if (rarity > *slot)
        *slot = rarity;
}

uint64_t jb_distinct_estimate(const jb_distinct_counter *counter);
