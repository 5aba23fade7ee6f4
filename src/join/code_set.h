/* A fixed set of codes, with a perfect hash: a test is two loads, whatever the set's size.
 *
 * A code's low bits pick its bucket, and the bucket's multiplier then picks its slot. Multipliers
 * are tried, for the fullest buckets first, until each code of the bucket gets a free slot. */
#pragma once

#include "base/memory.h"
#include "kernel/kernels.h"

typedef struct {
    uint64_t *multipliers, *slots;
    uint64_t bucket_mask, slot_mask;
} jb_code_set;

/* Takes one or more distinct codes; check the arena's status. Codes that were crafted so that
 * dozens share their low bits may be left out, the later ones first, and alike on every rank. */
jb_code_set jb_code_set_of(jb_arena *arena, const uint64_t *codes, size_t count);

/* Marks which of a batch's codes are in the set. */
void jb_mark_codes(const jb_kernels *kernels, const jb_code_set *set, const uint64_t *codes,
                   size_t count, uint64_t *bitmap);
