/* Rows held as lanes (see schema.h), and the two ends of a flow of them. */
#pragma once

#include "base/memory.h"
#include "table/schema.h"

enum { JB_BATCH_ROWS = 1024 }; /* the most in any batch that is passed on */

/* A multiple of 64 that keeps a batch in the L2 cache on its way through several buffers. */
size_t jb_rows_per_batch(size_t row_bytes);

typedef struct jb_texts jb_texts;

/* A view of `rows` rows. A validity lane holds 1 for a value and 0 for a null, and what lies under
 * a null is unspecified. In a batch that is only read, a NULL validity lane means no nulls, and a
 * NULL value lane reads as zeros (as NaN, for a float). */
typedef struct {
    size_t rows;
    void **lanes;              /* one per lane of the schema */
    jb_texts *texts[JB_SIDES]; /* where its long strings are (see text.h); either may be NULL */
} jb_batch;

/* Item `index` of a lane, extended to 64 bits. With a constant `width`, loops over it vectorise. */
static inline uint64_t jb_item_as_word(const void *items, size_t width, bool is_signed,
                                       size_t index) {
    switch (width) {
    case 1:
        return is_signed ? (uint64_t)((const int8_t *)items)[index]
                         : ((const uint8_t *)items)[index];
    case 2:
        return is_signed ? (uint64_t)((const int16_t *)items)[index]
                         : ((const uint16_t *)items)[index];
    case 4:
        return is_signed ? (uint64_t)((const int32_t *)items)[index]
                         : ((const uint32_t *)items)[index];
    default:
        return ((const uint64_t *)items)[index];
    }
}

/* JB_BATCH_ROWS items that say what a NULL value lane of the column does. */
const void *jb_blank_lane(const jb_column *column);

/* Room for `rows` rows. Check `arena->status` before use. */
jb_batch jb_batch_take(jb_arena *arena, const jb_schema *schema, size_t rows);
/* The same for `count` lanes of `rows` words each. */
uint64_t **jb_take_word_lanes(jb_arena *arena, size_t count, size_t rows);

/* Points the lanes of `view` at `count` rows of `batch`, starting at `first`. */
void jb_batch_slice(const jb_schema *schema, const jb_batch *batch, size_t first, size_t count,
                    jb_batch *view);

/* Points the lanes of a column of `view` at those of one of `batch` that has the same form. */
void jb_share_lanes(const jb_column *from, const jb_batch *batch, const jb_column *to,
                    jb_batch *view);

/* Copies `count` rows from row `first` on to row `at` of `to`, spelling out the NULL lanes. */
void jb_batch_copy(const jb_schema *schema, const jb_batch *from, size_t first, size_t count,
                   jb_batch *to, size_t at);

/* Between lanes and `count` consecutive values of `column->width` bytes each, as files hold them.
 * `first` is the row of the batch at which they start. Validity is left to the caller. */
void jb_batch_put_values(const jb_schema *schema, const jb_column *column, const void *values,
                         size_t first, size_t count, jb_batch *batch);
void jb_batch_get_values(const jb_schema *schema, const jb_column *column, const jb_batch *batch,
                         size_t first, size_t count, void *values);
/* Writes 1 or 0 for each of `count` rows, taking NaN for null. */
void jb_batch_get_validity(const jb_column *column, const jb_batch *batch, size_t first,
                           size_t count, uint8_t *valid);

/* Consumes batches. A batch is valid only during the call. */
typedef struct {
    jb_status (*consume)(void *self, const jb_batch *batch);
    void *self;
    /* The same for the rows whose bit is set. NULL in a sink that would have to copy them. */
    jb_status (*consume_selected)(void *self, const jb_batch *batch, const uint64_t *selected);
} jb_sink;
