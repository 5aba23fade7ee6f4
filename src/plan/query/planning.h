/* Turns the binder's tree into the one that runs. Pure, and the same on every rank. */
#pragma once

#include "plan/query/tree.h"

/* What statistics or a sample say of the tables. Each gives a negative number for "not known". */
typedef struct {
    /* The share of a table's rows that pass a predicate on its columns. */
    double (*selectivity)(void *self, const jb_table_info *table, const jb_expr *predicate);
    /* What a value of one of its columns weighs, and at most how many different ones it has. */
    double (*mean_bytes)(void *self, const jb_table_info *table, const jb_column *column);
    double (*distinct)(void *self, const jb_table_info *table, const jb_column *column);
    void *self;
} jb_estimator;

typedef struct {
    jb_policy policy;              /* for every join; without hints or sizes */
    jb_workload workload;          /* its ranks, machine and memory */
    const jb_estimator *estimator; /* or NULL */
} jb_planning;

/* Before planning. Hints each table that goes by `alias`; false where there is none. */
bool jb_hint_table(jb_query *query, jb_hint hint, const char *alias);

/* Unnests subqueries, pushes filters and projections down, orders the joins, estimates sizes, and
 * gives each join its terms and its initial plan. */
jb_status jb_plan_query(jb_query *query, const jb_planning *planning);

/* Whether a broadcast of the first join's side could serve as that of the second's. */
bool jb_same_broadcast(const jb_node *a, jb_side a_side, const jb_node *b, jb_side b_side);
/* Whether the initial plan has an earlier join's broadcast serve this one. */
bool jb_plans_reuse(const jb_query *query, const jb_node *join);
