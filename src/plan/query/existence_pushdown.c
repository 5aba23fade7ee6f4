/* A semi or anti join is a filter of its left side, and so can come before the joins there. Spark's
 * rules always move it; the cost planner only where it then meets no more rows. */
#include "plan/query/rules.h"

#include "base/invariant.h"
#include "expr/typing.h"

/* Estimates of equal counts differ by rounding. */
static const double slack = 1.05;

static bool reads_only_side(const jb_node *existence, const jb_node *join, jb_side side) {
    const jb_expr *condition = existence->join.condition;
    return !condition || !jb_reads_any(condition, join->inputs[jb_other_side(side)]->output);
}

/* The input of `node` on which the existence join can be done instead; NULL for none. */
static jb_node **way_down(const jb_planner *planner, const jb_node *existence, jb_node *node) {
    JB_INVARIANT(node);
    if (node->kind == JB_HINT_NODE)
        return node->inputs;
    if (node->kind != JB_JOIN_NODE ||
        (existence->join.condition && jb_can_fail(existence->join.condition)))
        return NULL;
    if (jb_is_existence_join(node->join.how))
        return NULL;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        if (reads_only_side(existence, node, side) &&
            !jb_preserves(node->join.how, jb_other_side(side)))
            return !planner->is_by_cost ||
                           node->inputs[side]->estimated_rows <= slack * node->estimated_rows
                       ? &node->inputs[side]
                       : NULL;
    return NULL;
}

jb_node *jb_push_existence_joins(jb_planner *planner, jb_node *node) {
    for (jb_side side = JB_LEFT; side < JB_SIDES && node->inputs[side]; side++)
        node->inputs[side] = jb_push_existence_joins(planner, node->inputs[side]);
    if (node->kind != JB_JOIN_NODE || !jb_is_existence_join(node->join.how))
        return node;
    jb_node *top = node->inputs[JB_LEFT], **place = &top;
    JB_INVARIANT(top);
    if (top->kind != JB_JOIN_NODE) /* a hint there is meant for this join */
        return node;
    if (planner->is_by_cost)
        jb_estimate_tree(planner, top);
    for (jb_node **lower = NULL; (lower = way_down(planner, node, *place));)
        place = lower;
    node->inputs[JB_LEFT] = *place;
    jb_refresh_output(planner->query, node);
    *place = node;
    return top;
}
