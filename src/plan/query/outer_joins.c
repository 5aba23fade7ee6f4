/* An outer join need not keep the rows that a filter or a join above it drops for their nulls. */
#include "plan/query/rules.h"

jb_join_type jb_simplified_join_type(const jb_node *join, jb_exprs conjuncts) {
    bool keeps[JB_SIDES];
    if (jb_is_existence_join(join->join.how))
        return join->join.how;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        keeps[side] = jb_preserves(join->join.how, side);
        for (size_t i = 0; i < conjuncts.count; i++)
            keeps[side] &=
                !jb_rejects_nulls(conjuncts.items[i], join->inputs[jb_other_side(side)]->output);
    }
    return keeps[JB_LEFT] ? (keeps[JB_RIGHT] ? JB_FULL_OUTER : JB_LEFT_OUTER)
                          : (keeps[JB_RIGHT] ? JB_RIGHT_OUTER : JB_INNER);
}

void jb_simplify_outer_joins(jb_planner *planner, jb_node *node, jb_exprs tests) {
    bool is_join = node->kind == JB_JOIN_NODE, is_filter = node->kind == JB_FILTER_NODE;
    bool passes_rows_on =
        is_join || is_filter || node->kind == JB_PROJECT_NODE || node->kind == JB_HINT_NODE;
    if (is_join)
        node->join.how = jb_simplified_join_type(node, tests);
    for (jb_side side = JB_LEFT; side < JB_SIDES && node->inputs[side]; side++) {
        jb_exprs below = {0};
        for (size_t i = 0; passes_rows_on && i < tests.count; i++)
            jb_add_expr(planner->region, &below, tests.items[i]);
        const jb_expr *own = is_filter                                        ? node->predicate
                             : is_join && !jb_preserves(node->join.how, side) ? node->join.condition
                                                                              : NULL;
        if (own)
            jb_add_expr(planner->region, &below, own);
        jb_simplify_outer_joins(planner, node->inputs[side], below);
    }
}
