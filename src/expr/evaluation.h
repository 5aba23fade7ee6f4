/* Evaluates expressions on a batch at a time. An attribute is the input's column of its key's name.
 * Parameters are read when these open. Buffers come from the arena, if there is one, and the rest
 * from the region.
 */
#pragma once

#include "expr/expression.h"
#include "kernel/kernels.h"

/* Some of a batch's rows, in rising order. */
typedef struct {
    size_t count;
    bool is_all; /* and `rows` is then not filled in */
    uint32_t rows[JB_PICKS_SIZE];
} jb_selection_vector;

static inline const uint32_t *jb_picks_of(const jb_selection_vector *picks) {
    return picks->is_all ? NULL : picks->rows;
}

/* After a kernel has listed `count` of the picks in `rows`. */
static inline void jb_keep_picks(jb_selection_vector *picks, size_t count) {
    picks->is_all &= count == picks->count;
    picks->count = count;
}

typedef struct {
    jb_region *region;
    jb_arena *arena;
    const jb_kernels *kernels;
    const jb_schema *input;
    size_t batch_rows; /* the most in a batch, up to JB_BATCH_ROWS */
    int64_t first_row_id;
} jb_evaluation;

typedef struct jb_selector jb_selector;

jb_status jb_selector_open(const jb_evaluation *evaluation, const jb_expr *predicate,
                           jb_selector **selector);
/* Narrows `picks` to the rows for which the predicate is true, and reads no others. The batch may
 * be of any length, as long as the picks are no more than `batch_rows`. */
jb_status jb_select(jb_selector *selector, const jb_batch *batch, jb_selection_vector *picks);
/* Roughly what a row costs it, where a test of one lane's range costs 1. */
double jb_selector_cost(const jb_selector *selector);

/* The column, without a name, that holds the values of `expr`. A bare column keeps its stored form,
 * and shares its `stored_type`. Any other has the *plain* form of its type, whose values sort as
 * stored: see jb_plain_column. */
jb_column jb_column_for(const jb_expr *expr, const jb_schema *input);
/* The plain form for the values of `column`: int64, float64, a bool, a string of the same form, or
 * for a decimal of more than 18 digits a wide one (table/decimal.h). */
jb_column jb_plain_column(const jb_column *column);
/* The same for any type but text. */
jb_column jb_column_of_type(jb_type type, bool has_nulls);
/* Whether rows can be sorted, and least and greatest found, by what `column` stores. */
bool jb_sorts_as_stored(const jb_column *column);
/* Whether the same value lanes mean the same in both. */
bool jb_share_form(const jb_column *a, const jb_column *b);
/* One that holds the values of both, which have one type: their own form if they share it. */
jb_column jb_common_column(const jb_column *a, const jb_column *b);

typedef struct jb_projector jb_projector;

/* `output` has a column for each expression: its jb_column_for, or what the two functions above
 * make of that. Where it is an input's own, the lanes are passed on and not copied. */
jb_status jb_projector_open(const jb_evaluation *evaluation, jb_exprs exprs,
                            const jb_schema *output, jb_projector **projector);
/* The result, with its long strings, is valid until the next call. */
jb_status jb_project(jb_projector *projector, const jb_batch *batch, const jb_batch **result);
/* Takes NULL too. */
void jb_projector_close(jb_projector *projector);
