/* Comparisons, IN, IS NULL and NOT. */
#include "expr/operation.h"

#include <stdlib.h>
#include <string.h>

static jb_constant value_at(jb_operation *operation, size_t i) {
    switch (operation->type.kind) {
    case JB_TEXT_TYPE:
        return (jb_constant){.text = operation->text_at(operation, i)};
    case JB_DOUBLE_TYPE:
        return (jb_constant){.real = operation->reals[i]};
    default:
        return (jb_constant){.integer = jb_integer_at(operation, i)};
    }
}

/* Of one type, whose other fields are 0 in both. */
static int compare_values(const void *first, const void *second) {
    const jb_constant *a = first, *b = second;
    if (a->text.length > 0 && b->text.length > 0)
        return jb_compare_texts(a->text, b->text);
    if (a->text.length != b->text.length)
        return a->text.length > 0 ? 1 : -1;
    return (a->integer > b->integer || a->real > b->real) -
           (a->integer < b->integer || a->real < b->real);
}

static int64_t satisfies(jb_operator op, bool is_less, bool is_greater) {
    return op >> (1 + is_greater - is_less) & 1;
}

static jb_status compare_row(jb_operation *self, size_t i) {
    jb_constant a = value_at(self->operands[0], i), b = value_at(self->operands[1], i);
    int order = compare_values(&a, &b);
    ((int64_t *)self->room)[i] = satisfies(self->expr->comparison, order<0, order> 0);
    return JB_OK;
}

static jb_status compare(jb_operation *self, jb_picked_rows rows) {
    JB_TRY(jb_compute_operands(self, rows));
    const jb_operation *a = self->operands[0], *b = self->operands[1];
    if (a->high || b->high || a->type.kind == JB_TEXT_TYPE)
        return jb_compute_each_row(self, rows.count);
    jb_operator op = self->expr->comparison;
    int64_t *out = self->room;
    if (a->type.kind == JB_DOUBLE_TYPE)
        for (size_t i = 0; i < rows.count; i++)
            out[i] = satisfies(op, a->reals[i] < b->reals[i], b->reals[i] < a->reals[i]);
    else
        for (size_t i = 0; i < rows.count; i++)
            out[i] = satisfies(op, a->low[i] < b->low[i], b->low[i] < a->low[i]);
    return JB_OK;
}

typedef struct {
    jb_constant *values; /* sorted */
    size_t count;
    bool has_null;
} value_list;

static jb_status look_up(jb_operation *self, jb_picked_rows rows) {
    const value_list *list = self->state;
    JB_TRY(jb_compute_operands(self, rows));
    for (size_t i = 0; i < rows.count; i++) {
        bool is_valid = jb_is_valid(self, i);
        jb_constant value = is_valid ? value_at(self->operands[0], i) : (jb_constant){0};
        bool is_found = bsearch(&value, list->values, list->count, sizeof value, compare_values);
        ((int64_t *)self->room)[i] = is_found;
        self->valid_room[i] = is_valid && (is_found || !list->has_null);
    }
    self->valid = self->valid_room;
    return JB_OK;
}

/* Typing has made the items constants of one type. */
static void prepare_list(const jb_evaluation *evaluation, jb_operation *self) {
    jb_exprs operands = self->expr->operands;
    value_list *list = self->state = jb_region_new(evaluation->region, 1, sizeof *list);
    list->values = jb_region_new(evaluation->region, operands.count, sizeof *list->values);
    for (size_t i = 1; i < operands.count; i++) {
        list->values[list->count] = *operands.items[i]->constant;
        list->has_null |= operands.items[i]->constant->is_null;
        list->count += !operands.items[i]->constant->is_null;
    }
    qsort(list->values, list->count, sizeof *list->values, compare_values);
    jb_operation *value = jb_prepare_as(evaluation, operands.items[0], operands.items[1]->type);
    self->operands = jb_region_copy(evaluation->region, &value, 1, sizeof value);
    self->operand_count = 1;
    self->compute = look_up;
}

static jb_status find_nulls(jb_operation *self, jb_picked_rows rows) {
    JB_TRY(jb_compute(self->operands[0], rows));
    for (size_t i = 0; i < rows.count; i++)
        ((int64_t *)self->room)[i] = !jb_is_valid(self->operands[0], i);
    return JB_OK;
}

static jb_status negate(jb_operation *self, jb_picked_rows rows) {
    JB_TRY(jb_compute_operands(self, rows));
    for (size_t i = 0; i < rows.count; i++)
        ((int64_t *)self->room)[i] = !self->operands[0]->low[i];
    return JB_OK;
}

void jb_prepare_test(const jb_evaluation *evaluation, jb_operation *self) {
    const jb_expr *expr = self->expr;
    if (expr->op == JB_IN_OP) {
        prepare_list(evaluation, self);
    } else if (expr->op == JB_COMPARE_OP) {
        jb_type common;
        jb_common_type(expr->operands.items[0]->type, expr->operands.items[1]->type, &common);
        jb_prepare_operands(evaluation, &common, self);
        self->compute = compare;
        self->compute_row = compare_row;
    } else {
        jb_prepare_operands(evaluation, NULL, self);
        self->compute = expr->op == JB_NOT_OP ? negate : find_nulls;
    }
}
