/* Packed rows of one side held in memory at once, with room for an index on them. */
#pragma once

#include "join/fetch.h"

enum { JB_MOST_STRETCHES = 128 };

typedef struct {
    size_t words, capacity, count;
    uint64_t *rows;
    jb_entry *unsorted; /* the rows themselves, where they are two words */
    jb_index index;
    bool sorted;
    /* Its first rows may be left where the stream keeps them, until they are sorted. */
    jb_stretch stretches[JB_MOST_STRETCHES];
    size_t stretch_count, borrowed_rows;
} jb_block;

/* Lays an empty block out in `memory`, which has jb_block_bytes() of room. */
jb_block jb_block_place(void *memory, size_t capacity, size_t words, bool indexed);
/* The same in memory from `arena`; check its status. */
jb_block jb_block_take(jb_arena *arena, size_t capacity, size_t words, bool indexed);

/* Packs rows from `stream` after those in the block, until it might hold more than `limit` or the
 * stream ends. `*left` bounds the rows that the stream still has, and is kept up to date. */
jb_status jb_block_fill(jb_block *block, size_t limit, jb_fetcher *packer, const jb_stream *stream,
                        uint64_t *left);
/* The same for a block that will be sorted next, which spares it a copy of rows that last. */
jb_status jb_block_fill_to_sort(jb_block *block, jb_fetcher *packer, const jb_stream *stream,
                                uint64_t *left);
void jb_block_clear(jb_block *block);

/* Sorts the rows by code. All codes have the same top `shared_bits`. */
void jb_block_sort(const jb_kernels *kernels, unsigned shared_bits, size_t cache_entries,
                   jb_block *block);
/* In place of that, for rows that came in order. */
void jb_block_take_as_sorted(jb_block *block);
/* Makes a sorted block ready to be probed. */
void jb_block_hash(const jb_kernels *kernels, jb_coding coding, jb_block *block);
/* Parts of those two, for join/shared_build.h. The first gives rows their unsorted entries. */
void jb_block_list_entries(const jb_block *block, size_t first, size_t end);
void jb_block_hash_part(const jb_kernels *kernels, jb_coding coding, size_t part, size_t parts,
                        jb_block *block);

/* All rows, in sorted order once they are sorted. */
jb_rows jb_block_rows(const jb_block *block);
/* The rows that a lookup found in it. They can only be fetched from. */
jb_rows jb_found_rows(const jb_block *block, const jb_found *found, size_t count);
