/* What sorting, probing and merging share: reading entries and their codes, a vector at a time. */
#pragma once

#include "kernel/variant/bitmaps.h"
#include "kernel/variant/codes.h"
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

/* The lookup's upcoming words for `count` rows from `first` on. */
SPECIALISED void prefetch_ahead_of(const jb_lookup *lookup, size_t first, size_t count) {
    for (size_t k = 0; k < JB_COUNT_OF(lookup->upcoming); k++)
        for (size_t i = 0; lookup->upcoming[k] && i < count; i += LINE_WORDS)
            prefetch_to_l2(beyond(lookup->upcoming[k], 8 * (ptrdiff_t)(first + i)));
}

/* Puts the codes side by side, and repeats the last up to a multiple of 64: no pass has a tail. */
static void copy_codes(const jb_lookup *lookup, uint64_t *restrict out) {
    const uint64_t *codes = lookup->codes;
    size_t stride = lookup->stride, count = lookup->count, i = 0;
    if (lookup->is_unmixed)
        mix(codes, NULL, i = count, false, out);
    for (; stride == 1 && i + VEC_WORDS <= count; i += VEC_WORDS)
        vec_store(out + i, vec_load(codes + i));
    for (; stride == JB_ENTRY_WORDS && i + VEC_WORDS <= count; i += VEC_WORDS)
        vec_store(out + i, vec_codes((const jb_entry *)codes + i));
    for (; i < count; i++)
        out[i] = in_register(codes[i * stride]);
    for (; i % 64; i++)
        out[i] = out[i - 1];
}

static void unmark_from(size_t row, jb_found *found) {
    if (row % 64)
        found->matched[row / 64] &= ((uint64_t)1 << row % 64) - 1;
    for (size_t word = jb_divide_up(row, 64); word < JB_COUNT_OF(found->matched); word++)
        found->matched[word] = 0;
}
