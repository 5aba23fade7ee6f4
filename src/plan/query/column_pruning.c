/* Leaves each node only the attributes that something above it reads, and drops the projections
 * that then compute nothing. */
#include "plan/query/rules.h"

#include "base/invariant.h"

#include <string.h>

static jb_node *prune(jb_planner *planner, jb_node *node, jb_attributes wanted);

static jb_attributes among(jb_region *region, jb_attributes all, jb_attributes wanted) {
    jb_attributes some = {0};
    for (size_t i = 0; i < all.count; i++)
        if (jb_has_attribute(wanted, all.items[i]))
            jb_add_attribute(region, &some, all.items[i]);
    return some;
}

static void prune_input(jb_planner *planner, jb_node *node, jb_side side, jb_attributes read) {
    jb_node **input = &node->inputs[side];
    *input = prune(planner, *input, among(planner->region, (*input)->output, read));
}

/* Rows must have a column to be counted by. */
static const jb_attribute *narrowest(jb_attributes attributes) {
    const jb_attribute *best = attributes.items[0];
    for (size_t i = 1; i < attributes.count; i++) {
        const jb_column *own = attributes.items[i]->stored, *least = best->stored;
        if (own && least &&
            (own->variable_length != least->variable_length ? least->variable_length
                                                            : own->width < least->width))
            best = attributes.items[i];
    }
    return best;
}

static jb_node *prune_projection(jb_planner *planner, jb_node *node, jb_attributes wanted) {
    jb_exprs exprs = {0};
    jb_attributes read = {0};
    bool computes = false;
    for (size_t i = 0; i < wanted.count; i++) {
        const jb_expr *expr = node->exprs.items[jb_attribute_index(node->output, wanted.items[i])];
        jb_add_expr(planner->region, &exprs, expr);
        jb_list_attributes(planner->region, expr, &read);
        computes |= expr->op != JB_COLUMN_OP || expr->attribute != wanted.items[i];
    }
    if (!computes)
        return prune(planner, node->inputs[JB_LEFT], wanted);
    prune_input(planner, node, JB_LEFT, read);
    node->exprs = exprs;
    node->output = wanted;
    return node;
}

static jb_node *prune_aggregate(jb_planner *planner, const jb_node *node, jb_attributes wanted) {
    jb_region *region = planner->region;
    jb_attributes keys = node->aggregate.keys;
    if (node->aggregate.is_by_row) {
        jb_add_attribute(region, &wanted, keys.items[0]);
        keys = among(region, keys, wanted);
    }
    jb_node *pruned = jb_new_aggregate(planner->query, node->inputs[JB_LEFT], keys);
    jb_attributes read = keys;
    for (size_t i = 0; i < node->aggregate.call_count; i++) {
        jb_aggregate_call call = node->aggregate.calls[i];
        if (!jb_has_attribute(wanted, call.result))
            continue;
        jb_add_call(planner->query, pruned, call);
        if (call.argument)
            jb_add_attribute(region, &read, call.argument);
    }
    if (pruned->output.count == 0)
        return jb_new_one_row(planner->query);
    prune_input(planner, pruned, JB_LEFT, read);
    return pruned;
}

static void prune_union(jb_planner *planner, jb_node *node, jb_attributes wanted) {
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        jb_attributes own = {0};
        for (size_t i = 0; i < wanted.count; i++)
            jb_add_attribute(planner->region, &own,
                             node->inputs[side]
                                 ->output.items[jb_attribute_index(node->output, wanted.items[i])]);
        node->inputs[side] = jb_prune_columns(planner, node->inputs[side], own);
    }
}

/* The result gives what is wanted, in that order; an aggregate its keys and results instead. */
static jb_node *prune(jb_planner *planner, jb_node *node, jb_attributes wanted) {
    jb_region *region = planner->region;
    if (node->kind == JB_PROJECT_NODE)
        return prune_projection(planner, node, wanted);
    if (node->kind == JB_AGGREGATE_NODE)
        return prune_aggregate(planner, node, wanted);
    if (wanted.count == 0 && (!node->inputs[JB_LEFT] || node->kind == JB_UNION_NODE))
        jb_add_attribute(region, &wanted, narrowest(node->output));
    jb_attributes read = wanted;
    jb_exprs exprs = jb_exprs_in(node);
    for (size_t i = 0; i < exprs.count; i++)
        jb_list_attributes(region, exprs.items[i], &read);
    for (size_t i = 0; node->kind == JB_SORT_NODE && i < node->sort.key_count; i++)
        jb_add_attribute(region, &read, node->sort.keys[i].attribute);
    for (size_t i = 0; node->kind == JB_JOIN_NODE && i < node->join.term_count; i++)
        for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
            jb_add_attribute(region, &read, node->join.terms[i].attributes[side]);
    if (node->kind == JB_UNION_NODE)
        prune_union(planner, node, wanted);
    for (jb_side side = JB_LEFT;
         node->kind != JB_UNION_NODE && side < JB_SIDES && node->inputs[side]; side++)
        prune_input(planner, node, side, read);
    JB_INVARIANT(node->inputs[JB_LEFT] || (wanted.count > 0 && node->kind != JB_HINT_NODE));
    if (wanted.count == 0)
        jb_add_attribute(region, &wanted, narrowest(node->inputs[JB_LEFT]->output));
    node->output = node->kind == JB_HINT_NODE ? node->inputs[JB_LEFT]->output : wanted;
    return node;
}

jb_node *jb_prune_columns(jb_planner *planner, jb_node *node, jb_attributes wanted) {
    node = prune(planner, node, wanted);
    bool is_exact = node->output.count == wanted.count &&
                    (wanted.count == 0 || memcmp(node->output.items, wanted.items,
                                                 wanted.count * sizeof *wanted.items) == 0);
    return is_exact ? node
                    : jb_new_project(planner->query, node, jb_column_exprs(planner->region, wanted),
                                     wanted);
}
