/* The steps by which several builders make one hash table of a block that they all see. It comes
 * out as jb_block_sort and jb_block_hash would leave it.
 *
 * Each splits its share of the rows into pieces by the code's top bits, sorts a range of the
 * pieces, and fills a range of the directory. All must have finished a step before any takes the
 * next. */
#pragma once

#include "join/block.h"

typedef struct {
    /* Set by the caller. Each builder has its own description of the block. */
    const jb_kernels *kernels;
    jb_block *block;
    size_t builder, builders, cache_entries;

    unsigned bits;
    uint32_t counts[JB_MOST_PIECES]; /* of this builder's rows in each of the 2^bits pieces */
    uint32_t starts[JB_MOST_PIECES + 1];
} jb_shared_build;

void jb_build_count(jb_shared_build *build);
/* Takes the sums of `counts` over this builder and those before it, and over all. */
void jb_build_split(jb_shared_build *build, const uint32_t *so_far, const uint32_t *totals);
/* Returns whether a code repeats in this builder's pieces. */
bool jb_build_sort(const jb_shared_build *build);
/* `repeats` is whether any builder found that. */
void jb_build_hash(const jb_shared_build *build, jb_coding coding, bool repeats);
