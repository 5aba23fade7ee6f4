/* What one rank keeps of a column while its rows go by, in memory that does not grow with them.
 *
 * Values are kept in a sortable form: `sortable_bytes` bytes that sort by memcmp as the values do.
 */
#pragma once

#include "comm/comm.h"
#include "stats/datum.h"
#include "stats/distinct_counter.h"
#include "table/text.h"

typedef struct {
    const jb_column *column;
    jb_kind kind; /* and width, of the values given: a wide decimal's are its nearest doubles */
    size_t width, sortable_bytes;
    uint64_t values, text_bytes; /* nulls left out */
    unsigned char min[JB_DATUM_TEXT_BYTES], max[JB_DATUM_TEXT_BYTES];
    jb_distinct_counter distinct;
    unsigned char *sample; /* owned */
    size_t sampled;
} jb_column_sketch;

size_t jb_sortable_bytes(const jb_column *column);
jb_datum jb_datum_of(const jb_column_sketch *sketch, const unsigned char *sortable);

void jb_sketch_start(jb_column_sketch *sketch, const jb_column *column, size_t most_sampled);
void jb_sketch_free(jb_column_sketch *sketch);

/* For numbers. `valid` is as jb_batch_get_validity gives it. */
void jb_sketch_add(jb_column_sketch *sketch, const unsigned char *values, const uint8_t *valid,
                   size_t count);
void jb_sketch_add_text(jb_column_sketch *sketch, jb_text text);
/* These keep in the sample one value, which is not null and has been added. */
void jb_sketch_sample(jb_column_sketch *sketch, const unsigned char *value);
void jb_sketch_sample_text(jb_column_sketch *sketch, jb_text text);

/* Collective. Leaves rank 0's sketch describing the whole column, with its sample sorted. */
void jb_sketch_merge(const jb_comm *comm, jb_column_sketch *sketch);
