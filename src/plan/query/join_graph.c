#include "plan/query/join_graph.h"

#include "expr/typing.h"

/* Spark looks only into the left side, so that parentheses on the right hold. `later` counts the
 * relations that are still to come. */
static void collect(jb_join_graph *graph, jb_node *node, bool may_open, size_t later,
                    jb_exprs *conjuncts) {
    jb_node *join = node;
    while (join->kind == JB_FILTER_NODE)
        join = join->inputs[JB_LEFT];
    if (!may_open || !jb_is_inner_join(join) || graph->count + later + 2 > JB_MOST_TABLES) {
        graph->relations[graph->count++] = node;
    } else if (node != join) {
        collect(graph, node->inputs[JB_LEFT], true, later, conjuncts);
        jb_add_conjuncts(graph->planner->region, node->predicate, conjuncts);
    } else {
        collect(graph, join->inputs[JB_LEFT], true, later + 1, conjuncts);
        collect(graph, join->inputs[JB_RIGHT], graph->planner->is_by_cost, later, conjuncts);
        jb_add_conjuncts(graph->planner->region, join->join.condition, conjuncts);
    }
}

static uint64_t relations_read(const jb_join_graph *graph, const jb_expr *expr) {
    uint64_t set = 0;
    for (size_t i = 0; i < graph->count; i++)
        set |= (uint64_t)jb_reads_any(expr, graph->relations[i]->output) << i;
    return set;
}

static jb_edge edge_for(const jb_join_graph *graph, const jb_expr *predicate) {
    jb_edge edge = {.predicate = predicate, .relations = relations_read(graph, predicate)};
    for (size_t i = 0; jb_is_equality(predicate) && i < 2; i++)
        edge.sides[i] = relations_read(graph, predicate->operands.items[i]);
    if (!edge.sides[0] || !edge.sides[1] || edge.sides[0] & edge.sides[1])
        edge.sides[0] = edge.sides[1] = 0;
    return edge;
}

/* Gives each relation its own predicates, and returns those that must wait for all joins. */
static jb_exprs distribute(jb_join_graph *graph, jb_exprs conjuncts) {
    jb_region *region = graph->planner->region;
    jb_exprs own[JB_MOST_TABLES] = {{0}}, last = {0};
    graph->edges = jb_region_new(region, conjuncts.count, sizeof *graph->edges);
    for (size_t i = 0; i < conjuncts.count; i++) {
        jb_edge edge = edge_for(graph, conjuncts.items[i]);
        uint64_t read = edge.relations ? edge.relations : 1;
        for (size_t j = 0; j < graph->count; j++)
            if (read >> j & 1)
                jb_add_conjuncts(
                    region,
                    jb_implied_predicate(region, edge.predicate, graph->relations[j]->output),
                    &own[j]);
        if (jb_can_fail(edge.predicate) && !edge.sides[0])
            jb_add_expr(region, &last, edge.predicate);
        else if (read & (read - 1))
            graph->edges[graph->edge_count++] = edge;
    }
    for (size_t i = 0; i < graph->count; i++)
        graph->relations[i] = jb_push_filters(graph->planner, graph->relations[i], own[i]);
    return last;
}

jb_link jb_link_between(const jb_join_graph *graph, uint64_t a, uint64_t b) {
    jb_link link = JB_UNLINKED;
    for (size_t i = 0; i < graph->edge_count; i++) {
        const jb_edge *edge = &graph->edges[i];
        if (!jb_is_within(edge->relations, a | b) || !(edge->relations & a) ||
            !(edge->relations & b))
            continue;
        for (size_t first = 0; edge->sides[0] && first < 2; first++)
            if (jb_is_within(edge->sides[first], a) && jb_is_within(edge->sides[1 - first], b))
                return JB_KEYED;
        link = JB_LINKED;
    }
    return link;
}

jb_joined jb_join_sets(jb_join_graph *graph, jb_joined left, jb_joined right) {
    jb_region *region = graph->planner->region;
    uint64_t both = left.relations | right.relations;
    jb_exprs conjuncts = {0};
    for (size_t i = 0; i < graph->edge_count; i++) {
        jb_edge *edge = &graph->edges[i];
        if (!edge->is_placed && jb_is_within(edge->relations, both))
            jb_add_expr(region, &conjuncts, edge->predicate);
        edge->is_placed |= jb_is_within(edge->relations, both);
    }
    return (jb_joined){jb_new_join(graph->planner->query, JB_INNER, left.node, right.node,
                                   jb_combine_exprs(region, JB_AND_OP, conjuncts)),
                       both};
}

/* That of FROM, taking next the first relation that has a condition to join on, as Spark does. */
static jb_node *order_as_written(jb_join_graph *graph) {
    jb_joined joined = {graph->relations[0], 1};
    for (size_t done = 1; done < graph->count; done++) {
        size_t next = 0;
        bool is_linked = false;
        for (size_t i = graph->count; i-- > 1;) {
            bool links = jb_link_between(graph, joined.relations, (uint64_t)1 << i) != JB_UNLINKED;
            if (!(joined.relations >> i & 1) && links >= is_linked) {
                is_linked = links;
                next = i;
            }
        }
        joined =
            jb_join_sets(graph, joined, (jb_joined){graph->relations[next], (uint64_t)1 << next});
    }
    return joined.node;
}

jb_node *jb_order_joins(jb_planner *planner, jb_node *join, jb_exprs conjuncts) {
    jb_join_graph graph = {.planner = planner};
    jb_exprs all = {0};
    collect(&graph, join, true, 0, &all);
    for (size_t i = 0; i < conjuncts.count; i++)
        jb_add_conjuncts(planner->region, conjuncts.items[i], &all);
    jb_exprs last = distribute(&graph, all);
    jb_node *root = planner->is_by_cost ? jb_order_by_cost(&graph) : order_as_written(&graph);
    return jb_new_filter(planner->query, root, jb_combine_exprs(planner->region, JB_AND_OP, last));
}
