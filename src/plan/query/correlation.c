/* Undoes the correlation of a subquery. Its predicates on the outer row are pulled to its top,
 * where they can be a join's condition. An aggregate for each outer row becomes one for each value
 * of the key if those predicates are equalities, and otherwise one for each row's id after an outer
 * join. */
#include "plan/query/rules.h"

#include "expr/typing.h"

enum { MOST_COPIED_NODES = 4096 };

jb_status jb_copy_tree(jb_planner *planner, const jb_node *node, jb_node **copy) {
    if (++planner->copied_nodes > MOST_COPIED_NODES)
        return jb_fail(JB_USAGE, "written out, the subqueries pass the limit of 4,096 steps");
    *copy = node->kind == JB_PROJECT_NODE
                ? jb_new_project(planner->query, node->inputs[JB_LEFT], node->exprs, node->output)
                : jb_region_copy(planner->region, node, 1, sizeof *node);
    if (node->kind == JB_AGGREGATE_NODE)
        (*copy)->aggregate.calls =
            jb_region_copy(planner->region, node->aggregate.calls, node->aggregate.call_count,
                           sizeof(jb_aggregate_call));
    for (jb_side side = JB_LEFT; side < JB_SIDES && node->inputs[side]; side++)
        JB_TRY(jb_copy_tree(planner, node->inputs[side], &(*copy)->inputs[side]));
    return JB_OK;
}

void jb_list_outer_attributes(jb_region *region, jb_node *node, jb_attributes *outer) {
    jb_attributes read = {0};
    jb_exprs exprs = jb_exprs_in(node);
    for (size_t i = 0; i < exprs.count; i++)
        jb_list_attributes(region, exprs.items[i], &read);
    const jb_node *left = node->inputs[JB_LEFT], *right = node->inputs[JB_RIGHT];
    for (size_t i = 0; i < read.count; i++)
        if (!jb_has_attribute(left->output, read.items[i]) &&
            !(right && jb_has_attribute(right->output, read.items[i])) &&
            !jb_has_attribute(*outer, read.items[i]))
            jb_add_attribute(region, outer, read.items[i]);
    for (jb_side side = JB_LEFT; side < JB_SIDES && node->inputs[side]; side++)
        jb_list_outer_attributes(region, node->inputs[side], outer);
}

static const jb_expr *take_correlated(jb_region *region, const jb_expr *predicate,
                                      jb_attributes outer, jb_exprs *pulled) {
    jb_exprs conjuncts = {0}, kept = {0};
    jb_add_conjuncts(region, predicate, &conjuncts);
    for (size_t i = 0; i < conjuncts.count; i++)
        jb_add_expr(region, jb_reads_any(conjuncts.items[i], outer) ? pulled : &kept,
                    conjuncts.items[i]);
    return jb_combine_exprs(region, JB_AND_OP, kept);
}

static void pass_on(jb_region *region, jb_node *projection, jb_exprs pulled) {
    jb_attributes read = {0};
    for (size_t i = 0; i < pulled.count; i++)
        jb_list_attributes(region, pulled.items[i], &read);
    for (size_t i = 0; i < read.count; i++) {
        if (jb_has_attribute(projection->output, read.items[i]) ||
            !jb_has_attribute(projection->inputs[JB_LEFT]->output, read.items[i]))
            continue;
        jb_add_expr(region, &projection->exprs, jb_column_expr(region, read.items[i]));
        jb_add_attribute(region, &projection->output, read.items[i]);
    }
}

static bool are_equalities(jb_exprs correlation, const jb_node *inner) {
    for (size_t i = 0; i < correlation.count; i++) {
        const jb_expr *conjunct = correlation.items[i];
        if (jb_reads_any(conjunct, inner->output) &&
            (!jb_is_equality(conjunct) || jb_operand_reading(conjunct, inner->output) == 2))
            return false;
    }
    return true;
}

/* Groups by the inner side of each equality too, which then reads that key. */
static void add_keys(jb_planner *planner, jb_node *aggregate, jb_exprs correlation) {
    jb_region *region = planner->region;
    jb_node *input = aggregate->inputs[JB_LEFT];
    jb_node *keyed = aggregate->inputs[JB_LEFT] = jb_new_project(
        planner->query, input, jb_column_exprs(region, input->output), input->output);
    for (size_t i = 0; i < correlation.count; i++) {
        const jb_expr *equality = correlation.items[i];
        size_t inner = jb_operand_reading(equality, input->output);
        if (inner == 2)
            continue;
        const jb_attribute *key =
            jb_add_to_projection(planner->query, keyed, equality->operands.items[inner]);
        jb_add_attribute(region, &aggregate->aggregate.keys, key);
        correlation.items[i] =
            jb_with_operands(region, equality,
                             jb_exprs_of(region, equality->operands.items[1 - inner],
                                         jb_column_expr(region, key), NULL));
    }
    aggregate->output = aggregate->aggregate.keys;
    for (size_t i = 0; i < aggregate->aggregate.call_count; i++)
        jb_add_attribute(region, &aggregate->output, aggregate->aggregate.calls[i].result);
}

static jb_status refuse(const char *where) {
    return jb_fail(JB_USAGE, "a subquery that reads the outer query's columns %s is not supported",
                   where);
}

static jb_status pull_from_aggregate(jb_planner *planner, jb_node *node, jb_exprs pulled) {
    if (pulled.count == 0)
        return JB_OK;
    if (node->aggregate.keys.count == 0)
        return refuse("under an aggregate that is joined or aggregated again");
    if (!node->aggregate.is_by_row && !are_equalities(pulled, node->inputs[JB_LEFT]))
        return refuse("under GROUP BY or DISTINCT, other than in an equality,");
    if (!node->aggregate.is_by_row)
        add_keys(planner, node, pulled);
    return JB_OK;
}

static jb_status pull(jb_planner *planner, jb_node **place, jb_attributes outer, jb_exprs *all) {
    jb_node *node = *place;
    jb_exprs pulled = {0};
    if (node->kind == JB_UNION_NODE ||
        (node->kind == JB_SORT_NODE && node->sort.limit != JB_NO_LIMIT))
        return JB_OK;
    for (jb_side side = JB_LEFT; side < JB_SIDES && node->inputs[side]; side++)
        if (node->kind != JB_JOIN_NODE || (!jb_preserves(node->join.how, jb_other_side(side)) &&
                                           jb_reaches_result(node->join.how, side)))
            JB_TRY(pull(planner, &node->inputs[side], outer, &pulled));
    if (jb_is_inner_join(node))
        node->join.condition =
            take_correlated(planner->region, node->join.condition, outer, &pulled);
    if (node->kind == JB_FILTER_NODE)
        *place = jb_new_filter(planner->query, node->inputs[JB_LEFT],
                               take_correlated(planner->region, node->predicate, outer, &pulled));
    else if (node->kind == JB_PROJECT_NODE)
        pass_on(planner->region, node, pulled);
    else if (node->kind == JB_AGGREGATE_NODE)
        JB_TRY(pull_from_aggregate(planner, node, pulled));
    else
        jb_refresh_output(planner->query, node);
    for (size_t i = 0; i < pulled.count; i++)
        jb_add_expr(planner->region, all, pulled.items[i]);
    return JB_OK;
}

jb_status jb_pull_correlation(jb_planner *planner, jb_node **node, jb_attributes outer,
                              jb_exprs *pulled) {
    jb_attributes left = {0};
    JB_TRY(pull(planner, node, outer, pulled));
    jb_list_outer_attributes(planner->region, *node, &left);
    return left.count == 0 ? JB_OK
                           : refuse("under LIMIT, UNION or an outer join, within an aggregate, or "
                                    "from a subquery of its own");
}

static const jb_expr *as_parameter(jb_planner *planner, jb_node *aggregate, const jb_expr *value) {
    jb_query *query = planner->query;
    jb_scalar scalar = {jb_new_project(query, aggregate, (jb_exprs){0}, (jb_attributes){0}),
                        jb_region_new(planner->region, 1, sizeof(jb_constant))};
    jb_add_to_projection(query, scalar.root, value);
    query->scalars =
        jb_region_grow(planner->region, query->scalars, query->scalar_count, sizeof scalar);
    query->scalars[query->scalar_count++] = scalar;
    return jb_new_expr(
        planner->region,
        (jb_expr){.op = JB_PARAMETER_OP, .type = value->type, .constant = scalar.value});
}

/* A copy of the subquery may have given the results' attributes to the same rows before. A count is
 * 0, and not null, where no row joins. */
static jb_status renew_results(jb_planner *planner, jb_node *aggregate, const jb_expr **value) {
    jb_region *region = planner->region;
    jb_exprs results = {0};
    for (size_t i = 0; i < aggregate->aggregate.call_count; i++) {
        jb_aggregate_call *call = &aggregate->aggregate.calls[i];
        call->result =
            jb_new_attribute(planner->query, NULL, call->result->name, call->result->type, NULL);
        const jb_expr *result = jb_column_expr(region, call->result);
        if (call->function == JB_COUNT)
            JB_TRY(jb_make_call(region, JB_COALESCE_OP,
                                jb_exprs_of(region, result, jb_integer_expr(region, 0), NULL),
                                &result));
        jb_add_expr(region, &results, result);
    }
    *value = jb_substitute(region, *value, aggregate->output, results);
    return JB_OK;
}

static jb_node *aggregate_by_row(jb_planner *planner, jb_node *rows, const jb_node *aggregate,
                                 const jb_expr *condition) {
    jb_query *query = planner->query;
    jb_region *region = planner->region;
    jb_attributes own = rows->output, keys = {0};
    jb_node *inner = aggregate->inputs[JB_LEFT];
    const jb_expr *id =
        jb_new_expr(region, (jb_expr){.op = JB_ROW_ID_OP, .type = {.kind = JB_INTEGER_TYPE}});
    jb_add_attribute(region, &keys, jb_compute_attribute(query, &rows, id, "row_id"));
    for (size_t i = 0; i < own.count; i++)
        jb_add_attribute(region, &keys, own.items[i]);
    const jb_attribute *is_joined =
        jb_compute_attribute(query, &inner, jb_boolean_expr(region, true), "joined");
    jb_node *grouped =
        jb_new_aggregate(query, jb_new_join(query, JB_LEFT_OUTER, rows, inner, condition), keys);
    grouped->aggregate.is_by_row = true;
    for (size_t i = 0; i < aggregate->aggregate.call_count; i++) {
        jb_aggregate_call call = aggregate->aggregate.calls[i];
        call.argument = call.argument ? call.argument : is_joined;
        jb_add_call(query, grouped, call);
    }
    return grouped;
}

jb_status jb_aggregate_for_each_row(jb_planner *planner, jb_node **rows, jb_node *aggregate,
                                    jb_exprs correlation, const jb_expr **value) {
    jb_region *region = planner->region;
    if (correlation.count == 0 && jb_reads_only(*value, aggregate->output)) {
        *value = as_parameter(planner, aggregate, *value);
        return JB_OK;
    }
    JB_TRY(renew_results(planner, aggregate, value));
    if (!are_equalities(correlation, aggregate->inputs[JB_LEFT])) {
        *rows = aggregate_by_row(planner, *rows, aggregate,
                                 jb_combine_exprs(region, JB_AND_OP, correlation));
        return JB_OK;
    }
    add_keys(planner, aggregate, correlation);
    *rows = jb_new_join(planner->query, JB_LEFT_OUTER, *rows, aggregate,
                        jb_combine_exprs(region, JB_AND_OP, correlation));
    return JB_OK;
}
