/* Entries, and the memory that an index on them takes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What kernels sort and search: a row of one or two words itself, else a code and a row number. */
typedef struct {
    uint64_t code, value;
} jb_entry;

enum { JB_ENTRY_WORDS = 2, JB_SENTINEL_ENTRIES = 8, JB_MOST_SLOTTED_ROWS = 1 << 17 };
enum {
    JB_FEWEST_PIECES = 16,
    JB_MOST_PIECES = 1024
}; /* into which a sort first splits its input */
#define JB_MAX_BLOCK_ROWS ((uint64_t)1 << 31)

/* For `rows` entries: the buckets of a hash table's directory, and the bits that a sort counts. */
uint64_t jb_directory_buckets(uint64_t rows);
unsigned jb_counting_bits(uint64_t rows);
/* The top bits that split entries into about so many pieces. */
unsigned jb_piece_bits(uint64_t pieces);
/* The room of a directory, which a sort uses first for its counters or its slots. */
uint64_t jb_directory_bytes(uint64_t rows);
/* The memory that a block of packed rows takes, with a sorted index on them or without. */
uint64_t jb_block_bytes(uint64_t rows, size_t words, bool indexed);
/* The inverse: the most rows that fit `bytes`, below JB_MAX_BLOCK_ROWS. */
uint64_t jb_block_rows_within(uint64_t bytes, size_t words, bool indexed);
/* How many rows can be sorted or hashed within a cache of `bytes`. */
size_t jb_rows_within_cache(uint64_t bytes, size_t words);
