/* Packed rows, partitioned by code as they arrive, in pages that spill when memory runs out.
 *
 * Each partition has one open page. When that fills, it stays in memory while the pool is within
 * its allowance, and otherwise goes to the spill file and is used again. So a join that nearly fits
 * spills little, and nothing has to be decided in advance. New pages come from what the inputs give
 * up, before they come from the budget. */
#pragma once

#include "exec/relation.h"
#include "files/spill_file.h"
#include "join/rows.h"

typedef struct {
    /* Set by the caller. */
    jb_session *session;
    jb_relation *const *inputs; /* by side; or NULL */
    size_t page_bytes, slab_bytes;
    uint64_t allowance; /* in bytes; open pages may go beyond it */

    jb_arena arena;
    uint64_t in_use;
    char *slab, *slab_end;
    void *free_pages; /* linked through their first words */
    jb_spill_file file;
} jb_page_pool;

void jb_pool_open(jb_page_pool *pool);
void jb_pool_close(jb_page_pool *pool);

typedef struct {
    uint64_t *rows; /* NULL once spilled */
    uint64_t offset;
} jb_page;

typedef struct {
    jb_page *pages; /* all full but the last, which is open */
    size_t page_count;
} jb_partition;

typedef struct {
    jb_page_pool *pool;
    size_t words, page_rows;
    unsigned shared_bits, bits; /* 2^bits partitions, on the code's bits below the shared ones */
    jb_partition *partitions;
    jb_bins bins;
} jb_store;

jb_store jb_store_open(jb_page_pool *pool, size_t words, unsigned shared_bits, unsigned bits);
/* Gives the pages back. Takes a zeroed store too. */
void jb_store_close(jb_store *store);

jb_status jb_store_append(jb_store *store, const uint64_t *rows, size_t count);
/* For a caller that fills `bins` itself and has found one full. */
jb_status jb_store_open_page(jb_store *store, size_t number);
uint64_t jb_store_rows(const jb_store *store, size_t partition);

typedef struct {
    const jb_store *store;
    size_t partition, batch_rows;
    uint64_t *buffer; /* of one page, for those that were spilled */
    uint64_t next_row, rows;
} jb_store_reader;

/* The stream is valid while `reader` is. */
jb_stream jb_store_stream(const jb_store *store, size_t partition, size_t batch_rows,
                          uint64_t *buffer, jb_store_reader *reader);
