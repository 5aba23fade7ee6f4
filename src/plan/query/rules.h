/* The rewrites that planning applies, in their order, a file for each. Private to this folder. Each
 * returns the node that takes the place of the given one. */
#pragma once

#include "plan/query/planning.h"

typedef struct {
    jb_query *query;
    jb_region *region;
    const jb_planning *planning;
    bool is_by_cost;
    size_t copied_nodes;
} jb_planner;

/* Turns subqueries into joins, aggregates and the query's scalars. None runs once for each row.
 * Fails with JB_USAGE for a kind of correlation that it cannot undo. */
jb_status jb_unnest(jb_planner *planner, jb_node **place);
/* Rows that fail any of `tests` are of no use above the node. */
void jb_simplify_outer_joins(jb_planner *planner, jb_node *node, jb_exprs tests);
jb_join_type jb_simplified_join_type(const jb_node *join, jb_exprs conjuncts);
/* Applies `conjuncts`, and the filters under `node`, as early as can be. Orders the inner joins. */
jb_node *jb_push_filters(jb_planner *planner, jb_node *node, jb_exprs conjuncts);
jb_node *jb_push_existence_joins(jb_planner *planner, jb_node *node);
void jb_find_join_terms(jb_planner *planner, jb_node *node);
/* The node then gives just these attributes, in this order. */
jb_node *jb_prune_columns(jb_planner *planner, jb_node *node, jb_attributes wanted);
/* Estimates all sizes, and moves the hints into the joins. */
jb_node *jb_plan_joins(jb_planner *planner, jb_node *node);
/* Once the nodes are numbered. */
void jb_find_twins(jb_planner *planner);

/* In correlation.c, for unnesting. */
jb_status jb_copy_tree(jb_planner *planner, const jb_node *node, jb_node **copy);
/* Adds those that its expressions read and its nodes do not give. */
void jb_list_outer_attributes(jb_region *region, jb_node *node, jb_attributes *outer);
/* Takes the conjuncts that read `outer` out of the tree, which then gives what they read of it. */
jb_status jb_pull_correlation(jb_planner *planner, jb_node **node, jb_attributes outer,
                              jb_exprs *pulled);
/* Makes `*value`, which reads the results of `aggregate`, a value of each row of `*rows`: that for
 * the aggregate's input rows that satisfy `correlation`. The aggregate has no keys. */
jb_status jb_aggregate_for_each_row(jb_planner *planner, jb_node **rows, jb_node *aggregate,
                                    jb_exprs correlation, const jb_expr **value);

/* In predicates.c. The first takes NULL too, and lifts what all parts of an OR share out of it. */
void jb_add_conjuncts(jb_region *region, const jb_expr *predicate, jb_exprs *conjuncts);
/* What `predicate` says of these attributes alone; NULL for nothing. */
const jb_expr *jb_implied_predicate(jb_region *region, const jb_expr *predicate,
                                    jb_attributes known);
/* Whether it cannot be true where all these are null. */
bool jb_rejects_nulls(const jb_expr *predicate, jb_attributes nulls);
/* For a comparison of something of `these` with something of none of them, the former's index in
 * the operands; else 2. */
size_t jb_operand_reading(const jb_expr *comparison, jb_attributes these);

static inline bool jb_is_equality(const jb_expr *expr) {
    return expr->op == JB_COMPARE_OP && expr->comparison == JB_EQUAL;
}

/* In sizes.c. The first sets the estimates of one node from those of its inputs, and the second
 * the rows of all. */
void jb_estimate_node(const jb_planner *planner, jb_node *node);
void jb_estimate_tree(const jb_planner *planner, jb_node *node);
/* At most how many values an attribute has before any filter; and the rows of its table. */
double jb_domain_of(const jb_planner *planner, const jb_node *node, const jb_attribute *attribute);
double jb_base_rows_of(const jb_node *node, const jb_attribute *attribute);
jb_workload jb_estimated_workload(const jb_planner *planner, const double rows[JB_SIDES],
                                  const double row_bytes[JB_SIDES]);
#define JB_USUAL_SELECTIVITY (1.0 / 3)
