/* Splits each join's condition into comparisons of two columns, which the join does itself, and the
 * rest. A key that is an expression is computed before the join, and so is a bound where there
 * is no key. */
#include "plan/query/rules.h"

#include "base/invariant.h"
#include "expr/typing.h"

static void split_condition(jb_planner *planner, jb_node *node) {
    jb_region *region = planner->region;
    jb_exprs conjuncts = {0}, rest = {0}, operands[JB_SIDES] = {{0}};
    jb_split_expr(region, JB_AND_OP, node->join.condition, &conjuncts);
    bool has_equality = false;
    for (size_t i = 0; i < conjuncts.count; i++)
        has_equality |= jb_is_equality(conjuncts.items[i]) &&
                        jb_operand_reading(conjuncts.items[i], node->inputs[JB_LEFT]->output) < 2;
    node->join.terms = jb_region_new(region, conjuncts.count, sizeof(jb_join_term));
    for (size_t i = 0; i < conjuncts.count; i++) {
        const jb_expr *conjunct = conjuncts.items[i];
        size_t left = jb_operand_reading(conjunct, node->inputs[JB_LEFT]->output);
        bool is_computed = conjunct->size > 3;
        if (left == 2 ||
            (!jb_is_equality(conjunct) && is_computed && (has_equality || jb_can_fail(conjunct)))) {
            jb_add_expr(region, &rest, conjunct);
            continue;
        }
        jb_add_expr(region, &operands[JB_LEFT], conjunct->operands.items[left]);
        jb_add_expr(region, &operands[JB_RIGHT], conjunct->operands.items[1 - left]);
        node->join.terms[node->join.term_count++].op =
            left == 0 ? conjunct->comparison : jb_mirror(conjunct->comparison);
    }
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        jb_node **input = &node->inputs[side];
        jb_attributes keys = jb_compute_attributes(planner->query, input, operands[side]);
        for (size_t i = 0; i < keys.count; i++)
            node->join.terms[i].attributes[side] = keys.items[i];
    }
    node->join.condition = jb_combine_exprs(region, JB_AND_OP, rest);
}

void jb_find_join_terms(jb_planner *planner, jb_node *node) {
    for (jb_side side = JB_LEFT; side < JB_SIDES && node->inputs[side]; side++)
        jb_find_join_terms(planner, node->inputs[side]);
    if (node->kind != JB_JOIN_NODE)
        return;
    JB_INVARIANT(node->inputs[JB_LEFT] && node->inputs[JB_RIGHT]);
    split_condition(planner, node);
}
