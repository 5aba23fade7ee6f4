/* Neighbouring inner joins, as the relations that they join and the predicates between those. A set
 * of relations has a bit for each. Private to this folder. */
#pragma once

#include "plan/query/rules.h"

typedef struct {
    const jb_expr *predicate;
    uint64_t relations;
    uint64_t sides[2]; /* of an equality that can be a join's key; else 0 */
    bool is_placed;
} jb_edge;

typedef struct {
    jb_planner *planner;
    jb_node *relations[JB_MOST_TABLES];
    size_t count;
    jb_edge *edges;
    size_t edge_count;
} jb_join_graph;

typedef struct {
    jb_node *node;
    uint64_t relations;
} jb_joined;

static inline bool jb_is_within(uint64_t some, uint64_t all) {
    return (some & ~all) == 0;
}

typedef enum { JB_UNLINKED, JB_LINKED, JB_KEYED } jb_link;

jb_link jb_link_between(const jb_join_graph *graph, uint64_t a, uint64_t b);
/* With each predicate that has just become possible. */
jb_joined jb_join_sets(jb_join_graph *graph, jb_joined left, jb_joined right);

/* For jb_push_filters. Spark's order; or under the cost planner, that of the second. */
jb_node *jb_order_joins(jb_planner *planner, jb_node *join, jb_exprs conjuncts);
jb_node *jb_order_by_cost(jb_join_graph *graph);
