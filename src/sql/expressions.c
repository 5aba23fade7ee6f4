#include "sql/binder.h"

#include "base/invariant.h"
#include "expr/typing.h"

enum { MOST_BOUND_PARTS = 1000000 };

jb_status jb_descend(jb_binder *binder, const jb_syntax *syntax) {
    if (++binder->bound_count > MOST_BOUND_PARTS)
        return jb_refuse(
            binder, syntax,
            "with its views written out, the query passes the limit of a million parts");
    if (++binder->depth > JB_DEEPEST_SQL)
        return jb_refuse(binder, syntax,
                         "with its views written out, the query passes the limit of 200 levels of "
                         "nesting");
    return JB_OK;
}

jb_status jb_bind_exprs(const jb_context *context, const jb_syntax *list, jb_exprs *exprs) {
    for (size_t i = 0; i < jb_count_of_parts(list); i++) {
        const jb_expr *expr = NULL;
        JB_TRY(jb_bind_expr(context, list->parts[i], &expr));
        jb_add_expr(context->binder->region, exprs, expr);
    }
    return JB_OK;
}

static jb_status make_between(jb_region *region, const jb_expr *const *operands,
                              const jb_expr **expr) {
    const jb_expr *from = NULL, *to = NULL;
    JB_TRY(jb_make_comparison(region, operands[0], JB_GREATER_EQUAL, operands[1], &from));
    JB_TRY(jb_make_comparison(region, operands[0], JB_LESS_EQUAL, operands[2], &to));
    return jb_make_call(region, JB_AND_OP, jb_exprs_of(region, from, to, NULL), expr);
}

static jb_status make_is(jb_region *region, const jb_expr *const *operands, const jb_expr **expr) {
    JB_TRY(jb_make_comparison(region, operands[0], JB_EQUAL, operands[1], expr));
    return jb_make_call(region, JB_COALESCE_OP,
                        jb_exprs_of(region, *expr, jb_boolean_expr(region, false), NULL), expr);
}

static jb_status bind_operator(const jb_context *context, const jb_syntax *syntax,
                               const jb_expr **expr) {
    jb_region *region = context->binder->region;
    jb_exprs operands = {0};
    JB_TRY(jb_bind_exprs(context, syntax, &operands));
    const jb_expr *const *items = operands.items;
    JB_INVARIANT(items);
    return jb_at(
        context->binder, syntax,
        syntax->kind == JB_BETWEEN_SYNTAX ? make_between(region, items, expr)
        : syntax->kind == JB_IS_SYNTAX    ? make_is(region, items, expr)
        : syntax->kind == JB_COMPARISON_SYNTAX
            ? jb_make_comparison(region, items[0], (jb_operator)syntax->detail, items[1], expr)
            : jb_make_call(region, (jb_op)syntax->detail, operands, expr));
}

static jb_status bind_case(const jb_context *context, const jb_syntax *syntax,
                           const jb_expr **expr) {
    jb_region *region = context->binder->region;
    const jb_expr *value = NULL, *otherwise = jb_null_expr(region, (jb_type){0});
    jb_exprs operands = {0};
    if (syntax->parts[0])
        JB_TRY(jb_bind_expr(context, syntax->parts[0], &value));
    JB_TRY(jb_bind_exprs(context, syntax->parts[1], &operands));
    if (syntax->parts[2])
        JB_TRY(jb_bind_expr(context, syntax->parts[2], &otherwise));
    for (size_t i = 0; value && i < operands.count; i += 2)
        JB_TRY(jb_at(
            context->binder, syntax->parts[1]->parts[i],
            jb_make_comparison(region, value, JB_EQUAL, operands.items[i], &operands.items[i])));
    jb_add_expr(region, &operands, otherwise);
    return jb_at(context->binder, syntax, jb_make_call(region, JB_CASE_OP, operands, expr));
}

static jb_status bind_cast(const jb_context *context, const jb_syntax *syntax,
                           const jb_expr **expr) {
    jb_type type;
    JB_TRY(jb_bind_expr(context, syntax->parts[0], expr));
    JB_TRY(jb_bind_type(context->binder, syntax, (*expr)->type, &type));
    return jb_at(context->binder, syntax, jb_make_cast(context->binder->region, *expr, type, expr));
}

static jb_status bind_subquery(const jb_context *context, const jb_syntax *syntax,
                               const jb_expr **expr) {
    jb_binder *binder = context->binder;
    if (!binder->query)
        return jb_refuse(binder, syntax, "a filter takes no subquery; joinbench query does");
    jb_bound inner;
    JB_TRY(jb_bind_query(binder, syntax->parts[0], context->scope, &inner));
    jb_subquery *subquery = jb_region_new(binder->region, 1, sizeof *subquery);
    *subquery = (jb_subquery){(jb_subquery_kind)syntax->detail, inner.node};
    if (subquery->kind != JB_EXISTS_SUBQUERY && inner.scope.count != 1)
        return jb_refuse(binder, syntax->parts[0],
                         "this subquery must give one column, and gives %zu", inner.scope.count);
    const jb_expr *column = jb_column_expr(binder->region, inner.node->output.items[0]);
    jb_expr made = {.op = JB_SUBQUERY_OP, .type = {.kind = JB_BOOLEAN_TYPE}, .subquery = subquery};
    if (subquery->kind == JB_SCALAR_SUBQUERY)
        made.type = column->type;
    if (subquery->kind == JB_IN_SUBQUERY) {
        const jb_expr *value = NULL, *equality = NULL;
        JB_TRY(jb_bind_expr(context, syntax->parts[1], &value));
        JB_TRY(jb_at(binder, syntax,
                     jb_make_comparison(binder->region, value, JB_EQUAL, column, &equality)));
        jb_add_expr(binder->region, &made.operands, value);
    }
    *expr = jb_new_expr(binder->region, made);
    return JB_OK;
}

static jb_status bind_literal(const jb_binder *binder, const jb_syntax *syntax,
                              const jb_expr **expr) {
    jb_region *region = binder->region;
    if (syntax->kind == JB_NUMBER_SYNTAX)
        return jb_at(binder, syntax, jb_make_number(region, syntax->text, expr));
    if (syntax->kind == JB_INTERVAL_SYNTAX)
        return jb_bind_interval(binder, syntax, expr);
    *expr = syntax->kind == JB_NULL_SYNTAX ? jb_null_expr(region, (jb_type){0})
            : syntax->kind == JB_BOOLEAN_SYNTAX
                ? jb_boolean_expr(region, syntax->detail)
                : jb_constant_expr(region, (jb_type){.kind = JB_TEXT_TYPE},
                                   (jb_constant){.text = {syntax->text, (size_t)syntax->detail}});
    return JB_OK;
}

static jb_status bind_by_kind(const jb_context *context, const jb_syntax *syntax,
                              const jb_expr **expr) {
    switch (syntax->kind) {
    case JB_COLUMN_SYNTAX:
        return jb_bind_column(context, syntax, expr);
    case JB_CAST_SYNTAX:
        return bind_cast(context, syntax, expr);
    case JB_OPERATOR_SYNTAX:
    case JB_COMPARISON_SYNTAX:
    case JB_BETWEEN_SYNTAX:
    case JB_IS_SYNTAX:
        return bind_operator(context, syntax, expr);
    case JB_CASE_SYNTAX:
        return bind_case(context, syntax, expr);
    case JB_CALL_SYNTAX:
        return jb_bind_call(context, syntax, expr);
    case JB_SUBQUERY_SYNTAX:
        return bind_subquery(context, syntax, expr);
    default:
        return bind_literal(context->binder, syntax, expr);
    }
}

jb_status jb_bind_expr(const jb_context *context, const jb_syntax *syntax, const jb_expr **expr) {
    JB_TRY(jb_descend(context->binder, syntax));
    jb_status status = bind_by_kind(context, syntax, expr);
    context->binder->depth--;
    return status;
}

jb_status jb_bind_condition(const jb_context *context, const jb_syntax *syntax,
                            const jb_expr **condition) {
    *condition = NULL;
    if (!syntax)
        return JB_OK;
    JB_TRY(jb_bind_expr(context, syntax, condition));
    return jb_at(context->binder, syntax, jb_expect_condition(context->binder->region, condition));
}
