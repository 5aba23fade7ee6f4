/* Looks unmixed keys up in the tables of kernel/key_cache.h. */
#pragma once

#include "kernel/variant/probe.h"

enum { CACHED_TOGETHER = 32, KEYS_AHEAD = 256 };

/* As jb_key_cache_slot, but in words. */
SPECIALISED void find_cache_slots(unsigned bits, const uint64_t *keys, uint64_t *offsets) {
    for (size_t i = 0; i < CACHED_TOGETHER; i += VEC_WORDS) {
        if (i % LINE_WORDS == 0)
            __builtin_prefetch(beyond(keys + i, 8 * (ptrdiff_t)KEYS_AHEAD));
        vec products = vec_multiply_each_half(vec_load(keys + i), vec_splat(JB_KEY_CACHE_FACTORS));
        vec sum = vec_add(products, vec_shift_right(products, 32));
        vec_store(offsets + i, vec_shift_right(sum, 31 - bits) &
                                   vec_splat(JB_ENTRY_WORDS * (((uint64_t)1 << bits) - 1)));
    }
}

SPECIALISED void compare_cache_slots(const jb_key_cache *cache, const uint64_t *offsets,
                                     const uint64_t *keys, size_t row, jb_found *found) {
    uint64_t equal = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < CACHED_TOGETHER; i += VEC_WORDS) {
        uint32_t narrow[VEC_WORDS];
        for (size_t k = 0; k < VEC_WORDS; k++)
            narrow[k] = (uint32_t)offsets[i + k];
        vec theirs[2];
        vec_fetch_pairs(&cache->slots->code, narrow, theirs);
        vec_store(found->values + row + i, theirs[1]);
        equal |= vec_equal(theirs[0], vec_load(keys + row + i)) << i;
    }
    memcpy((char *)found->matched + row / 8, &equal, CACHED_TOGETHER / 8);
}

static void probe_cache(const jb_key_cache *cache, const jb_lookup *lookup, jb_found *found) {
    _Alignas(64) uint64_t ring[2 * CACHED_TOGETHER];
    const jb_key_cache own = *cache; /* out of the reach of the stores */
    const uint64_t *keys = lookup->codes;
    const jb_lookup payload = {.upcoming = {lookup->upcoming[1]}}; /* the keys go to L1 */
    size_t count = jb_round_up(lookup->count, 64);
    if (count != lookup->count) {
        copy_codes(&(jb_lookup){.codes = keys, .stride = 1, .count = lookup->count}, found->codes);
        keys = found->codes;
    }
    for (size_t front = 0; front < count + CACHED_TOGETHER; front += CACHED_TOGETHER) {
        size_t row = front;
        if (row < count) {
            prefetch_ahead_of(&payload, row, CACHED_TOGETHER);
            find_cache_slots(own.bits, keys + row, ring + row % JB_COUNT_OF(ring));
        }
        if ((row -= CACHED_TOGETHER) < count) /* wraps round at first */
            compare_cache_slots(&own, ring + row % JB_COUNT_OF(ring), keys, row, found);
    }
    unmark_from(lookup->count, found);
}

static size_t sieve_by_sketch(const jb_key_sketch *sketch, const jb_lookup *lookup,
                              uint32_t *kept) {
    if (lookup->count == 0)
        return 0;
    const jb_key_sketch own = *sketch;
    const jb_lookup keys = *lookup;
    _Alignas(64) uint8_t passes[JB_BATCH_ROWS];
    size_t row = 0;
    for (; row + LINE_WORDS <= keys.count; row += LINE_WORDS) {
        prefetch_ahead_of(&keys, row, LINE_WORDS);
        for (size_t i = 0; i < LINE_WORDS; i++)
            passes[row + i] = (uint8_t)in_register(*jb_sketch_byte(&own, keys.codes[row + i]));
    }
    for (; row < keys.count; row++)
        passes[row] = *jb_sketch_byte(&own, keys.codes[row]);
    uint64_t passing[JB_BATCH_ROWS / 64];
    mark_nonzero(passes, keys.count, passing);
    return list_bits(passing, keys.count, true, kept);
}
