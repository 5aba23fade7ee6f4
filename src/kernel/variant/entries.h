/* What probing and merging share: comparing codes with entries, a vector at a time. */
#pragma once

#include "kernel/variant/bitmaps.h"
#include "kernel/variant/transpose.h"

static inline vec vec_codes(const jb_entry *entries) {
    vec pair[2] = {vec_load(entries), vec_load((const uint64_t *)entries + VEC_WORDS)};
    vec_unzip(pair);
    return pair[0];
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
        buffer[i] = codes[i * stride];
    for (; i % 64; i++)
        buffer[i] = buffer[i - 1];
    return buffer;
}

/* Marks the rows whose entry has their code, and in `behind`, if given, those whose entry has a
 * smaller one. `count` is a multiple of 64. */
SPECIALISED void mark_entries(const uint64_t *codes, size_t count, jb_found *restrict found,
                              uint64_t *restrict behind) {
    for (size_t start = 0; start < count; start += 64) {
        uint64_t equal = 0, below = 0;
#pragma GCC unroll 16
        for (size_t i = 0; i < 64; i += VEC_WORDS) {
            vec theirs = vec_codes(found->entries + start + i), ours = vec_load(codes + start + i);
            equal |= vec_equal(theirs, ours) << i;
            below |= vec_below(theirs, ours) << i;
        }
        found->matched[start / 64] = equal;
        if (behind)
            behind[start / 64] = below;
    }
}

static void unmark_from(size_t row, jb_found *found) {
    if (row % 64)
        found->matched[row / 64] &= ((uint64_t)1 << row % 64) - 1;
    for (size_t word = jb_divide_up(row, 64); word < JB_COUNT_OF(found->matched); word++)
        found->matched[word] = 0;
}
