/* Looks a batch of codes up in the hash table.
 *
 * The work is cut into passes without branches, so that many cache misses are in flight at once and
 * none is thrown away on a misprediction: read the directory and prefetch the entries; look at each
 * bucket's first two; then go round again with the few rows that are left. */
#pragma once

#include "kernel/variant/sort.h"

/* The first of entries[low..high) whose code is not below `code`, or `high`. */
static inline size_t lower_bound(const jb_entry *entries, size_t low, size_t high, uint64_t code) {
    if (low >= high)
        return low;
    for (size_t size = high - low; size > 1; size -= size / 2)
        low += entries[low + size / 2].code < code ? size / 2 : 0;
    return low + (entries[low].code < code);
}

/* Keys that fill a range are their own positions. The entries are fetched for those who follow. */
SPECIALISED size_t probe_direct(const jb_index *index, const uint64_t *codes, size_t stride,
                                size_t count, uint32_t *restrict first) {
    unsigned shift = index->direct_shift;
    uint64_t size = index->count;
    uint32_t misses = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t code = codes[i * stride], position = code >> shift | code << (64 - shift);
        first[i] = position < size ? (uint32_t)position : JB_NO_MATCH;
        misses += position >= size;
    }
    return misses;
}

SPECIALISED size_t probe_buckets(const jb_index *index, const uint64_t *codes, size_t stride,
                                 size_t count, uint32_t *restrict first) {
    const jb_entry *entries = index->entries;
    const uint32_t *directory = index->directory;
    digit bucket = digit_below(index->shared_bits, index->bits);
    for (size_t i = 0; i < count; i++) {
        first[i] = directory[digit_of(codes[i * stride], bucket)];
        __builtin_prefetch(&entries[first[i]]);
    }

    uint32_t pending[JB_BATCH_ROWS];
    size_t unsettled = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t code = codes[i * stride];
        size_t at = first[i];
        at += entries[at].code < code;
        first[i] = (uint32_t)at;
        pending[unsettled] = (uint32_t)i;
        unsettled += entries[at].code != code;
    }

    size_t crowded = 0, misses = 0;
    for (size_t k = 0; k < unsettled; k++) {
        size_t i = pending[k], at = first[i];
        uint64_t code = codes[i * stride];
        at += entries[at].code < code;
        at += entries[at].code < code;
        bool passed = entries[at].code > code;
        first[i] = (uint32_t)at | -(uint32_t)passed;
        misses += passed;
        pending[crowded] = (uint32_t)i;
        crowded += entries[at].code < code;
    }

    for (size_t k = 0; k < crowded; k++) {
        size_t i = pending[k];
        uint64_t code = codes[i * stride];
        size_t at = lower_bound(entries, first[i], directory[digit_of(code, bucket) + 1], code);
        first[i] = entries[at].code == code ? (uint32_t)at : JB_NO_MATCH;
        misses += entries[at].code != code;
    }
    return misses;
}

static size_t miss_all(size_t count, uint32_t *first) {
    for (size_t i = 0; i < count; i++)
        first[i] = JB_NO_MATCH;
    return count;
}

static size_t probe(const jb_index *index, const uint64_t *codes, size_t stride, size_t count,
                    uint32_t *first) {
    if (index->count == 0)
        return miss_all(count, first);
    if (index->direct_shift && stride == 1)
        return probe_direct(index, codes, 1, count, first);
    return stride == 1 ? probe_buckets(index, codes, 1, count, first)
                       : probe_buckets(index, codes, stride, count, first);
}
