/* Strings of any length.
 *
 * A string column is as wide as nearly all of its values need. If it `overflows`, a value that does
 * not fit is *long*: its lanes hold its id, a hash of its bytes, and the bytes are kept once in a
 * store beside the rows. The id ends in the byte 0xff, which ends no UTF-8 text; a value that fills
 * the width and does end so counts as long. Rows therefore move, sort and match as they always do,
 * and in columns of one width, equal values have equal lanes. A store refuses two values of one id,
 * so that equal lanes also mean equal values. */
#pragma once

#include "table/batch.h"

/* A view, without closing zero bytes. */
typedef struct {
    const char *bytes;
    size_t length;
} jb_text;

/* A column's last lane, and the one before it if there is one. */
typedef struct {
    uint64_t last, before;
} jb_text_id;

/* The widest that a string's lanes get, and so the room that jb_text_at needs. */
enum { JB_WIDEST_STRING = 1024 };

/* A store of long values; see files/text_store.h. */
struct jb_texts {
    /* False where it has no such value. The bytes stay valid until the next call but one. */
    bool (*find)(jb_texts *self, jb_text_id id, jb_text *text);
    jb_status (*add)(jb_texts *self, jb_text_id id, jb_text text);
    /* Set for good where a value could not be had. Whoever owns the store checks it at the end. */
    jb_status status;
};

/* Two stores as one, to be read only: it lets a batch name more than two. */
typedef struct {
    jb_texts texts;
    jb_texts *links[JB_SIDES];
} jb_text_chain;

/* All of a batch's stores as one, which may be `chain`, or NULL. */
jb_texts *jb_chain_texts(jb_texts *const stores[JB_SIDES], jb_text_chain *chain);

static inline bool jb_is_text_id(uint64_t last_lane) {
    return last_lane >> 56 == 0xff;
}

/* Without its padding. */
jb_text jb_unpadded_text(const void *bytes, size_t width);
/* Negative, zero or positive. */
int jb_compare_texts(jb_text a, jb_text b);

/* Whether any of a batch's rows may hold a long value. It only reads one lane. */
bool jb_may_hold_long_text(const jb_column *column, const jb_batch *batch);
/* Lists the rows, of at most JB_BATCH_ROWS, whose values are long and not null. */
size_t jb_list_long_texts(const jb_column *column, const jb_batch *batch, uint32_t *rows);
jb_text_id jb_text_id_at(const jb_column *column, const jb_batch *batch, size_t row);
/* From whichever of a batch's stores has it. */
jb_text jb_find_text(jb_texts *const stores[JB_SIDES], jb_text_id id);

/* A value that is not null, whether long or not. It may be a view of `room`. */
jb_text jb_text_at(const jb_schema *schema, const jb_column *column, const jb_batch *batch,
                   size_t row, char room[JB_WIDEST_STRING]);
/* Fills one row's value lanes, and adds a long value to the batch's first store. Fails where the
 * value is too long for a column that does not overflow. */
jb_status jb_put_text(const jb_schema *schema, const jb_column *column, jb_text text,
                      jb_batch *batch, size_t row);
/* Adds the long values of all columns of up to JB_BATCH_ROWS rows to `store`. */
jb_status jb_keep_long_texts(const jb_schema *schema, const jb_batch *batch, jb_texts *store);
