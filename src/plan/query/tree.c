#include "plan/query/tree.h"

#include "expr/typing.h"

enum { LONGEST_NAME = 80 };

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

void jb_refresh_output(jb_query *query, jb_node *node) {
    const jb_node *left = node->inputs[JB_LEFT], *right = node->inputs[JB_RIGHT];
    if (node->kind == JB_JOIN_NODE && jb_is_existence_join(node->join.how))
        right = NULL;
    node->output = left ? left->output : node->output;
    for (size_t i = 0; right && i < right->output.count; i++)
        jb_add_attribute(&query->region, &node->output, right->output.items[i]);
}

jb_node *jb_new_node(jb_query *query, jb_node_kind kind, jb_node *left, jb_node *right) {
    jb_node *node = jb_region_new(&query->region, 1, sizeof *node);
    node->kind = kind;
    node->inputs[JB_LEFT] = left;
    node->inputs[JB_RIGHT] = right;
    jb_refresh_output(query, node);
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
    for (size_t i = 0; i < exprs.count; i++)
        jb_add_expr(&query->region, &node->exprs, exprs.items[i]);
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

jb_node *jb_new_hint(jb_query *query, jb_node *input, jb_hint kind, const char *relation) {
    jb_node *node = jb_new_node(query, JB_HINT_NODE, input, NULL);
    node->hint.kind = kind;
    node->hint.relation = relation;
    return node;
}

jb_node *jb_new_one_row(jb_query *query) {
    jb_node *node = jb_new_node(query, JB_ONE_ROW_NODE, NULL, NULL);
    jb_add_attribute(&query->region, &node->output,
                     jb_new_attribute(query, NULL, "0", (jb_type){.kind = JB_INTEGER_TYPE}, NULL));
    return node;
}

jb_node *jb_new_aggregate(jb_query *query, jb_node *input, jb_attributes keys) {
    jb_node *node = jb_new_node(query, JB_AGGREGATE_NODE, input, NULL);
    node->output = node->aggregate.keys = keys;
    return node;
}

void jb_add_call(jb_query *query, jb_node *aggregate, jb_aggregate_call call) {
    aggregate->aggregate.calls = jb_region_grow(&query->region, aggregate->aggregate.calls,
                                                aggregate->aggregate.call_count, sizeof call);
    aggregate->aggregate.calls[aggregate->aggregate.call_count++] = call;
    jb_add_attribute(&query->region, &aggregate->output, call.result);
}

static const jb_attribute *add_named(jb_query *query, jb_node *projection, const jb_expr *expr,
                                     const char *name) {
    const jb_attribute *attribute = jb_new_attribute(query, NULL, name, expr->type, NULL);
    jb_add_expr(&query->region, &projection->exprs, expr);
    jb_add_attribute(&query->region, &projection->output, attribute);
    return attribute;
}

const jb_attribute *jb_add_to_projection(jb_query *query, jb_node *projection,
                                         const jb_expr *expr) {
    const char *text = jb_expr_text(&query->region, expr);
    return add_named(query, projection, expr, jb_shortened(&query->region, text, LONGEST_NAME));
}

static jb_node *passing_all(jb_query *query, jb_node *input) {
    return jb_new_project(query, input, jb_column_exprs(&query->region, input->output),
                          input->output);
}

static bool is_given_by(const jb_node *node, const jb_expr *expr) {
    return expr->op == JB_COLUMN_OP && jb_has_attribute(node->output, expr->attribute);
}

const jb_attribute *jb_compute_attribute(jb_query *query, jb_node **input, const jb_expr *expr,
                                         const char *name) {
    if (is_given_by(*input, expr))
        return expr->attribute;
    *input = passing_all(query, *input);
    return add_named(query, *input, expr, name);
}

jb_attributes jb_compute_attributes(jb_query *query, jb_node **input, jb_exprs exprs) {
    jb_node *given = *input;
    jb_attributes attributes = {0};
    for (size_t i = 0; i < exprs.count; i++) {
        const jb_expr *expr = exprs.items[i];
        if (is_given_by(given, expr)) {
            jb_add_attribute(&query->region, &attributes, expr->attribute);
            continue;
        }
        *input = *input == given ? passing_all(query, given) : *input;
        size_t index = jb_expr_index((*input)->exprs, expr);
        jb_add_attribute(&query->region, &attributes,
                         index < (*input)->exprs.count ? (*input)->output.items[index]
                                                       : jb_add_to_projection(query, *input, expr));
    }
    return attributes;
}

jb_exprs jb_exprs_in(jb_node *node) {
    switch (node->kind) {
    case JB_FILTER_NODE:
        return (jb_exprs){&node->predicate, 1};
    case JB_PROJECT_NODE:
        return node->exprs;
    case JB_JOIN_NODE:
        return (jb_exprs){&node->join.condition, node->join.condition != NULL};
    default:
        return (jb_exprs){0};
    }
}

const jb_node *jb_scan_of(const jb_node *node, const jb_attribute **attribute) {
    size_t index = jb_attribute_index(node->output, *attribute);
    if (index == node->output.count || node->kind == JB_UNION_NODE)
        return NULL;
    if (node->kind == JB_SCAN_NODE)
        return node;
    if (node->kind == JB_PROJECT_NODE && node->exprs.items[index]->op == JB_COLUMN_OP)
        *attribute = node->exprs.items[index]->attribute;
    const jb_node *scan = NULL;
    for (jb_side side = JB_LEFT; !scan && side < JB_SIDES && node->inputs[side]; side++)
        scan = jb_scan_of(node->inputs[side], attribute);
    return scan;
}
