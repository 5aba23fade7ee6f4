/* An expression, made ready to compute its values for many rows at once. Private to this layer.
 *
 * Values lie side by side, one for each row that was picked. Numbers and times are words, with a
 * second lane only where a decimal needs it. Text is never copied to be kept: once an operation has
 * been computed, it gives each value when asked. */
#pragma once

#include "expr/evaluation.h"
#include "expr/type_facts.h"

typedef struct {
    const jb_batch *batch;
    const uint32_t *picks; /* NULL for the first `count` rows */
    size_t count;
} jb_picked_rows;

static inline uint32_t jb_picked_row(jb_picked_rows rows, size_t i) {
    return rows.picks ? rows.picks[i] : (uint32_t)i;
}

typedef struct jb_operation jb_operation;

/* One value, from operands that are not null. */
typedef jb_status jb_row_function(jb_operation *self, size_t i);

struct jb_operation {
    const jb_expr *expr;
    jb_type type;
    const jb_kernels *kernels;
    jb_operation **operands;
    size_t operand_count;

    jb_status (*compute)(jb_operation *self, jb_picked_rows rows);
    jb_row_function *compute_row; /* for jb_compute_by_row */
    /* Of a value that is not null. Valid until the next call, and past one of another operation. */
    jb_text (*text_at)(jb_operation *self, size_t i);
    void *state;

    union {
        const int64_t *low;
        const double *reals;
    };
    const int64_t *high;  /* as in table/decimal.h; NULL where all are 0 */
    const uint8_t *valid; /* NULL where there is no null */

    void *room;
    int64_t *high_room;
    uint8_t *valid_room;
};

/* NULL where memory ran out, as the arena then says. The second converts to `type`, which holds all
 * of the expression's values. */
jb_operation *jb_prepare(const jb_evaluation *evaluation, const jb_expr *expr);
jb_operation *jb_prepare_as(const jb_evaluation *evaluation, const jb_expr *expr, jb_type type);
/* A buffer with an item for each row of a batch. */
void *jb_take_row_items(const jb_evaluation *evaluation, size_t size);

static inline jb_status jb_evaluation_status(const jb_evaluation *evaluation) {
    return evaluation->arena ? evaluation->arena->status : JB_OK;
}

static inline jb_status jb_compute(jb_operation *operation, jb_picked_rows rows) {
    return operation->compute(operation, rows);
}

static inline bool jb_is_valid(const jb_operation *operation, size_t i) {
    return !operation->valid || operation->valid[i];
}

static inline jb_wide jb_integer_at(const jb_operation *operation, size_t i) {
    return operation->high ? jb_wide_of(operation->low[i], operation->high[i]) : operation->low[i];
}

/* For an operation that is null where any operand is. The first computes the operands, and the
 * second then calls `compute_row` for each value that is not null. The third does both. */
jb_status jb_compute_operands(jb_operation *self, jb_picked_rows rows);
jb_status jb_compute_each_row(jb_operation *self, size_t count);
jb_status jb_compute_by_row(jb_operation *self, jb_picked_rows rows);

/* For a row function. Fails where the operation's type cannot hold the value. */
jb_status jb_put_integer(jb_operation *self, size_t i, jb_wide value);
jb_status jb_refuse_overflow(const jb_operation *self);
/* Makes each NaN a null, as it is in a table. */
void jb_mark_nans(jb_operation *self, size_t count);

/* Each fills in the functions, the operands and the state for its kinds of expression. */
typedef void jb_preparation(const jb_evaluation *evaluation, jb_operation *self);
jb_preparation jb_prepare_column, jb_prepare_cast, jb_prepare_arithmetic, jb_prepare_test,
    jb_prepare_branches, jb_prepare_text_function, jb_prepare_time_function;
/* As they are, or all converted to `type` if that is given. */
void jb_prepare_operands(const jb_evaluation *evaluation, const jb_type *type, jb_operation *self);

/* The value of an expression that reads no column. */
jb_status jb_compute_constant(jb_region *region, const jb_expr *expr, jb_constant *value);
/* Halves go away from zero. */
jb_wide jb_divide_rounding(jb_wide value, unsigned digits);
/* By the digits that the double shows. False where it has more than 38 of them. */
bool jb_real_as_decimal(double real, unsigned scale, jb_wide *unscaled);
