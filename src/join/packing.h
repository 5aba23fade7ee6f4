/* The packed row format, in which rows travel and wait.
 *
 * A packed row is a whole number of 64-bit words: the key words, then the other lanes. The first
 * key word is replaced by the row's code, a hash of all key words from which that word can be had
 * back. So kernels read nothing but word 0, whatever the key's types, and the hash adds no bytes.
 * Rows with a null in the condition never travel, so the condition's validity lanes are left out.
 */
#pragma once

#include "table/query.h"

enum { JB_BATCH_ROWS = 1024 }; /* the most in any batch */

/* The most in a batch of this join: a multiple of 64, and fewer for wide rows. */
size_t jb_batch_rows(const jb_query *query);

typedef enum { JB_LEFT_OUT, JB_IN_KEY, JB_IN_PAYLOAD } jb_placement;

typedef struct {
    jb_placement placement;
    uint32_t word, shift;
} jb_place;

typedef struct {
    const jb_schema *schema;
    size_t words;
    jb_place *places; /* by lane; owned */
} jb_row_format;

typedef struct {
    const jb_query *query;
    jb_comparison *keys, *residuals; /* the terms that the code covers, and the others; owned */
    size_t key_count, residual_count;
    size_t key_words;
    jb_row_format formats[JB_SIDES];
    size_t batch_rows;
} jb_layout;

/* Without `keyed`, as in a nested loop, every term is a residual and rows have no code. */
void jb_layout_make(const jb_query *query, bool keyed, jb_layout *layout);
void jb_layout_free(jb_layout *layout);

/* An upper bound on the batch buffers that one run needs, whatever its strategy. */
uint64_t jb_layout_buffer_bytes(const jb_layout *layout);

/* What kernels sort and search: a row of one or two words itself, else a code and a row number. */
typedef struct {
    uint64_t code, value;
} jb_entry;

enum { JB_ENTRY_WORDS = 2, JB_SENTINEL_ENTRIES = 8, JB_MOST_SLOTTED_ROWS = 1 << 17 };
#define JB_MAX_BLOCK_ROWS ((uint64_t)1 << 31)

/* For `rows` entries: the buckets of a hash table's directory, and the bits that a sort counts. */
uint64_t jb_directory_buckets(uint64_t rows);
unsigned jb_counting_bits(uint64_t rows);
/* The memory that a block of packed rows takes, with a sorted index on them or without. */
uint64_t jb_block_bytes(uint64_t rows, size_t words, bool indexed);
/* The inverse: the most rows that fit `bytes`, below JB_MAX_BLOCK_ROWS. */
uint64_t jb_block_rows_within(uint64_t bytes, size_t words, bool indexed);
