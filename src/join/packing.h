/* The packed row format, in which rows travel and wait.
 *
 * A packed row is a whole number of 64-bit words: the key words, then the other lanes. The first
 * key word is replaced by the row's code, a hash of all key words from which that word can be had
 * back. So kernels read nothing but word 0, whatever the key's types, and the hash adds no bytes.
 * Rows with a null in the condition never travel, so the condition's validity lanes are left out.
 */
#pragma once

#include "join/join.h"
#include "kernel/entry.h"

/* The most in a batch of this join: a multiple of 64, and fewer for wide rows. */
size_t jb_batch_rows(const jb_join *join);

typedef enum { JB_NOT_PACKED, JB_IN_KEY, JB_IN_PAYLOAD } jb_placement;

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
    const jb_join *join;
    jb_comparison *keys, *residuals; /* the terms that the code covers, and the others; owned */
    size_t key_count, residual_count;
    size_t key_words;
    jb_row_format formats[JB_SIDES];
    size_t batch_rows;
} jb_packing;

/* Whether rows with equal keys may still fail to match. */
static inline bool jb_has_residuals(const jb_packing *packing) {
    return packing->residual_count > 0 || packing->join->condition;
}

/* Without `keyed`, as in a nested loop, every term is a residual and rows have no code. */
void jb_packing_make(const jb_join *join, bool keyed, jb_packing *packing);
void jb_packing_free(jb_packing *packing);

/* An upper bound on the batch buffers that one run needs, whatever its strategy. */
uint64_t jb_packing_buffer_bytes(const jb_packing *packing);
