/* The key by which a table is bucketed. A row's bucket follows from the same bits of its code as
 * its rank in a shuffle does, so a range of buckets is what a rank would be sent. */
#pragma once

#include "kernel/kernels.h"
#include "source/source.h"
#include "table/order.h"

typedef struct {
    const jb_kernels *kernels;
    const jb_schema *schema;
    jb_comparison columns[JB_MOST_BUCKET_KEYS]; /* each with itself */
    size_t count;
} jb_bucket_key;

/* Fails with JB_USAGE where a column is missing, or has values whose code depends on the table. */
jb_status jb_bucket_key_of(const jb_kernels *kernels, const jb_schema *schema,
                           const jb_bucketing *buckets, jb_bucket_key *key);

/* For up to a batch of rows. One with a null in its key has the code 0. */
void jb_bucket_codes(const jb_bucket_key *key, const jb_batch *batch, uint64_t *codes);

static inline uint64_t jb_bucket_of(uint64_t code, uint64_t buckets) {
    return jb_bin_of(code, 0, (uint32_t)buckets);
}

/* Whether it is one column whose values a word holds in their order. */
bool jb_is_simple_key(const jb_bucket_key *key);
/* Of such a key; the least there is for a null. */
int64_t jb_simple_key_at(const jb_schema *schema, const jb_column *column, const jb_batch *batch,
                         size_t row);
