/* Nearly sorts entries whose codes seldom repeat, by way of their directory.
 *
 * Each entry claims a slot, and then moves to the position that the slots before it add up to. A
 * slot costs a bit where a counter costs 32, so there are eight for each entry and they still fit
 * the L1 cache. Few entries then land out of order, and a hash join has its directory already. */
#pragma once

#include "kernel/variant/directory.h"
#include "kernel/variant/entries.h"

enum { CLAIM_ROWS = 16 };
_Static_assert(SORTED_SLOTS + CLAIM_ROWS <= 64, "a group may overflow a bucket, but not its word");

static inline uint64_t count_ones(uint64_t x) {
#if defined(__x86_64__) && !defined(__POPCNT__) /* the built-in would be a call */
    x -= x >> 1 & 0x5555555555555555U;
    x = (x & 0x3333333333333333U) + (x >> 2 & 0x3333333333333333U);
    return ((x + (x >> 4)) & 0x0f0f0f0f0f0f0f0fU) * 0x0101010101010101U >> 56;
#else
    return (uint64_t)__builtin_popcountll(x);
#endif
}

typedef struct {
    uint64_t *directory;
    uint32_t buckets;
    unsigned shared_bits;
} slot_table;

/* Written as one word, so that vectors can, and read in parts. */
typedef union {
    uint32_t both;
    struct {
        uint16_t slot, bucket;
    };
} slot_name;

SPECIALISED void name_slots(const jb_entry *in, size_t size, slot_table table,
                            slot_name *restrict slots) {
    _Alignas(64) uint64_t places[CLAIM_ROWS];
    size_t whole = size - size % VEC_WORDS;
    for (size_t i = 0; i < whole; i += VEC_WORDS)
        vec_store(places + i, vec_spread(vec_codes(in + i), table.shared_bits, table.buckets));
    for (size_t i = whole; i < size; i++)
        places[i] = spread(in[i].code, table.shared_bits, table.buckets);
#pragma GCC unroll 1
    for (size_t i = 0; i < size; i++)
        slots[i].both = (uint32_t)(places[i] >> 32) << 16 | own_slot(places[i]);
}

/* Changes each entry's own slot to the one that it gets. Fails if a bucket overflows. */
SPECIALISED bool claim_group(uint64_t *directory, size_t size, slot_name *restrict slots) {
    uint64_t claimed = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < size; i++) {
        uint64_t *bucket = &directory[slots[i].bucket], bit = free_slot_bit(*bucket, slots[i].slot);
        *bucket |= bit;
        claimed |= bit;
        slots[i].slot = (uint16_t)__builtin_ctzll(bit);
    }
    return claimed >> SORTED_SLOTS == 0;
}

/* Claiming stays behind naming, so that it has work while the entries come from memory. */
static bool claim_slots(const jb_unsorted *in, slot_table table, slot_name *slots) {
    size_t named = 0, claimed = 0;
    memset(table.directory, 0, table.buckets * sizeof *table.directory);
    for (size_t k = 0; k < in->count; k++) {
        jb_stretch stretch = in->stretches[k];
        size_t i = 0;
        for (; i + CLAIM_ROWS <= stretch.count; i += CLAIM_ROWS, named += CLAIM_ROWS) {
            prefetch_unsorted(in, k, i, CLAIM_ROWS);
            name_slots(stretch.entries + i, CLAIM_ROWS, table, slots + named);
            if (named < claimed + 4 * CLAIM_ROWS)
                continue;
            if (!claim_group(table.directory, CLAIM_ROWS, slots + claimed))
                return false;
            claimed += CLAIM_ROWS;
        }
        name_slots(stretch.entries + i, stretch.count % CLAIM_ROWS, table, slots + named);
        named += stretch.count % CLAIM_ROWS;
    }
    for (; claimed < named; claimed++)
        if (!claim_group(table.directory, 1, slots + claimed))
            return false;
    return true;
}

static void add_first_positions(slot_table table) {
    uint64_t position = 0;
    for (size_t bucket = 0; bucket < table.buckets; bucket++) {
        uint64_t taken = table.directory[bucket];
        table.directory[bucket] = position << SORTED_SLOTS | taken;
        position += count_ones(taken);
    }
}

SPECIALISED void place_group(const jb_entry *in, size_t size, const uint64_t *directory,
                             const slot_name *slots, jb_entry *out) {
    jb_entry *places[GROUP];
    for (size_t i = 0; i < size; i++) {
        uint64_t bucket = in_register(directory[slots[i].bucket]);
        places[i] = out + (bucket >> SORTED_SLOTS) +
                    count_ones(bucket & (((uint64_t)1 << slots[i].slot) - 1));
        /* Stores would fetch their lines one after another. */
        __builtin_prefetch(places[i], 1);
    }
    for (size_t i = 0; i < size; i++)
        memcpy(places[i], &in[i], sizeof *in);
}

/* `table.directory` has room for a 32-bit word per entry after it. On failure, `out` is as it was.
 */
static bool sort_by_slots(const jb_unsorted *in, slot_table table, jb_entry *out) {
    slot_name *slots = (slot_name *)(table.directory + table.buckets);
    if (!claim_slots(in, table, slots))
        return false;
    add_first_positions(table);
    for (size_t k = 0; k < in->count; slots += in->stretches[k++].count) {
        jb_stretch stretch = in->stretches[k];
        size_t i = 0;
        for (; i + GROUP <= stretch.count; i += GROUP)
            place_group(stretch.entries + i, GROUP, table.directory, slots + i, out);
        place_group(stretch.entries + i, stretch.count % GROUP, table.directory, slots + i, out);
    }
    return true;
}
