/* Turns the binder's tree into the one that runs. Pure, and the same on every rank. */
#pragma once

#include "plan/query/tree.h"

/* What statistics say of the tables. Either function may be NULL. */
typedef struct {
    /* The share of a table's rows that pass a predicate on its columns; negative if not known. */
    double (*selectivity)(void *self, const jb_table_info *table, const jb_expr *predicate);
    /* What a value of one of its columns weighs. */
    double (*mean_bytes)(void *self, const jb_table_info *table, const jb_column *column);
    void *self;
} jb_estimator;

typedef struct {
    jb_policy policy;     /* for every join; without hints or sizes */
    jb_workload workload; /* its ranks, machine and memory */
    jb_estimator estimator;
} jb_planning;

/* Unnests subqueries, pushes filters and projections down, orders the joins, estimates sizes, and
 * gives each join its terms and its initial plan. */
jb_status jb_plan_query(jb_query *query, const jb_planning *planning);

/* Whether two planned nodes give the same rows, with their attributes paired by position. */
bool jb_same_rows(const jb_node *a, const jb_node *b);
/* Whether a broadcast of the first join's side could serve as that of the second's. */
bool jb_same_broadcast(const jb_node *a, jb_side a_side, const jb_node *b, jb_side b_side);
