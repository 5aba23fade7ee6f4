/* Keeps rows of words where they were made until all are there, and then sends them on. A sink may
 * be called from within an exchange, so it cannot send them at once. What does not fit spills. */
#pragma once

#include "comm/exchange.h"
#include "exec/shuffle/store.h"
#include "exec/word_format.h"

/* Must stay where it is. */
typedef struct {
    jb_session *session;
    const jb_schema *schema; /* of the batches that the rows are made of */
    jb_reservation reservation;
    jb_page_pool pool;
    jb_store store;
    jb_text_store texts, arrived_texts;
} jb_stash;

/* Close it even where it was only zeroed. */
void jb_stash_open(jb_session *session, const jb_schema *schema, size_t words, uint64_t allowance,
                   jb_stash *stash);
void jb_stash_close(jb_stash *stash);

jb_status jb_stash_add(jb_stash *stash, const uint64_t *rows, size_t count);
/* Gives back what it has not taken of its allowance. A cache's worth of rows may still be added. */
void jb_stash_seal(jb_stash *stash);
/* Gives `sink` all rows, in up to a batch at a time. */
jb_status jb_stash_visit(jb_stash *stash, jb_row_sink sink);

/* Part of a row that may have long strings. */
typedef struct {
    const jb_word_format *format;
    size_t offset;
} jb_row_part;

typedef struct {
    /* NULL for the owner of the code in the row's first word. It must not vary between calls. */
    int (*rank_of)(const void *self, const uint64_t *row, uint64_t number);
    const void *self;
    const jb_row_part *parts;
    size_t part_count;
} jb_stash_route;

/* Collective, both. The first sends the long strings ahead, to `arrived_texts`, and then divides
 * the free memory for the second, after which the stash is empty. */
jb_status jb_stash_prepare(jb_stash *stash, const jb_stash_route *route, jb_shuffle_sizes *sizes);
jb_status jb_stash_send(jb_stash *stash, const jb_stash_route *route, const jb_shuffle_sizes *sizes,
                        jb_row_sink sink);
/* Fails where a long string could not be read back. */
jb_status jb_stash_status(const jb_stash *stash);
