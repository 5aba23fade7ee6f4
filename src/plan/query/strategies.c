/* Gives each join its hints, its sides' estimates, and the plan that follows from them. */
#include "plan/query/rules.h"

#include "plan/query/aliases.h"

#include <math.h>

/* As in Spark, a hint belongs to the first join above it. */
static void take_hints(const jb_node *node, jb_side side, jb_situation *situation) {
    for (; node->inputs[JB_LEFT] && !node->inputs[JB_RIGHT]; node = node->inputs[JB_LEFT])
        if (node->kind == JB_HINT_NODE)
            jb_give_hint(situation, node->hint.kind, side);
}

static void warn_of_hint(jb_planner *planner, jb_hint hint, const char *relation, const char *why) {
    jb_add_warning(planner->query,
                   jb_region_format(planner->region, "the %s hint on %s is ignored: %s",
                                    jb_hint_names[hint], relation, why));
}

static void plan_join(jb_planner *planner, jb_node *node) {
    jb_policy *policy = &node->join.policy;
    jb_situation *situation = &policy->estimated;
    double rows[JB_SIDES], row_bytes[JB_SIDES];
    situation->how = node->join.how;
    situation->ranks = planner->planning->workload.ranks;
    situation->has_equality = situation->has_inequality = false;
    for (size_t i = 0; i < node->join.term_count; i++)
        jb_note_operator(situation, node->join.terms[i].op);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        const jb_node *input = node->inputs[side];
        situation->bytes[side] = (uint64_t)input->estimated_bytes;
        situation->names[side] = jb_aliases_text(planner->region, input);
        rows[side] = input->estimated_rows;
        row_bytes[side] = input->estimated_bytes / fmax(rows[side], 1);
    }
    policy->forced &= jb_check_strategy(situation, policy->forced_strategy) == JB_OK;
    jb_workload workload = jb_estimated_workload(planner, rows, row_bytes);
    node->join.initial = jb_initial_plan(policy, &workload);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        for (jb_hint hint = 0; hint < JB_HINTS; hint++) {
            const char *why = jb_why_hint_ignored(situation, &node->join.initial, hint, side);
            if (why)
                warn_of_hint(planner, hint, situation->names[side], why);
        }
    }
}

static jb_node *plan(jb_planner *planner, jb_node *node, bool is_under_join) {
    bool is_join = node->kind == JB_JOIN_NODE;
    if (is_join)
        node->join.policy = planner->planning->policy;
    for (jb_side side = JB_LEFT; side < JB_SIDES && node->inputs[side]; side++) {
        if (is_join)
            take_hints(node->inputs[side], side, &node->join.policy.estimated);
        node->inputs[side] = plan(planner, node->inputs[side],
                                  is_join || (is_under_join && !node->inputs[JB_RIGHT]));
    }
    if (node->kind == JB_HINT_NODE && !is_under_join)
        warn_of_hint(planner, node->hint.kind, node->hint.relation, "it is not a side of any join");
    if (node->kind == JB_HINT_NODE)
        return node->inputs[JB_LEFT];
    jb_estimate_node(planner, node);
    if (is_join)
        plan_join(planner, node);
    return node;
}

jb_node *jb_plan_joins(jb_planner *planner, jb_node *node) {
    return plan(planner, node, false);
}
