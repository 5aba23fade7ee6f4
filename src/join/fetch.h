/* Gets chosen columns of chosen rows as lanes, whichever form the rows are in, and packs lanes into
 * rows. What is already in the right form is not copied. */
#pragma once

#include "join/rows.h"

/* Buffers for one batch of one side. */
typedef struct {
    const jb_kernels *kernels;
    const jb_packing *packing;
    const jb_row_format *format;
    const jb_coding *coding;
    jb_texts *texts;  /* has the long strings of packed rows; or NULL */
    uint64_t **words; /* one lane per word of a packed row */
    jb_batch spare;
    jb_batch batch;            /* the lanes last fetched */
    const uint64_t **key_view; /* and their key words after the first */
} jb_fetcher;

/* What to fetch, worked out once. */
typedef struct {
    uint32_t *lanes;
    size_t lane_count;
    size_t first_word, end_word;
    bool decode, other_key_words;
} jb_wanted;

/* Check `arena->status` after either. */
void jb_fetcher_take(jb_arena *arena, const jb_kernels *kernels, const jb_packing *packing,
                     jb_side side, const jb_coding *coding, jb_fetcher *fetcher);
jb_wanted jb_want_nothing(jb_arena *arena, const jb_fetcher *fetcher);

/* Each column may be added once. */
void jb_want_column(const jb_fetcher *fetcher, const jb_column *column, jb_wanted *wanted);
/* The key words that equal codes leave unproven. */
void jb_want_other_key_words(const jb_fetcher *fetcher, jb_wanted *wanted);

/* `picks` may be NULL for the first `count` rows. The result is valid until the next call. */
const jb_batch *jb_fetch(jb_fetcher *fetcher, const jb_wanted *wanted, const jb_rows *rows,
                         const uint32_t *picks, size_t count);

/* The words of a batch that is in lanes. Valid until the next call of any of these. */
jb_word_lanes jb_words_of(jb_fetcher *fetcher, const jb_rows *rows);
/* Writes a batch of rows, in either form but not in a sorted order, packed to `out`. */
void jb_pack(jb_fetcher *fetcher, const jb_rows *rows, uint64_t *out);
