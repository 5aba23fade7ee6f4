/* What sorting, probing and merging share: reading entries and their codes, a vector at a time. */
#pragma once

#include "kernel/variant/bitmaps.h"
#include "kernel/variant/transpose.h"

static inline vec vec_codes(const jb_entry *entries) {
    vec pair[2] = {vec_load(entries), vec_load((const uint64_t *)entries + VEC_WORDS)};
    vec_unzip(pair);
    return pair[0];
}

/* Asks for `count` entries some way after entry `first` of stretch `k`, which may be in the next.
 */
SPECIALISED void prefetch_unsorted(const jb_unsorted *in, size_t k, size_t first, size_t count) {
    enum { ENTRIES_AHEAD = 256 };
    first += ENTRIES_AHEAD;
    if (first >= in->stretches[k].count && k + 1 < in->count)
        first -= in->stretches[k++].count;
    for (size_t i = 0; i < count; i += LINE_WORDS / JB_ENTRY_WORDS)
        prefetch_to_l2(
            beyond(in->stretches[k].entries, (ptrdiff_t)((first + i) * sizeof(jb_entry))));
}

/* The codes side by side, with the last repeated up to a multiple of 64: no pass has a tail. */
static const uint64_t *padded_codes(const jb_lookup *lookup, uint64_t *restrict buffer) {
    const uint64_t *codes = lookup->codes;
    size_t stride = lookup->stride, count = lookup->count;
    if (stride == 1 && count % 64 == 0)
        return codes;
    size_t i = 0;
    for (; stride == JB_ENTRY_WORDS && i + VEC_WORDS <= count; i += VEC_WORDS)
        vec_store(buffer + i, vec_codes((const jb_entry *)codes + i));
    for (; i < count; i++)
        buffer[i] = in_register(codes[i * stride]);
    for (; i % 64; i++)
        buffer[i] = buffer[i - 1];
    return buffer;
}

/* Marks the rows whose entry has their code. `count` is a multiple of 64. */
static void mark_entries(const uint64_t *codes, size_t count, jb_found *restrict found) {
    for (size_t start = 0; start < count; start += 64) {
        uint64_t equal = 0;
#pragma GCC unroll 16
        for (size_t i = 0; i < 64; i += VEC_WORDS)
            equal |= vec_equal(vec_codes(found->entries + start + i), vec_load(codes + start + i))
                     << i;
        found->matched[start / 64] = equal;
    }
}

static void unmark_from(size_t row, jb_found *found) {
    if (row % 64)
        found->matched[row / 64] &= ((uint64_t)1 << row % 64) - 1;
    for (size_t word = jb_divide_up(row, 64); word < JB_COUNT_OF(found->matched); word++)
        found->matched[word] = 0;
}
