#include "plan/query/rules.h"

#include <strings.h>

static bool hint_scans(jb_query *query, jb_node **node, jb_hint hint, const char *alias) {
    if ((*node)->kind == JB_SCAN_NODE && strcasecmp((*node)->scan.alias, alias) == 0) {
        *node = jb_new_hint(query, *node, hint, (*node)->scan.alias);
        return true;
    }
    bool is_found = false;
    for (jb_side side = JB_LEFT; side < JB_SIDES && (*node)->inputs[side]; side++)
        is_found |= hint_scans(query, &(*node)->inputs[side], hint, alias);
    return is_found;
}

bool jb_hint_table(jb_query *query, jb_hint hint, const char *alias) {
    return hint_scans(query, &query->root, hint, alias);
}

static void number_nodes(jb_query *query, jb_node *node) {
    for (jb_side side = JB_LEFT; side < JB_SIDES && node->inputs[side]; side++)
        number_nodes(query, node->inputs[side]);
    query->nodes = jb_region_grow(&query->region, query->nodes, query->node_count, sizeof node);
    query->nodes[node->number = query->node_count++] = node;
}

static jb_node *plan_tree(jb_planner *planner, jb_node *root) {
    jb_attributes result = root->output;
    jb_simplify_outer_joins(planner, root, (jb_exprs){0});
    root = jb_push_filters(planner, root, (jb_exprs){0});
    root = jb_push_existence_joins(planner, root);
    jb_find_join_terms(planner, root);
    root = jb_plan_joins(planner, jb_prune_columns(planner, root, result));
    number_nodes(planner->query, root);
    return root;
}

jb_status jb_plan_query(jb_query *query, const jb_planning *planning) {
    jb_planner planner = {query, &query->region, planning, planning->policy.calibration != NULL, 0};
    jb_attributes ungrouped = {0};
    JB_TRY(jb_unnest(&planner, &query->root));
    jb_list_outer_attributes(&query->region, query->root, &ungrouped);
    if (ungrouped.count > 0)
        return jb_fail(JB_USAGE, "a subquery reads the column '%s', which must then be in GROUP BY",
                       ungrouped.items[0]->name);
    for (size_t i = 0; i < query->scalar_count; i++)
        query->scalars[i].root = plan_tree(&planner, query->scalars[i].root);
    query->root = plan_tree(&planner, query->root);
    jb_find_twins(&planner);
    return JB_OK;
}
