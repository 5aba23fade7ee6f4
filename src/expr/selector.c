/* Finds the rows for which a predicate is true. NOT is moved down to the leaves, where "false" is
 * as easy to select as "true", and so null needs no value of its own: it is never selected. */
#include "expr/column_test.h"
#include "expr/operation.h"

#include <string.h>

enum { LONGEST_SPELT_OUT_LIST = 8, COMPUTING_COST = 2, TEXT_COST = 20 };

typedef enum { ALL_PARTS, ANY_PART, COLUMN_TEST, COMPUTED } selector_kind;

struct jb_selector {
    selector_kind kind;
    const jb_kernels *kernels;
    double cost;
    jb_selector *parts;
    size_t part_count;
    jb_selection_vector *open, *taken; /* for ANY_PART */
    jb_column_test test;
    jb_operation *operation;
    bool wanted;
};

static jb_selector make(const jb_evaluation *evaluation, const jb_expr *expr, bool wanted);

static jb_selector of_parts(const jb_evaluation *evaluation, const jb_expr *expr, bool wanted) {
    jb_region *region = evaluation->region;
    jb_selector self = {.kind = (expr->op == JB_AND_OP) == wanted ? ALL_PARTS : ANY_PART,
                        .parts = jb_region_new(region, expr->operands.count, sizeof self)};
    for (size_t i = 0; i < expr->operands.count; i++) {
        jb_selector *part = &self.parts[self.part_count];
        *part = make(evaluation, expr->operands.items[i], wanted);
        if (self.kind == ALL_PARTS && i > 0 && part->kind == COLUMN_TEST &&
            part[-1].kind == COLUMN_TEST && jb_merge_column_tests(&part[-1].test, &part->test))
            continue;
        self.cost += part->cost;
        self.part_count++;
    }
    if (self.kind == ANY_PART) {
        self.open = jb_region_new(region, 2, sizeof *self.open);
        self.taken = self.open + 1;
        self.cost += (double)self.part_count;
    }
    return self;
}

static const jb_expr *as_equalities(jb_region *region, const jb_expr *in) {
    jb_exprs equalities = {0};
    for (size_t i = 1; i < in->operands.count; i++) {
        jb_expr equality = {
            .op = JB_COMPARE_OP,
            .type = in->type,
            .operands = jb_exprs_of(region, in->operands.items[0], in->operands.items[i], NULL),
            .comparison = JB_EQUAL};
        jb_add_expr(region, &equalities, jb_new_expr(region, equality));
    }
    return jb_combine_exprs(region, JB_OR_OP, equalities);
}

static double cost_of_computing(const jb_expr *expr) {
    double cost = jb_is_fixed(expr) ? 0 : expr->type.kind == JB_TEXT_TYPE ? TEXT_COST : 1;
    for (size_t i = 0; i < expr->operands.count; i++)
        cost += cost_of_computing(expr->operands.items[i]);
    return cost;
}

static jb_selector make(const jb_evaluation *evaluation, const jb_expr *expr, bool wanted) {
    if (expr->op == JB_NOT_OP)
        return make(evaluation, expr->operands.items[0], !wanted);
    if (expr->op == JB_AND_OP || expr->op == JB_OR_OP)
        return of_parts(evaluation, expr, wanted);
    if (expr->op == JB_IN_OP && expr->operands.items[0]->op == JB_COLUMN_OP &&
        expr->operands.count <= 1 + LONGEST_SPELT_OUT_LIST)
        return make(evaluation, as_equalities(evaluation->region, expr), wanted);
    jb_selector self = {.kind = COLUMN_TEST, .kernels = evaluation->kernels, .wanted = wanted};
    if (expr->op == JB_COMPARE_OP && jb_make_column_test(evaluation, expr, wanted, &self.test)) {
        self.cost = !self.test.words ? 1 : self.test.op == JB_EQUAL ? 2 : 4;
        return self;
    }
    self.kind = COMPUTED;
    self.operation = jb_prepare(evaluation, expr);
    self.cost = COMPUTING_COST + cost_of_computing(expr);
    return self;
}

jb_status jb_selector_open(const jb_evaluation *evaluation, const jb_expr *predicate,
                           jb_selector **selector) {
    *selector = jb_region_new(evaluation->region, 1, sizeof **selector);
    **selector = make(evaluation, predicate, true);
    return jb_evaluation_status(evaluation);
}

double jb_selector_cost(const jb_selector *selector) {
    return selector->cost;
}

static void copy_picks(const jb_selection_vector *from, jb_selection_vector *to) {
    to->count = from->count;
    to->is_all = from->is_all;
    if (!from->is_all)
        memcpy(to->rows, from->rows, from->count * sizeof *to->rows);
}

static void remove_picks(jb_selection_vector *removed, jb_selection_vector *picks) {
    if (removed->count == 0 || removed->count == picks->count) {
        jb_keep_picks(picks, picks->count - removed->count);
        return;
    }
    removed->rows[removed->count] = UINT32_MAX;
    size_t count = 0;
    for (size_t i = 0; i < picks->count; i++) {
        uint32_t row = picks->rows[count] = picks->is_all ? (uint32_t)i : picks->rows[i];
        count += row != removed->rows[i - count];
    }
    jb_keep_picks(picks, count);
}

static jb_status select_any(jb_selector *self, const jb_batch *batch, jb_selection_vector *picks) {
    copy_picks(picks, self->open);
    for (size_t i = 0; i < self->part_count; i++) {
        copy_picks(self->open, self->taken);
        JB_TRY(jb_select(&self->parts[i], batch, self->taken));
        remove_picks(self->taken, self->open);
    }
    remove_picks(self->open, picks);
    return JB_OK;
}

static jb_status select_computed(const jb_selector *self, const jb_batch *batch,
                                 jb_selection_vector *picks) {
    jb_picked_rows rows = {batch, jb_picks_of(picks), picks->count};
    JB_TRY(jb_compute(self->operation, rows));
    const jb_operation *outcome = self->operation;
    size_t count = 0;
    for (size_t i = 0; i < rows.count; i++) {
        picks->rows[count] = jb_picked_row(rows, i);
        count += jb_is_valid(outcome, i) & (outcome->low[i] == self->wanted);
    }
    jb_keep_picks(picks, count);
    return JB_OK;
}

jb_status jb_select(jb_selector *selector, const jb_batch *batch, jb_selection_vector *picks) {
    if (picks->count == 0)
        return JB_OK;
    if (selector->kind == ANY_PART)
        return select_any(selector, batch, picks);
    if (selector->kind == COMPUTED)
        return select_computed(selector, batch, picks);
    if (selector->kind == COLUMN_TEST)
        jb_apply_column_test(selector->kernels, &selector->test, batch, picks);
    for (size_t i = 0; i < selector->part_count; i++)
        JB_TRY(jb_select(&selector->parts[i], batch, picks));
    return JB_OK;
}
