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

/* Marks each entry whose code is below, or else equal to, its own of `codes`, in whole words. */
SPECIALISED void mark_entries(const jb_entry *entries, const uint64_t *codes, size_t count,
                              bool below, uint64_t *restrict bitmap) {
    for (size_t start = 0; start < count; start += 64) {
        uint64_t bits = 0;
#pragma GCC unroll 16
        for (size_t i = 0; i < 64; i += VEC_WORDS) {
            vec theirs = vec_codes(entries + start + i), ours = vec_load(codes + start + i);
            bits |= (below ? vec_below(theirs, ours) : vec_equal(theirs, ours)) << i;
        }
        bitmap[start / 64] = bits;
    }
}

static void mark_found(const jb_index *index, const uint64_t *codes, size_t count,
                       jb_found *found) {
    memset(found->matched, 0, sizeof found->matched);
    mark_entries(found->entries, codes, count, false, found->matched);
    if (count % 64)
        found->matched[count / 64] &= ((uint64_t)1 << count % 64) - 1;
    /* The sentinels' code is a legal one too. */
    uint64_t at_sentinel = 0;
    for (size_t i = 0; i < count; i += VEC_WORDS)
        at_sentinel |= vec_equal(vec_load(codes + i), vec_splat(UINT64_MAX));
    for (size_t i = 0; at_sentinel && i < count; i++)
        found->matched[i / 64] &= ~((uint64_t)(found->positions[i] == index->count) << i % 64);
}
