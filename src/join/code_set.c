#include "join/code_set.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

enum {
    SLOT_SHIFT = 40,
    SLOTS_PER_CODE = 2, /* at least */
    SLOTS_PER_BUCKET = 4,
    FEWEST_SLOTS = 64,
    FULLEST_BUCKET = 24,
    MOST_TRIES = 4096,
};

static inline uint64_t slot_of(uint64_t code, uint64_t multiplier, uint64_t slot_mask) {
    return (code * multiplier >> SLOT_SHIFT) & slot_mask;
}

/* Takes a slot for each of `codes`, or none. */
static bool claim_slots(const jb_code_set *set, const uint64_t *codes, size_t count,
                        uint64_t multiplier, bool *taken) {
    size_t placed = 0;
    while (placed < count && !taken[slot_of(codes[placed], multiplier, set->slot_mask)])
        taken[slot_of(codes[placed++], multiplier, set->slot_mask)] = true;
    for (size_t i = 0; i < placed; i++) {
        uint64_t slot = slot_of(codes[i], multiplier, set->slot_mask);
        if (placed == count)
            set->slots[slot] = codes[i];
        else
            taken[slot] = false;
    }
    return placed == count;
}

static uint64_t place_bucket(const jb_code_set *set, const uint64_t *codes, size_t count,
                             bool *taken) {
    for (uint64_t tries = 0;; tries++) {
        uint64_t multiplier = jb_scramble(tries + 1) | 1;
        if (claim_slots(set, codes, count - tries / MOST_TRIES, multiplier, taken))
            return multiplier;
    }
}

jb_code_set jb_code_set_of(jb_arena *arena, const uint64_t *codes, size_t count) {
    size_t slots = (size_t)1 << jb_bits_for(jb_max(SLOTS_PER_CODE * count, FEWEST_SLOTS));
    size_t buckets = slots / SLOTS_PER_BUCKET;
    uint64_t *memory = jb_take_zeroed(arena, buckets + slots, sizeof *memory);
    if (!memory)
        return (jb_code_set){0};
    jb_code_set set = {memory, memory + buckets, buckets - 1, slots - 1};
    for (size_t slot = 0; slot < slots; slot++)
        set.slots[slot] = codes[0]; /* in a free slot, a member lets no stranger in */

    /* Each bucket is a chain of positions in `codes`, counted from 1. */
    size_t *heads = jb_new(buckets, sizeof *heads), *next = jb_new(count, sizeof *next);
    uint8_t *sizes = jb_new(buckets, 1);
    bool *taken = jb_new(slots, sizeof *taken);
    for (size_t i = count; i-- > 0;) {
        size_t bucket = codes[i] & set.bucket_mask;
        next[i] = heads[bucket];
        heads[bucket] = i + 1;
        sizes[bucket] = (uint8_t)jb_min(sizes[bucket] + 1U, FULLEST_BUCKET);
    }
    for (size_t size = FULLEST_BUCKET; size > 0; size--) {
        for (size_t bucket = 0; bucket < buckets; bucket++) {
            if (sizes[bucket] != size)
                continue;
            uint64_t members[FULLEST_BUCKET];
            for (size_t i = 0, at = heads[bucket]; i < size; i++, at = next[at - 1])
                members[i] = codes[at - 1];
            set.multipliers[bucket] = place_bucket(&set, members, size, taken);
        }
    }
    free(taken);
    free(sizes);
    free(next);
    free(heads);
    return set;
}

void jb_mark_codes(const jb_kernels *kernels, const jb_code_set *set, const uint64_t *codes,
                   size_t count, uint64_t *bitmap) {
    _Alignas(64) uint64_t found[JB_BATCH_ROWS];
    uint64_t less[JB_BATCH_ROWS / 64] = {0};
    const jb_code_set own = *set;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        uint64_t multiplier = own.multipliers[codes[i] & own.bucket_mask];
        uint64_t member = own.slots[slot_of(codes[i], multiplier, own.slot_mask)];
        __asm__("" : "+r"(member)); /* scalar loads beat the vectors that a compiler would build */
        found[i] = member;
    }
    memset(bitmap, 0xff, 8 * jb_bitmap_words(count));
    kernels->compare((const int64_t *)found, (const int64_t *)codes, false, count, less, bitmap);
}
