/* Moves each conjunct as far down as it means the same. One that can fail does not pass a join,
 * which may be what keeps the wrong rows from it. */
#include "plan/query/join_graph.h"

#include "expr/typing.h"

/* A larger one is cheaper to test on the projection's result. */
enum { LARGEST_GROWTH = 200 };

static jb_node *filtered(jb_planner *planner, jb_node *node, jb_exprs conjuncts) {
    return jb_new_filter(planner->query, node,
                         jb_combine_exprs(planner->region, JB_AND_OP, conjuncts));
}

static jb_node *push_into_projection(jb_planner *planner, jb_node *node, jb_exprs conjuncts) {
    jb_exprs pushed = {0}, kept = {0};
    for (size_t i = 0; i < conjuncts.count; i++) {
        const jb_expr *conjunct = conjuncts.items[i];
        const jb_expr *below = jb_substitute(planner->region, conjunct, node->output, node->exprs);
        if (below->size > conjunct->size + LARGEST_GROWTH || jb_contains_op(below, JB_ROW_ID_OP) ||
            (kept.count > 0 && jb_can_fail(below)))
            jb_add_expr(planner->region, &kept, conjunct);
        else
            jb_add_conjuncts(planner->region, jb_fold(planner->region, below), &pushed);
    }
    node->inputs[JB_LEFT] = jb_push_filters(planner, node->inputs[JB_LEFT], pushed);
    return filtered(planner, node, kept);
}

static jb_node *push_into_union(jb_planner *planner, jb_node *node, jb_exprs conjuncts) {
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        jb_exprs own = jb_column_exprs(planner->region, node->inputs[side]->output), pushed = {0};
        for (size_t i = 0; i < conjuncts.count; i++)
            jb_add_expr(planner->region, &pushed,
                        jb_substitute(planner->region, conjuncts.items[i], node->output, own));
        node->inputs[side] = jb_push_filters(planner, node->inputs[side], pushed);
    }
    return node;
}

/* Returns the others. */
static jb_exprs take_for(jb_region *region, jb_exprs conjuncts, jb_attributes known,
                         jb_exprs *taken) {
    jb_exprs others = {0};
    for (size_t i = 0; i < conjuncts.count; i++) {
        const jb_expr *implied = jb_implied_predicate(region, conjuncts.items[i], known);
        jb_add_conjuncts(region, implied, taken);
        if (implied != conjuncts.items[i])
            jb_add_expr(region, &others, conjuncts.items[i]);
    }
    return others;
}

static jb_node *push_into_join(jb_planner *planner, jb_node *node, jb_exprs above) {
    jb_region *region = planner->region;
    jb_join_type how = node->join.how = jb_simplified_join_type(node, above);
    if (how == JB_INNER)
        return jb_order_joins(planner, node, above);
    jb_exprs own = {0};
    jb_add_conjuncts(region, node->join.condition, &own);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        jb_attributes known = node->inputs[side]->output;
        jb_exprs pushed = {0};
        if (!jb_preserves(how, side))
            own = take_for(region, own, known, &pushed);
        if (!jb_preserves(how, jb_other_side(side)) && jb_reaches_result(how, side))
            above = take_for(region, above, known, &pushed);
        node->inputs[side] = jb_push_filters(planner, node->inputs[side], pushed);
    }
    node->join.condition = jb_combine_exprs(region, JB_AND_OP, own);
    jb_refresh_output(planner->query, node);
    return filtered(planner, node, above);
}

jb_node *jb_push_filters(jb_planner *planner, jb_node *node, jb_exprs conjuncts) {
    jb_node **input = &node->inputs[JB_LEFT];
    jb_exprs pushed = {0};
    switch (node->kind) {
    case JB_FILTER_NODE:
        jb_add_conjuncts(planner->region, node->predicate, &pushed);
        for (size_t i = 0; i < conjuncts.count; i++)
            jb_add_conjuncts(planner->region, conjuncts.items[i], &pushed);
        return jb_push_filters(planner, *input, pushed);
    case JB_PROJECT_NODE:
        return push_into_projection(planner, node, conjuncts);
    case JB_UNION_NODE:
        return push_into_union(planner, node, conjuncts);
    case JB_JOIN_NODE:
        return push_into_join(planner, node, conjuncts);
    case JB_AGGREGATE_NODE:
        if (node->aggregate.keys.count > 0)
            conjuncts = take_for(planner->region, conjuncts, node->aggregate.keys, &pushed);
        break;
    default:
        if (node->kind == JB_HINT_NODE ||
            (node->kind == JB_SORT_NODE && node->sort.limit == JB_NO_LIMIT)) {
            pushed = conjuncts;
            conjuncts = (jb_exprs){0};
        }
    }
    if (*input)
        *input = jb_push_filters(planner, *input, pushed);
    return filtered(planner, node, conjuncts);
}
