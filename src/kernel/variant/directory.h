/* The directory of an index; kernels.h has its format. An entry takes the first free slot from its
 * code's own on, so the slots taken before that count entries that are all smaller. */
#pragma once

#include "kernel/variant/simd.h"

enum { SLOT_BITS = 5 };

/* A sort by slots leaves the words in a form of its own, with more room for entries that find their
 * slots taken, and less for the position. */
enum { SORTED_SLOTS = 46 };
_Static_assert(JB_MOST_SLOTTED_ROWS < 1 << (64 - SORTED_SLOTS), "a position must fit");

/* Rises with the code. The high half is the bucket, and the low half the way through it. */
static inline vec vec_spread(vec codes, unsigned shared_bits, uint32_t buckets) {
    return vec_multiply_halves(vec_shift_right(vec_shift_left(codes, shared_bits), 32),
                               vec_splat(buckets));
}

static inline uint64_t spread(uint64_t code, unsigned shared_bits, uint32_t buckets) {
    return (code << shared_bits >> 32) * buckets;
}

static inline uint32_t own_slot(uint64_t place) {
    return (uint32_t)place >> (32 - SLOT_BITS);
}

/* The first free slot from `slot` on: the carry runs through those that are taken. */
static inline uint64_t free_slot_bit(uint64_t taken, uint32_t slot) {
    return (taken + ((uint64_t)1 << slot)) & ~taken;
}

typedef struct {
    uint32_t bucket, taken;
} open_bucket;

SPECIALISED void enter_group(const jb_index *index, size_t first, size_t size, open_bucket *open) {
    uint64_t places[GROUP];
    for (size_t i = 0; i < size; i++)
        places[i] =
            in_register(spread(index->entries[first + i].code, index->shared_bits, index->buckets));
    for (size_t i = size; i-- > 0;) {
        uint32_t bucket = (uint32_t)(places[i] >> 32);
        uint32_t taken = open->taken & -(uint32_t)(bucket == open->bucket);
        *open = (open_bucket){bucket, taken | (uint32_t)free_slot_bit(taken, own_slot(places[i]))};
        index->directory[bucket] = (first + i) << 32 | open->taken;
    }
}

/* The first entry of `bucket`, or of a later one. */
static size_t first_entry_from(const jb_index *index, size_t bucket) {
    size_t low = 0, high = index->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spread(index->entries[middle].code, index->shared_bits, index->buckets) >> 32 < bucket)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Backwards, so that the last write to a bucket has its first entry and all of its slots. */
static void enter_sorted_entries(const jb_index *index, size_t first_bucket, size_t end_bucket) {
    const jb_index table = *index;
    open_bucket open = {UINT32_MAX, 0};
    size_t first = first_entry_from(index, first_bucket), end = first_entry_from(index, end_bucket);
    size_t grouped = end - (end - first) % GROUP;
    memset(table.directory + first_bucket, 0,
           (end_bucket - first_bucket) * sizeof *table.directory);
    enter_group(&table, grouped, end - grouped, &open);
    for (size_t i = grouped; i > first; i -= GROUP)
        enter_group(&table, i - GROUP, GROUP, &open);
}

static void build_directory(const jb_index *index, size_t first, size_t end) {
    uint64_t *words = index->directory;
    if (index->has_slots)
        for (size_t i = first; i < end; i++)
            words[i] = words[i] >> SORTED_SLOTS << 32 | (uint32_t)words[i];
    else
        enter_sorted_entries(index, first, end);
}
