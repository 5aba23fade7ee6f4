#include "plan/query/tree.h"

const jb_attribute *jb_new_attribute(jb_query *query, const char *qualifier, const char *name,
                                     jb_type type, const jb_column *stored) {
    jb_attribute attribute = {
        .name = name,
        .qualifier = qualifier,
        .key = jb_region_format(&query->region, "#%zu", query->attribute_count++),
        .type = type,
        .stored = stored};
    return jb_region_copy(&query->region, &attribute, 1, sizeof attribute);
}

void jb_add_warning(jb_query *query, const char *warning) {
    query->warnings = jb_region_grow(&query->region, (void *)query->warnings, query->warning_count,
                                     sizeof *query->warnings);
    query->warnings[query->warning_count++] = jb_region_format(&query->region, "%s", warning);
}

jb_node *jb_new_node(jb_query *query, jb_node_kind kind, jb_node *left, jb_node *right) {
    jb_node *node = jb_region_new(&query->region, 1, sizeof *node);
    node->kind = kind;
    node->inputs[JB_LEFT] = left;
    node->inputs[JB_RIGHT] = right;
    node->output = left ? left->output : node->output;
    for (size_t i = 0; right && i < right->output.count; i++)
        jb_add_attribute(&query->region, &node->output, right->output.items[i]);
    return node;
}

jb_node *jb_new_filter(jb_query *query, jb_node *input, const jb_expr *predicate) {
    if (!predicate)
        return input;
    jb_node *node = jb_new_node(query, JB_FILTER_NODE, input, NULL);
    node->predicate = predicate;
    return node;
}

jb_node *jb_new_project(jb_query *query, jb_node *input, jb_exprs exprs, jb_attributes output) {
    jb_node *node = jb_new_node(query, JB_PROJECT_NODE, input, NULL);
    node->exprs = exprs;
    node->output = output;
    return node;
}

jb_node *jb_new_join(jb_query *query, jb_join_type how, jb_node *left, jb_node *right,
                     const jb_expr *condition) {
    jb_node *node = jb_new_node(query, JB_JOIN_NODE, left, right);
    node->output = jb_is_existence_join(how) ? left->output : node->output;
    node->join.how = how;
    node->join.condition = condition;
    return node;
}

const jb_attribute *jb_compute_attribute(jb_query *query, jb_node **input, const jb_expr *expr,
                                         const char *name) {
    if (expr->op == JB_COLUMN_OP)
        return expr->attribute;
    jb_region *region = &query->region;
    jb_attributes output = (*input)->output;
    jb_exprs exprs = {0};
    for (size_t i = 0; i < output.count; i++)
        jb_add_expr(region, &exprs, jb_column_expr(region, output.items[i]));
    const jb_attribute *attribute = jb_new_attribute(query, NULL, name, expr->type, NULL);
    jb_add_expr(region, &exprs, expr);
    jb_add_attribute(region, &output, attribute);
    *input = jb_new_project(query, *input, exprs, output);
    return attribute;
}
