#include "expr/operation.h"

#include "base/numbers.h"
#include "expr/typing.h"

#include <math.h>
#include <string.h>

void *jb_take_row_items(const jb_evaluation *evaluation, size_t size) {
    size_t count = evaluation->batch_rows + JB_PICKS_SIZE - JB_BATCH_ROWS;
    return evaluation->arena ? jb_take(evaluation->arena, count, size)
                             : jb_region_new(evaluation->region, count, size);
}

static jb_status leave_as_it_is(jb_operation *self, jb_picked_rows rows) {
    (void)self;
    (void)rows;
    return JB_OK;
}

static jb_text constant_text(jb_operation *self, size_t i) {
    (void)i;
    return self->expr->constant->text;
}

static void prepare_constant(const jb_evaluation *evaluation, jb_operation *self) {
    const jb_constant *constant = self->expr->constant;
    self->compute = leave_as_it_is;
    self->text_at = constant_text;
    if (constant->is_null)
        self->valid = memset(self->valid_room, 0, evaluation->batch_rows);
    self->high = jb_fits_int64(constant->integer) ? NULL : self->high_room;
    for (size_t i = 0; i < evaluation->batch_rows; i++) {
        if (self->type.kind == JB_DOUBLE_TYPE)
            ((double *)self->room)[i] = constant->is_null ? NAN : constant->real;
        else
            ((int64_t *)self->room)[i] = (int64_t)constant->integer;
        if (self->high)
            self->high_room[i] = jb_high_of(constant->integer);
    }
}

static jb_status number_rows(jb_operation *self, jb_picked_rows rows) {
    int64_t *next = self->state;
    for (size_t i = 0; i < rows.count; i++)
        ((int64_t *)self->room)[i] = (*next)++;
    return JB_OK;
}

static void prepare_row_ids(const jb_evaluation *evaluation, jb_operation *self) {
    self->compute = number_rows;
    self->state = jb_region_copy(evaluation->region, &evaluation->first_row_id, 1, sizeof(int64_t));
}

static jb_preparation *const preparations[] = {
    [JB_COLUMN_OP] = jb_prepare_column,
    [JB_CONSTANT_OP] = prepare_constant,
    [JB_PARAMETER_OP] = prepare_constant,
    [JB_CAST_OP] = jb_prepare_cast,
    [JB_NEGATE_OP] = jb_prepare_arithmetic,
    [JB_ADD_OP] = jb_prepare_arithmetic,
    [JB_SUBTRACT_OP] = jb_prepare_arithmetic,
    [JB_MULTIPLY_OP] = jb_prepare_arithmetic,
    [JB_DIVIDE_OP] = jb_prepare_arithmetic,
    [JB_REMAINDER_OP] = jb_prepare_arithmetic,
    [JB_ABS_OP] = jb_prepare_arithmetic,
    [JB_ROUND_OP] = jb_prepare_arithmetic,
    [JB_COMPARE_OP] = jb_prepare_test,
    [JB_AND_OP] = jb_prepare_branches,
    [JB_OR_OP] = jb_prepare_branches,
    [JB_NOT_OP] = jb_prepare_test,
    [JB_IS_NULL_OP] = jb_prepare_test,
    [JB_IN_OP] = jb_prepare_test,
    [JB_LIKE_OP] = jb_prepare_text_function,
    [JB_CASE_OP] = jb_prepare_branches,
    [JB_COALESCE_OP] = jb_prepare_branches,
    [JB_EXTRACT_OP] = jb_prepare_time_function,
    [JB_SUBSTRING_OP] = jb_prepare_text_function,
    [JB_LENGTH_OP] = jb_prepare_text_function,
    [JB_ONLY_ROW_OP] = jb_prepare_branches,
    [JB_ROW_ID_OP] = prepare_row_ids,
};

jb_operation *jb_prepare(const jb_evaluation *evaluation, const jb_expr *expr) {
    jb_operation *self = jb_region_new(evaluation->region, 1, sizeof *self);
    *self = (jb_operation){.expr = expr,
                           .type = expr->type,
                           .kernels = evaluation->kernels,
                           .compute = jb_compute_by_row,
                           .room = jb_take_row_items(evaluation, sizeof(int64_t)),
                           .valid_room = jb_take_row_items(evaluation, 1)};
    self->low = self->room;
    if (jb_is_wide_type(expr->type))
        self->high_room = jb_take_row_items(evaluation, sizeof(int64_t));
    if (jb_evaluation_status(evaluation) == JB_OK)
        preparations[expr->op](evaluation, self);
    return jb_evaluation_status(evaluation) == JB_OK ? self : NULL;
}

jb_operation *jb_prepare_as(const jb_evaluation *evaluation, const jb_expr *expr, jb_type type) {
    bool has_same_words = jb_is_exact_number(type)
                              ? expr->type.scale == type.scale
                              : expr->type.kind == type.kind && expr->type.scale == type.scale;
    if (has_same_words)
        return jb_prepare(evaluation, expr);
    jb_region *region = evaluation->region;
    jb_expr cast = {
        .op = JB_CAST_OP, .type = type, .operands = jb_exprs_of(region, expr, NULL, NULL)};
    return jb_prepare(evaluation, jb_fold(region, jb_new_expr(region, cast)));
}

void jb_prepare_operands(const jb_evaluation *evaluation, const jb_type *type, jb_operation *self) {
    jb_exprs operands = self->expr->operands;
    self->operand_count = operands.count;
    self->operands = jb_region_new(evaluation->region, operands.count, sizeof *self->operands);
    for (size_t i = 0; i < operands.count; i++)
        self->operands[i] = type ? jb_prepare_as(evaluation, operands.items[i], *type)
                                 : jb_prepare(evaluation, operands.items[i]);
}

jb_status jb_compute_operands(jb_operation *self, jb_picked_rows rows) {
    self->valid = NULL;
    self->high = NULL;
    for (size_t operand = 0; operand < self->operand_count; operand++) {
        JB_TRY(jb_compute(self->operands[operand], rows));
        const uint8_t *valid = self->operands[operand]->valid, *so_far = self->valid;
        for (size_t i = 0; valid && so_far && i < rows.count; i++)
            self->valid_room[i] = valid[i] & so_far[i];
        self->valid = valid && so_far ? self->valid_room : valid ? valid : so_far;
    }
    return JB_OK;
}

jb_status jb_compute_each_row(jb_operation *self, size_t count) {
    memset(self->room, 0, count * sizeof(int64_t));
    if (self->high_room)
        memset(self->high_room, 0, count * sizeof(int64_t));
    for (size_t i = 0; i < count; i++)
        if (jb_is_valid(self, i))
            JB_TRY(self->compute_row(self, i));
    if (self->type.kind == JB_DOUBLE_TYPE)
        jb_mark_nans(self, count);
    return JB_OK;
}

jb_status jb_compute_by_row(jb_operation *self, jb_picked_rows rows) {
    JB_TRY(jb_compute_operands(self, rows));
    return jb_compute_each_row(self, rows.count);
}

jb_status jb_refuse_overflow(const jb_operation *self) {
    jb_region region = {0};
    jb_set_message("overflow: a value of %.200s does not fit the type %s",
                   jb_expr_text(&region, self->expr), jb_type_text(self->type).text);
    jb_region_free(&region);
    return JB_FAILED;
}

jb_status jb_put_integer(jb_operation *self, size_t i, jb_wide value) {
    if (self->type.kind == JB_DECIMAL_TYPE) {
        jb_wide bound = jb_wide_power_of_ten(self->type.precision);
        if (value >= bound || value <= -bound)
            return jb_refuse_overflow(self);
    } else if (!jb_fits_int64(value)) {
        return jb_refuse_overflow(self);
    }
    ((int64_t *)self->room)[i] = (int64_t)value;
    if (!jb_fits_int64(value)) {
        self->high = self->high_room;
        self->high_room[i] = jb_high_of(value);
    }
    return JB_OK;
}

void jb_mark_nans(jb_operation *self, size_t count) {
    int has_nan = 0;
    for (size_t i = 0; i < count; i++)
        has_nan |= isnan(self->reals[i]);
    for (size_t i = 0; has_nan && i < count; i++)
        self->valid_room[i] = jb_is_valid(self, i) && !isnan(self->reals[i]);
    self->valid = has_nan ? self->valid_room : self->valid;
}

static jb_status compute_one_value(jb_region *scratch, const jb_expr *expr, jb_constant *value) {
    jb_evaluation evaluation = {
        .region = scratch, .kernels = jb_kernels_for(JB_SIMD_PORTABLE), .batch_rows = 1};
    jb_operation *operation = jb_prepare(&evaluation, expr);
    JB_TRY(jb_compute(operation, (jb_picked_rows){.count = 1}));
    value->is_null = !jb_is_valid(operation, 0);
    if (value->is_null)
        return JB_OK;
    if (expr->type.kind == JB_TEXT_TYPE)
        value->text = operation->text_at(operation, 0);
    else if (expr->type.kind == JB_DOUBLE_TYPE)
        value->real = operation->reals[0];
    else
        value->integer = jb_integer_at(operation, 0);
    return JB_OK;
}

jb_status jb_compute_constant(jb_region *region, const jb_expr *expr, jb_constant *value) {
    jb_region scratch = {0};
    *value = (jb_constant){.text = {"", 0}};
    jb_status status = compute_one_value(&scratch, expr, value);
    char *bytes = jb_region_new(region, value->text.length + 1, 1);
    value->text.bytes = memcpy(bytes, value->text.bytes, value->text.length);
    jb_region_free(&scratch);
    return status;
}
