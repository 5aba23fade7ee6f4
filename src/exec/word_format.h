/* Rows as unsigned words that compare as the rows do, first word first, and from which the rows can
 * be had back. Equal values, and so all nulls, have equal words. Sorts and groups work on these. */
#pragma once

#include "kernel/kernels.h"
#include "table/text.h"

typedef struct {
    uint32_t word;
    uint8_t shift, bits;
} jb_word_field;

typedef struct {
    /* Set by the caller. Columns that are not ordered come last, and fill gaps where they can. */
    const jb_column *column;
    bool is_ordered, is_descending, has_nulls_first;
    bool keeps_minus_zero; /* which otherwise equals, and becomes, 0 */

    jb_word_field *fields; /* by lane */
} jb_word_column;

typedef struct {
    const jb_kernels *kernels;
    const jb_schema *schema;
    jb_word_column *columns; /* owned */
    size_t count, words;
    unsigned free_bits; /* of the word that has the most, and which that is */
    size_t open_word;
    bool orders_long_texts;
    jb_texts *texts; /* has those; set by the caller */
} jb_word_format;

/* Without columns. The first `words` words of a row are the caller's, and are encoded as 0. */
jb_word_format jb_word_format_of(const jb_kernels *kernels, const jb_schema *schema, size_t words);
void jb_add_word_column(jb_word_format *format, jb_word_column column);
void jb_word_format_free(jb_word_format *format);

/* Fills a lane for each word. */
void jb_encode_words(const jb_word_format *format, const jb_batch *batch, uint64_t *const *words);
/* Fills the lanes of one column from up to a batch of rows, which lie `stride` words apart. */
void jb_decode_words(const jb_word_format *format, const jb_word_column *column,
                     const uint64_t *rows, size_t stride, size_t count, void *const *lanes);

/* Negative, zero or positive. Unlike their words alone, this orders long strings too. */
int jb_compare_word_rows(const jb_word_format *format, const uint64_t *a, const uint64_t *b);
/* False unless the row has a long string in this column. */
bool jb_long_text_in(const jb_word_column *column, const uint64_t *row, jb_text_id *id);
/* Replaces each long string that orders the row by its start, so that any rank can compare it. */
void jb_shorten_long_texts(const jb_word_format *format, uint64_t *row);
