/* Tests comparisons on a batch at once: a filter, or the terms of a join that the code leaves. */
#pragma once

#include "kernel/kernels.h"
#include "table/order.h"

/* One bit per row of a batch. */
typedef struct {
    uint64_t words[JB_BATCH_ROWS / 64];
} jb_row_bits;

jb_row_bits jb_first_bits(size_t count);
size_t jb_count_bits(const jb_kernels *kernels, const jb_row_bits *bits);

typedef struct {
    const jb_kernels *kernels;
    const jb_comparison *terms;
    size_t count;
    size_t *word_counts; /* by term */
    uint64_t **buffers[JB_SIDES];
    const int64_t **operands[JB_SIDES]; /* the order words of all terms, in turn */
    /* For strings that overflow: their stores, and by term, the rows whose operands are ids. */
    jb_texts *texts[JB_SIDES][JB_SIDES];
    jb_row_bits *long_rows[JB_SIDES];
    uint64_t *text_room; /* for a value of each side */
} jb_predicate;

void jb_predicate_take(jb_arena *arena, const jb_kernels *kernels, const jb_comparison *terms,
                       size_t count, size_t batch_rows, jb_predicate *predicate);

/* Sets one side's values. They may be a view of `batch`, unless `copy` is set. Nulls are the
 * caller's to rule out. */
void jb_predicate_load(jb_predicate *predicate, jb_side side, const jb_schema *schema,
                       const jb_batch *batch, bool copy);

/* Clears the bit of each row i for which the two sides' rows i fail a term. */
void jb_predicate_test_pairs(const jb_predicate *predicate, size_t count, jb_row_bits *passing);
/* The same for one `row` of `side` against each row of the other. */
void jb_predicate_test_row(const jb_predicate *predicate, jb_side side, size_t row, size_t count,
                           jb_row_bits *passing);

/* One side's value of one term, kept apart from its batch: jb_kept_value_words words. Its long
 * strings must be in the stores of the batch that was last loaded on that side. */
typedef struct {
    jb_side side;
    const int64_t *words;
} jb_kept_value;

static inline size_t jb_kept_value_words(const jb_predicate *predicate, size_t term) {
    return predicate->word_counts[term] + 1;
}

/* The first order word of each row that is loaded. */
const int64_t *jb_predicate_operands(const jb_predicate *predicate, jb_side side, size_t term);
void jb_keep_value(const jb_predicate *predicate, jb_side side, size_t term, size_t row,
                   int64_t *words);
/* Negative, zero or positive. */
int jb_compare_kept(const jb_predicate *predicate, size_t term, jb_kept_value a, jb_kept_value b);

/* Clear the bit of each row whose byte is 0, or where `column` is null. */
void jb_clear_zeros(const jb_kernels *kernels, const uint8_t *bytes, size_t count,
                    jb_row_bits *passing);
void jb_clear_nulls(const jb_kernels *kernels, const jb_column *column, const jb_batch *batch,
                    jb_row_bits *passing);
