/* What follows from a predicate. */
#include "plan/query/rules.h"

#include "expr/typing.h"

/* Comparing all with all must stay quick. */
enum { MOST_COMPARED = 256 };

static bool say_the_same(const jb_expr *a, const jb_expr *b) {
    if (a->op == JB_COMPARE_OP && b->op == JB_COMPARE_OP &&
        a->comparison == jb_mirror(b->comparison) &&
        jb_exprs_equal(a->operands.items[0], b->operands.items[1]) &&
        jb_exprs_equal(a->operands.items[1], b->operands.items[0]))
        return true;
    return jb_exprs_equal(a, b);
}

static bool is_listed(jb_exprs list, const jb_expr *expr) {
    for (size_t i = 0; i < list.count && i < MOST_COMPARED; i++)
        if (say_the_same(list.items[i], expr))
            return true;
    return false;
}

static jb_exprs conjuncts_of(jb_region *region, const jb_expr *expr) {
    jb_exprs conjuncts = {0};
    jb_split_expr(region, JB_AND_OP, expr, &conjuncts);
    return conjuncts;
}

static jb_exprs common_conjuncts(jb_region *region, jb_exprs choices) {
    jb_exprs common = conjuncts_of(region, choices.items[0]);
    for (size_t i = 1; i < choices.count && common.count > 0; i++) {
        jb_exprs own = conjuncts_of(region, choices.items[i]), kept = {0};
        for (size_t j = 0; j < common.count; j++)
            if (is_listed(own, common.items[j]) &&
                (!jb_can_fail(common.items[j]) || jb_is_equality(common.items[j])))
                jb_add_expr(region, &kept, common.items[j]);
        common = kept;
    }
    return common;
}

/* NULL where one of the choices has nothing left, and so always holds. */
static const jb_expr *without(jb_region *region, jb_exprs choices, jb_exprs common) {
    jb_exprs rest = {0};
    for (size_t i = 0; i < choices.count; i++) {
        jb_exprs own = conjuncts_of(region, choices.items[i]), kept = {0};
        for (size_t j = 0; j < own.count; j++)
            if (!is_listed(common, own.items[j]))
                jb_add_expr(region, &kept, own.items[j]);
        if (kept.count == 0)
            return NULL;
        jb_add_expr(region, &rest, jb_combine_exprs(region, JB_AND_OP, kept));
    }
    return jb_combine_exprs(region, JB_OR_OP, rest);
}

void jb_add_conjuncts(jb_region *region, const jb_expr *predicate, jb_exprs *conjuncts) {
    jb_exprs parts = conjuncts_of(region, predicate);
    for (size_t i = 0; i < parts.count; i++) {
        const jb_expr *part = parts.items[i];
        jb_exprs common =
            part->op == JB_OR_OP ? common_conjuncts(region, part->operands) : (jb_exprs){0};
        for (size_t j = 0; j < common.count; j++)
            jb_add_conjuncts(region, common.items[j], conjuncts);
        part = common.count > 0 ? without(region, part->operands, common) : part;
        bool is_true = part && part->op == JB_CONSTANT_OP && part->constant->integer;
        if (part && !is_true && !is_listed(*conjuncts, part))
            jb_add_expr(region, conjuncts, part);
    }
}

const jb_expr *jb_implied_predicate(jb_region *region, const jb_expr *predicate,
                                    jb_attributes known) {
    if (jb_reads_only(predicate, known) && !jb_can_fail(predicate))
        return predicate;
    if (predicate->op != JB_AND_OP && predicate->op != JB_OR_OP)
        return NULL;
    jb_exprs parts = {0};
    for (size_t i = 0; i < predicate->operands.count; i++) {
        const jb_expr *part = jb_implied_predicate(region, predicate->operands.items[i], known);
        if (!part && predicate->op == JB_OR_OP)
            return NULL;
        jb_split_expr(region, predicate->op, part, &parts);
    }
    return jb_combine_exprs(region, predicate->op, parts);
}

static bool becomes_null(const jb_expr *expr, jb_attributes nulls) {
    switch (expr->op) {
    case JB_COLUMN_OP:
        return jb_has_attribute(nulls, expr->attribute);
    case JB_AND_OP:
    case JB_OR_OP:
    case JB_IS_NULL_OP:
    case JB_CASE_OP:
    case JB_COALESCE_OP:
    case JB_ONLY_ROW_OP:
        return false;
    default:
        for (size_t i = 0; i < expr->operands.count; i++)
            if (becomes_null(expr->operands.items[i], nulls))
                return true;
        return false;
    }
}

bool jb_rejects_nulls(const jb_expr *predicate, jb_attributes nulls) {
    const jb_expr *const *operands = predicate->operands.items;
    if (predicate->op == JB_NOT_OP && operands[0]->op == JB_IS_NULL_OP)
        return becomes_null(operands[0]->operands.items[0], nulls);
    if (predicate->op != JB_AND_OP && predicate->op != JB_OR_OP)
        return becomes_null(predicate, nulls);
    size_t rejecting = 0;
    for (size_t i = 0; i < predicate->operands.count; i++)
        rejecting += jb_rejects_nulls(operands[i], nulls);
    return rejecting >= (predicate->op == JB_AND_OP ? 1 : predicate->operands.count);
}

size_t jb_operand_reading(const jb_expr *comparison, jb_attributes these) {
    for (size_t i = 0; comparison->op == JB_COMPARE_OP && i < 2; i++) {
        const jb_expr *own = comparison->operands.items[i],
                      *other = comparison->operands.items[1 - i];
        if (jb_reads_any(own, these) && jb_reads_only(own, these) && !jb_reads_any(other, these) &&
            jb_contains_op(other, JB_COLUMN_OP))
            return i;
    }
    return 2;
}
