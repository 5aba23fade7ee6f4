/* A query's plan as the tree of steps that a record holds, in Spark's vocabulary, and as text. */
#pragma once

#include "exec/query/execution.h"

#include <jansson.h>

/* What a run did, over all ranks. */
typedef struct {
    const jb_node_work *nodes;
    const jb_join_outcome *joins;
    size_t join_count;
} jb_query_outcome;

/* The root's tree, and then one for each scalar subquery. `outcome` is NULL for the initial plan.
 */
json_t *jb_plan_trees(const jb_query *query, uint64_t ranks, const jb_query_outcome *outcome);
/* The first step of a node's, such as "BroadcastHashJoin". `plan` is that of a join. */
const char *jb_step_name(const jb_node *node, const jb_plan *plan);
/* Appends a string for each line. */
void jb_add_plan_lines(const json_t *trees, json_t *lines);
