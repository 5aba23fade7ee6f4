/* Estimates each node's rows, and the bytes that a join's rules go by. Under Spark's rules those
 * are Spark's: a join has the product of its sides' bytes. The cost planner weighs the estimated
 * rows. */
#include "plan/query/rules.h"

#include "base/invariant.h"
#include "expr/type_facts.h"

#include <math.h>

static const double most_bytes = 0x1p62, share_with_a_partner = 0.5;

static double width_of(const jb_planner *planner, const jb_node *node) {
    const jb_estimator *estimator = planner->planning->estimator;
    double bytes = 0;
    for (size_t i = 0; i < node->output.count; i++) {
        const jb_attribute *attribute = node->output.items[i];
        const jb_node *scan = jb_scan_of(node, &attribute);
        double known =
            scan && estimator && attribute->stored->variable_length
                ? estimator->mean_bytes(estimator->self, scan->scan.table, attribute->stored)
                : -1;
        bytes += known >= 0                                ? known
                 : scan                                    ? attribute->stored->mean_bytes
                 : attribute->type.kind == JB_TEXT_TYPE    ? JB_ASSUMED_STRING_BYTES
                 : attribute->type.kind == JB_BOOLEAN_TYPE ? 1
                 : jb_is_wide_type(attribute->type)        ? JB_WIDE_BYTES
                                                           : (double)sizeof(int64_t);
    }
    return fmax(bytes, 1);
}

double jb_base_rows_of(const jb_node *node, const jb_attribute *attribute) {
    const jb_node *scan = jb_scan_of(node, &attribute);
    return fmax(scan ? (double)scan->scan.table->rows : node->estimated_rows, 1);
}

double jb_domain_of(const jb_planner *planner, const jb_node *node, const jb_attribute *attribute) {
    const jb_estimator *estimator = planner->planning->estimator;
    double rows = jb_base_rows_of(node, attribute);
    const jb_node *scan = jb_scan_of(node, &attribute);
    double distinct = scan && estimator ? estimator->distinct(estimator->self, scan->scan.table,
                                                              attribute->stored)
                                        : -1;
    return distinct >= 0 ? fmax(distinct, 1) : rows;
}

static double selectivity(const jb_planner *planner, const jb_node *filter) {
    const jb_estimator *estimator = planner->planning->estimator;
    const jb_node *input = filter->inputs[JB_LEFT];
    double share =
        estimator && input->kind == JB_SCAN_NODE
            ? estimator->selectivity(estimator->self, input->scan.table, filter->predicate)
            : -1;
    return share >= 0 ? share : planner->is_by_cost ? JB_USUAL_SELECTIVITY : 1;
}

/* The share of all pairs that match, before the condition is split into terms as after. */
static double share_of_pairs(const jb_planner *planner, const jb_node *node) {
    jb_exprs conjuncts = {0};
    jb_split_expr(planner->region, JB_AND_OP, node->join.condition, &conjuncts);
    double values = 1, most_values = 1, share = 1;
    for (size_t i = 0; i < node->join.term_count + conjuncts.count; i++) {
        jb_join_term term = i < node->join.term_count ? node->join.terms[i] : (jb_join_term){0};
        const jb_expr *conjunct = term.op ? NULL : conjuncts.items[i - node->join.term_count];
        size_t left = conjunct ? jb_operand_reading(conjunct, node->inputs[JB_LEFT]->output) : 2;
        if (left < 2 && conjunct->size == 3)
            term = (jb_join_term){{conjunct->operands.items[left]->attribute,
                                   conjunct->operands.items[1 - left]->attribute},
                                  conjunct->comparison};
        share *= term.op == JB_EQUAL || term.op == JB_NOT_EQUAL ? 1 : JB_USUAL_SELECTIVITY;
        if (term.op != JB_EQUAL)
            continue;
        double domain = INFINITY, rows = INFINITY;
        for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
            domain = fmin(domain, jb_domain_of(planner, node->inputs[side], term.attributes[side]));
            rows = fmin(rows, jb_base_rows_of(node->inputs[side], term.attributes[side]));
        }
        values *= domain;
        most_values = fmax(most_values, rows);
    }
    return share / fmin(values, most_values);
}

static double join_rows(const jb_planner *planner, const jb_node *node) {
    double left = node->inputs[JB_LEFT]->estimated_rows,
           right = node->inputs[JB_RIGHT]->estimated_rows;
    double rows = left * right * share_of_pairs(planner, node);
    if (jb_is_existence_join(node->join.how))
        return node->join.how == JB_SEMI ? fmin(rows, left * share_with_a_partner)
                                         : left * (1 - share_with_a_partner);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        rows = jb_preserves(node->join.how, side) ? fmax(rows, node->inputs[side]->estimated_rows)
                                                  : rows;
    return rows;
}

static double group_count(const jb_planner *planner, const jb_node *node) {
    const jb_node *input = node->inputs[JB_LEFT];
    double groups = 1;
    for (size_t i = 0; i < node->aggregate.keys.count; i++)
        groups = fmin(groups * jb_domain_of(planner, input, node->aggregate.keys.items[i]),
                      input->estimated_rows);
    return groups;
}

static double rows_of(const jb_planner *planner, const jb_node *node) {
    const jb_node *input = node->inputs[JB_LEFT], *right = node->inputs[JB_RIGHT];
    if (!input)
        return node->kind == JB_SCAN_NODE ? (double)node->scan.table->rows : 1;
    JB_INVARIANT(right || (node->kind != JB_JOIN_NODE && node->kind != JB_UNION_NODE));
    switch (node->kind) {
    case JB_FILTER_NODE:
        return ceil(input->estimated_rows * selectivity(planner, node));
    case JB_JOIN_NODE:
        return join_rows(planner, node);
    case JB_AGGREGATE_NODE:
        return group_count(planner, node);
    case JB_SORT_NODE:
        return fmin(input->estimated_rows, (double)node->sort.limit);
    case JB_UNION_NODE:
        return input->estimated_rows + right->estimated_rows;
    default:
        return input->estimated_rows;
    }
}

/* What Spark takes a node's rows to be, for the sake of their bytes. */
static double rows_by_rules(const jb_planner *planner, const jb_node *node) {
    double rows[JB_SIDES] = {0}, widths[JB_SIDES] = {0};
    for (jb_side side = JB_LEFT; side < JB_SIDES && node->inputs[side]; side++) {
        widths[side] = width_of(planner, node->inputs[side]);
        rows[side] = node->inputs[side]->estimated_bytes / widths[side];
    }
    if (!node->inputs[JB_LEFT] ||
        (node->kind == JB_AGGREGATE_NODE && node->aggregate.keys.count == 0))
        return node->estimated_rows;
    if (node->kind == JB_JOIN_NODE && !jb_is_existence_join(node->join.how))
        return fmax(rows[JB_LEFT] * widths[JB_LEFT], 1) *
               fmax(rows[JB_RIGHT] * widths[JB_RIGHT], 1) / (widths[JB_LEFT] + widths[JB_RIGHT]);
    if (node->kind == JB_FILTER_NODE && node->inputs[JB_LEFT]->kind == JB_SCAN_NODE)
        return node->estimated_rows;
    if (node->kind == JB_SORT_NODE)
        return fmin(rows[JB_LEFT], (double)node->sort.limit);
    return rows[JB_LEFT] + (node->kind == JB_UNION_NODE ? rows[JB_RIGHT] : 0);
}

void jb_estimate_node(const jb_planner *planner, jb_node *node) {
    node->estimated_rows = fmin(rows_of(planner, node), (double)JB_MAX_ROWS);
    double rows = planner->is_by_cost ? node->estimated_rows : rows_by_rules(planner, node);
    node->estimated_bytes = round(fmin(rows * width_of(planner, node), most_bytes));
}

void jb_estimate_tree(const jb_planner *planner, jb_node *node) {
    for (jb_side side = JB_LEFT; side < JB_SIDES && node->inputs[side]; side++)
        jb_estimate_tree(planner, node->inputs[side]);
    node->estimated_rows = fmin(rows_of(planner, node), (double)JB_MAX_ROWS);
}

jb_workload jb_estimated_workload(const jb_planner *planner, const double rows[JB_SIDES],
                                  const double row_bytes[JB_SIDES]) {
    jb_workload workload = planner->planning->workload;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        workload.rows[side] = (uint64_t)rows[side];
        workload.keyed_words[side] = workload.loop_words[side] =
            (size_t)fmin(fmax(ceil(row_bytes[side] / sizeof(uint64_t)), 1), JB_MAX_ROW_BYTES);
    }
    return workload;
}
