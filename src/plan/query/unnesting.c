/* Replaces each subquery. EXISTS and IN that decide a filter alone become semi and anti joins. Any
 * other is an aggregate for each row: a count for EXISTS, and for IN also whether there is a null.
 * Each use works on its own copy, since one subquery can stand in several expressions. */
#include "plan/query/rules.h"

#include "expr/typing.h"

static const jb_type boolean = {.kind = JB_BOOLEAN_TYPE};

/* A subquery, as the rows under its topmost projections. */
typedef struct {
    jb_subquery_kind kind;
    jb_node *rows;
    const jb_expr *value;
    const jb_expr *having; /* not NULL where `rows` is an aggregate without keys, and so one row */
    const jb_expr *tested; /* the left side of IN */
    jb_attributes outer;
    jb_exprs correlation;
} opened;

static const jb_expr *call(jb_region *region, jb_op op, jb_type type, jb_exprs operands) {
    return jb_new_expr(region, (jb_expr){.op = op, .type = type, .operands = operands});
}

static const jb_expr *test(jb_region *region, jb_op op, const jb_expr *a, const jb_expr *b) {
    return call(region, op, boolean, jb_exprs_of(region, a, b, NULL));
}

static const jb_expr *choice(jb_region *region, const jb_expr *condition, const jb_expr *value,
                             const jb_expr *otherwise) {
    return call(region, JB_CASE_OP, value->type, jb_exprs_of(region, condition, value, otherwise));
}

static bool is_one_row(const jb_node *node) {
    while (node->kind == JB_PROJECT_NODE || node->kind == JB_FILTER_NODE ||
           (node->kind == JB_SORT_NODE && node->sort.limit > 0))
        node = node->inputs[JB_LEFT];
    return node->kind == JB_AGGREGATE_NODE && node->aggregate.keys.count == 0;
}

/* Whether the subquery's answer is the same without this node at its top. */
static bool changes_nothing(const opened *sub, const jb_node *node) {
    if (node->kind == JB_SORT_NODE)
        return node->sort.limit == JB_NO_LIMIT ||
               (node->sort.limit > 0 && (sub->having || sub->kind == JB_EXISTS_SUBQUERY));
    return node->kind == JB_AGGREGATE_NODE && node->aggregate.call_count == 0 &&
           node->aggregate.keys.count > 0 && sub->kind != JB_SCALAR_SUBQUERY &&
           sub->outer.count > 0;
}

static jb_status peel(jb_region *region, opened *sub) {
    for (;; sub->rows = sub->rows->inputs[JB_LEFT]) {
        const jb_node *top = sub->rows;
        if (top->kind == JB_PROJECT_NODE) {
            sub->value = jb_substitute(region, sub->value, top->output, top->exprs);
            sub->having =
                sub->having ? jb_substitute(region, sub->having, top->output, top->exprs) : NULL;
        } else if (top->kind == JB_FILTER_NODE && sub->having) {
            sub->having = test(region, JB_AND_OP, top->predicate, sub->having);
        } else if (!changes_nothing(sub, top)) {
            return JB_OK;
        }
        if (sub->value->size > JB_LARGEST_EXPR ||
            (sub->having && sub->having->size > JB_LARGEST_EXPR))
            return jb_fail(JB_USAGE, "a subquery's value passes the limit of 100,000 parts");
    }
}

static jb_status open_subquery(jb_planner *planner, const jb_expr *expr, const jb_expr *tested,
                               opened *sub) {
    jb_region *region = planner->region;
    *sub = (opened){.kind = expr->subquery->kind, .tested = tested};
    JB_TRY(jb_copy_tree(planner, expr->subquery->root, &sub->rows));
    sub->value = sub->kind == JB_EXISTS_SUBQUERY
                     ? jb_boolean_expr(region, true)
                     : jb_column_expr(region, sub->rows->output.items[0]);
    JB_TRY(jb_unnest(planner, &sub->rows));
    jb_list_outer_attributes(region, sub->rows, &sub->outer);
    if (is_one_row(sub->rows) && (sub->outer.count > 0 || sub->kind != JB_IN_SUBQUERY))
        sub->having = jb_boolean_expr(region, true);
    JB_TRY(peel(region, sub));
    return jb_pull_correlation(planner, sub->having ? &sub->rows->inputs[JB_LEFT] : &sub->rows,
                               sub->outer, &sub->correlation);
}

static jb_status add_call(jb_planner *planner, jb_node *aggregate, jb_aggregate_function function,
                          const jb_expr *argument, const jb_expr **result) {
    jb_node **input = &aggregate->inputs[JB_LEFT];
    jb_aggregate_call made = {.function = function};
    if (argument && !jb_reads_only(argument, (*input)->output))
        return jb_fail(JB_USAGE,
                       "a subquery that selects the outer query's columns is not supported");
    if (argument)
        made.argument =
            jb_compute_attributes(planner->query, input, (jb_exprs){&argument, 1}).items[0];
    const char *name = jb_region_format(planner->region, "%s(%s)", jb_aggregate_names[function],
                                        argument ? made.argument->name : "*");
    made.result =
        jb_new_attribute(planner->query, NULL, name,
                         argument ? argument->type : (jb_type){.kind = JB_INTEGER_TYPE}, NULL);
    jb_add_call(planner->query, aggregate, made);
    *result = jb_column_expr(planner->region, made.result);
    return JB_OK;
}

static jb_node *total_of(jb_planner *planner, jb_node *rows) {
    return jb_new_aggregate(planner->query, rows, (jb_attributes){0});
}

/* Of the subquery's values: null where it has none, and else whether any is null. */
static jb_status find_nulls(jb_planner *planner, jb_node **rows, const opened *sub,
                            const jb_expr **has_null) {
    jb_node *copy = NULL;
    jb_exprs correlation = {0};
    JB_TRY(jb_copy_tree(planner, sub->rows, &copy));
    for (size_t i = 0; i < sub->correlation.count; i++)
        jb_add_expr(planner->region, &correlation, sub->correlation.items[i]);
    jb_node *total = total_of(planner, copy);
    JB_TRY(add_call(planner, total, JB_MAX, test(planner->region, JB_IS_NULL_OP, sub->value, NULL),
                    has_null));
    return jb_aggregate_for_each_row(planner, rows, total, correlation, has_null);
}

/* The value of IN for a row that matches nothing. */
static const jb_expr *without_match(jb_region *region, const opened *sub, const jb_expr *has_null) {
    const jb_expr *has_any =
        test(region, JB_NOT_OP, test(region, JB_IS_NULL_OP, has_null, NULL), NULL);
    const jb_expr *is_unknown =
        test(region, JB_OR_OP, has_null, test(region, JB_IS_NULL_OP, sub->tested, NULL));
    return choice(region, test(region, JB_AND_OP, has_any, is_unknown),
                  jb_null_expr(region, boolean), jb_boolean_expr(region, false));
}

static jb_status add_match(jb_region *region, opened *sub) {
    const jb_expr *equality = NULL;
    if (!sub->tested)
        return JB_OK;
    JB_TRY(jb_make_comparison(region, sub->tested, JB_EQUAL, sub->value, &equality));
    jb_add_expr(region, &sub->correlation, equality);
    return JB_OK;
}

static jb_status value_of_one_row(jb_planner *planner, jb_node **rows, const opened *sub,
                                  const jb_expr **value) {
    jb_region *region = planner->region;
    *value = sub->value;
    if (sub->tested)
        JB_TRY(jb_make_comparison(region, sub->tested, JB_EQUAL, sub->value, value));
    if (sub->having->op != JB_CONSTANT_OP)
        *value = choice(region, sub->having, *value,
                        sub->kind == JB_SCALAR_SUBQUERY ? jb_null_expr(region, (*value)->type)
                                                        : jb_boolean_expr(region, false));
    return jb_aggregate_for_each_row(planner, rows, sub->rows, sub->correlation, value);
}

static jb_status value_of(jb_planner *planner, jb_node **rows, opened *sub, const jb_expr **value) {
    jb_region *region = planner->region;
    if (sub->having)
        return value_of_one_row(planner, rows, sub, value);
    const jb_expr *count = NULL, *has_null = NULL;
    if (sub->tested)
        JB_TRY(find_nulls(planner, rows, sub, &has_null));
    JB_TRY(add_match(region, sub));
    jb_node *total = total_of(planner, sub->rows);
    JB_TRY(add_call(planner, total, JB_COUNT, NULL, &count));
    if (sub->kind == JB_SCALAR_SUBQUERY) {
        JB_TRY(add_call(planner, total, JB_MIN, sub->value, value));
        JB_TRY(
            jb_make_call(region, JB_ONLY_ROW_OP, jb_exprs_of(region, *value, count, NULL), value));
    } else {
        JB_TRY(jb_make_comparison(region, count, JB_GREATER, jb_integer_expr(region, 0), value));
    }
    JB_TRY(jb_aggregate_for_each_row(planner, rows, total, sub->correlation, value));
    if (sub->tested)
        *value = test(region, JB_OR_OP, *value, without_match(region, sub, has_null));
    return JB_OK;
}

static bool can_serve(const opened *sub, const jb_node *other) {
    for (size_t i = 0; other && i < sub->outer.count; i++)
        if (jb_has_attribute(other->output, sub->outer.items[i]))
            return false;
    return !other || !sub->tested || !jb_reads_any(sub->tested, other->output);
}

/* Adds the values of subqueries to one of the inputs of the node that has `*expr`. */
static jb_status replace(jb_planner *planner, jb_node **inputs, const jb_expr **expr) {
    if (!jb_contains_op(*expr, JB_SUBQUERY_OP))
        return JB_OK;
    jb_exprs operands = {0};
    for (size_t i = 0; i < (*expr)->operands.count; i++) {
        jb_add_expr(planner->region, &operands, (*expr)->operands.items[i]);
        JB_TRY(replace(planner, inputs, &operands.items[i]));
    }
    if ((*expr)->op != JB_SUBQUERY_OP) {
        *expr = jb_with_operands(planner->region, *expr, operands);
        return JB_OK;
    }
    opened sub;
    JB_TRY(open_subquery(planner, *expr, operands.count ? operands.items[0] : NULL, &sub));
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        if (can_serve(&sub, inputs[jb_other_side(side)]))
            return value_of(planner, &inputs[side], &sub, expr);
    return jb_fail(JB_USAGE,
                   "a subquery in the ON of a join that is not inner may read only one of "
                   "its sides; one that reads both is not supported");
}

static bool is_never_null(const jb_node *node, const jb_expr *expr) {
    if (expr->op != JB_COLUMN_OP || node->kind == JB_UNION_NODE)
        return false;
    size_t index = jb_attribute_index(node->output, expr->attribute);
    if (index == node->output.count)
        return false;
    if (node->kind == JB_SCAN_NODE)
        return !expr->attribute->stored->masked && expr->attribute->stored->kind != JB_FLOAT;
    expr = node->kind == JB_PROJECT_NODE ? node->exprs.items[index] : expr;
    for (jb_side side = JB_LEFT; side < JB_SIDES && node->inputs[side]; side++)
        if (is_never_null(node->inputs[side], expr))
            return node->kind != JB_JOIN_NODE || !jb_preserves(node->join.how, jb_other_side(side));
    return false;
}

/* Applies a conjunct that has a subquery to `inputs[0]`. */
static jb_status apply(jb_planner *planner, jb_node **inputs, const jb_expr *conjunct) {
    jb_region *region = planner->region;
    bool is_negated = conjunct->op == JB_NOT_OP;
    const jb_expr *expr = is_negated ? conjunct->operands.items[0] : conjunct, *has_null = NULL;
    if (expr->op != JB_SUBQUERY_OP || expr->subquery->kind == JB_SCALAR_SUBQUERY ||
        is_one_row(expr->subquery->root)) {
        JB_TRY(replace(planner, inputs, &conjunct));
        *inputs = jb_new_filter(planner->query, *inputs, conjunct);
        return JB_OK;
    }
    const jb_expr *tested = expr->operands.count ? expr->operands.items[0] : NULL;
    opened sub;
    if (tested)
        JB_TRY(replace(planner, inputs, &tested));
    JB_TRY(open_subquery(planner, expr, tested, &sub));
    if (is_negated && tested &&
        !(is_never_null(*inputs, tested) && is_never_null(sub.rows, sub.value))) {
        JB_TRY(find_nulls(planner, inputs, &sub, &has_null));
        *inputs =
            jb_new_filter(planner->query, *inputs,
                          test(region, JB_NOT_OP, without_match(region, &sub, has_null), NULL));
    }
    JB_TRY(add_match(region, &sub));
    *inputs = jb_new_join(planner->query, is_negated ? JB_ANTI : JB_SEMI, *inputs, sub.rows,
                          jb_combine_exprs(region, JB_AND_OP, sub.correlation));
    return JB_OK;
}

static jb_status unnest_filter(jb_planner *planner, jb_node *input, const jb_expr *predicate,
                               jb_node **result) {
    jb_exprs conjuncts = {0}, plain = {0}, nested = {0};
    jb_add_conjuncts(planner->region, predicate, &conjuncts);
    for (size_t i = 0; i < conjuncts.count; i++) {
        const jb_expr *conjunct = conjuncts.items[i];
        bool waits =
            jb_contains_op(conjunct, JB_SUBQUERY_OP) || (nested.count > 0 && jb_can_fail(conjunct));
        jb_add_expr(planner->region, waits ? &nested : &plain, conjunct);
    }
    jb_node *inputs[JB_SIDES] = {
        jb_new_filter(planner->query, input, jb_combine_exprs(planner->region, JB_AND_OP, plain))};
    for (size_t i = 0; i < nested.count; i++)
        JB_TRY(apply(planner, inputs, nested.items[i]));
    *result = *inputs;
    return JB_OK;
}

jb_status jb_unnest(jb_planner *planner, jb_node **place) {
    jb_node *node = *place;
    for (jb_side side = JB_LEFT; side < JB_SIDES && node->inputs[side]; side++)
        JB_TRY(jb_unnest(planner, &node->inputs[side]));
    jb_exprs exprs = jb_exprs_in(node);
    if (node->kind == JB_FILTER_NODE)
        return unnest_filter(planner, node->inputs[JB_LEFT], node->predicate, place);
    if (jb_is_inner_join(node) && exprs.count > 0 && jb_contains_op(*exprs.items, JB_SUBQUERY_OP)) {
        const jb_expr *condition = node->join.condition;
        node->join.condition = NULL;
        return unnest_filter(planner, node, condition, place);
    }
    for (size_t i = 0; i < exprs.count; i++)
        JB_TRY(replace(planner, node->inputs, &exprs.items[i]));
    return JB_OK;
}
