/* Orders joins by their predicted times, whatever the order of FROM.
 *
 * Columns that equalities connect form a class, so any two of them can be joined. A set of
 * relations has the product of their rows, divided by a class's domain for each member but one.
 * Every tree over up to ten sets is tried, by dynamic programming; more are first merged greedily.
 */
#include "plan/query/join_graph.h"

#include "expr/typing.h"
#include "plan/query/aliases.h"

#include <math.h>
#include <string.h>

enum { MOST_SEARCHED = 10, ASSUMED_ROW_BYTES = 16 };

/* Passing a row on; and what makes any order with a key better than any without. */
static const double seconds_per_result_row = 2e-9, seconds_per_pair = 1e-9, keyless_seconds = 1e9;

typedef struct {
    const jb_attribute *attribute;
    size_t relation, leader;
    double domain;      /* of a leader, the least in its class */
    uint64_t relations; /* of a leader, those of its class */
} member;

typedef struct {
    jb_join_graph *graph;
    member *members;
    size_t member_count;
    double corrections[JB_MOST_TABLES][JB_MOST_TABLES]; /* for keys of several columns */
} model;

static bool is_bare_equality(const jb_edge *edge) {
    const jb_expr *const *operands = edge->predicate->operands.items;
    return edge->sides[0] && operands[0]->op == JB_COLUMN_OP && operands[1]->op == JB_COLUMN_OP;
}

static size_t leader_for(model *m, const jb_edge *edge, size_t side) {
    const jb_attribute *attribute = edge->predicate->operands.items[side]->attribute;
    for (size_t i = 0; i < m->member_count; i++)
        if (m->members[i].attribute == attribute)
            return m->members[i].leader;
    size_t relation = (size_t)__builtin_ctzll(edge->sides[side]);
    m->members[m->member_count] =
        (member){attribute, relation, m->member_count,
                 jb_domain_of(m->graph->planner, m->graph->relations[relation], attribute),
                 edge->sides[side]};
    return m->member_count++;
}

static void find_classes(model *m) {
    const jb_join_graph *graph = m->graph;
    m->members = jb_region_new(graph->planner->region, 2 * graph->edge_count, sizeof *m->members);
    for (const jb_edge *edge = graph->edges; edge < graph->edges + graph->edge_count; edge++) {
        if (!is_bare_equality(edge))
            continue;
        size_t kept = leader_for(m, edge, 0), merged = leader_for(m, edge, 1);
        m->members[kept].domain = fmin(m->members[kept].domain, m->members[merged].domain);
        m->members[kept].relations |= m->members[merged].relations;
        for (size_t i = 0; i < m->member_count; i++)
            m->members[i].leader = m->members[i].leader == merged ? kept : m->members[i].leader;
    }
}

/* A key of several columns has no more values than the smaller table has rows. */
static double correction_for(const model *m, size_t a, size_t b) {
    double product = 1, rows = INFINITY;
    size_t classes = 0;
    for (size_t i = 0; i < m->member_count; i++) {
        const member *own = &m->members[i], *leader = &m->members[own->leader];
        if (!(leader->relations >> a & leader->relations >> b & 1))
            continue;
        classes += own == leader;
        product *= own == leader ? own->domain : 1;
        if (own->relation == a || own->relation == b)
            rows = fmin(rows, jb_base_rows_of(m->graph->relations[own->relation], own->attribute));
    }
    return classes > 1 ? fmax(product / fmax(rows, 1), 1) : 1;
}

static double least_rows(const jb_join_graph *graph, uint64_t set) {
    double least = INFINITY;
    for (size_t i = 0; i < graph->count; i++)
        least = set >> i & 1 ? fmin(least, graph->relations[i]->estimated_rows) : least;
    return fmax(least, 1);
}

static double rows_of(const model *m, uint64_t set) {
    const jb_join_graph *graph = m->graph;
    double log_rows = 0;
    for (size_t i = 0; i < graph->count; i++) {
        double correction = 1;
        for (size_t j = 0; j < i; j++)
            correction = set >> j & 1 ? fmax(correction, m->corrections[i][j]) : correction;
        log_rows +=
            set >> i & 1 ? log(fmax(graph->relations[i]->estimated_rows, 1) * correction) : 0;
    }
    for (size_t i = 0; i < m->member_count; i++)
        if (m->members[i].leader == i && m->members[i].relations & set)
            log_rows -= (__builtin_popcountll(m->members[i].relations & set) - 1) *
                        log(m->members[i].domain);
    for (const jb_edge *edge = graph->edges; edge < graph->edges + graph->edge_count; edge++)
        if (!is_bare_equality(edge) && jb_is_within(edge->relations, set))
            log_rows +=
                log(edge->sides[0] ? 1 / least_rows(graph, edge->relations) : JB_USUAL_SELECTIVITY);
    return exp(fmin(fmax(log_rows, 0), log((double)JB_MAX_ROWS)));
}

static bool is_keyed(const model *m, uint64_t a, uint64_t b) {
    for (size_t i = 0; i < m->member_count; i++)
        if (m->members[i].leader == i && m->members[i].relations & a && m->members[i].relations & b)
            return true;
    return jb_link_between(m->graph, a, b) == JB_KEYED;
}

typedef struct {
    uint64_t relations;
    double rows, seconds;
    size_t part; /* of the sets that make it, those on one side */
} subplan;

static double seconds_to_join(const model *m, const subplan *a, const subplan *b,
                              double result_rows) {
    double least = keyless_seconds + a->rows * b->rows * seconds_per_pair;
    if (is_keyed(m, a->relations, b->relations)) {
        const jb_planner *planner = m->graph->planner;
        jb_workload workload = jb_estimated_workload(
            planner, (double[]){fmax(a->rows, b->rows), fmin(a->rows, b->rows)},
            (double[]){ASSUMED_ROW_BYTES, ASSUMED_ROW_BYTES});
        for (jb_strategy strategy = 0; strategy < (jb_strategy)JB_COSTED_STRATEGIES; strategy++)
            least = fmin(least, jb_predict_seconds(planner->planning->policy.calibration, &workload,
                                                   strategy, JB_RIGHT));
    }
    return least + result_rows * seconds_per_result_row /
                       (double)m->graph->planner->planning->workload.ranks;
}

/* An equality for each class that both sides have and that none of the query's own joins here. */
static void add_implied_equalities(const model *m, jb_node *join, uint64_t left, uint64_t right) {
    jb_region *region = m->graph->planner->region;
    jb_exprs conjuncts = {0};
    jb_split_expr(region, JB_AND_OP, join->join.condition, &conjuncts);
    for (size_t leader = 0; leader < m->member_count; leader++) {
        const jb_expr *columns[JB_SIDES] = {NULL, NULL}, *equality = NULL;
        jb_attributes class = {0};
        for (size_t i = 0; i < m->member_count; i++) {
            if (m->members[i].leader != leader || !((left | right) >> m->members[i].relation & 1))
                continue;
            columns[right >> m->members[i].relation & 1] =
                jb_column_expr(region, m->members[i].attribute);
            jb_add_attribute(region, &class, m->members[i].attribute);
        }
        bool is_needed = columns[JB_LEFT] && columns[JB_RIGHT];
        for (size_t i = 0; i < conjuncts.count; i++)
            is_needed &= !(jb_is_equality(conjuncts.items[i]) && conjuncts.items[i]->size == 3 &&
                           jb_reads_only(conjuncts.items[i], class));
        if (is_needed && jb_make_comparison(region, columns[JB_LEFT], JB_EQUAL, columns[JB_RIGHT],
                                            &equality) == JB_OK)
            jb_add_expr(region, &conjuncts, equality);
    }
    join->join.condition = jb_combine_exprs(region, JB_AND_OP, conjuncts);
}

/* The larger goes on the left. */
static jb_joined join_two(const model *m, jb_joined a, jb_joined b) {
    bool swaps = rows_of(m, a.relations) < rows_of(m, b.relations);
    jb_joined left = swaps ? b : a, right = swaps ? a : b,
              both = jb_join_sets(m->graph, left, right);
    add_implied_equalities(m, both.node, left.relations, right.relations);
    return both;
}

static void merge_cheapest_pair(const model *m, jb_joined *sets, size_t count) {
    size_t best[2] = {0, 1};
    double least = INFINITY;
    subplan own[JB_MOST_TABLES];
    for (size_t i = 0; i < count; i++) {
        own[i] = (subplan){.relations = sets[i].relations, .rows = rows_of(m, sets[i].relations)};
        for (size_t j = 0; j < i; j++) {
            bool has_key = is_keyed(m, own[i].relations, own[j].relations);
            double rows = has_key ? rows_of(m, own[i].relations | own[j].relations) : 0;
            double seconds = seconds_to_join(m, &own[i], &own[j], rows);
            if (seconds < least) {
                least = seconds;
                memcpy(best, (size_t[]){j, i}, sizeof best);
            }
        }
    }
    sets[best[0]] = join_two(m, sets[best[0]], sets[best[1]]);
    sets[best[1]] = sets[count - 1];
}

static jb_joined build(const model *m, const jb_joined *sets, const subplan *plans, size_t chosen) {
    if (!plans[chosen].part)
        return sets[__builtin_ctzll(chosen)];
    jb_joined first = build(m, sets, plans, plans[chosen].part);
    return join_two(m, first, build(m, sets, plans, chosen ^ plans[chosen].part));
}

static jb_joined search(const model *m, const jb_joined *sets, size_t count) {
    size_t all = ((size_t)1 << count) - 1;
    subplan *plans = jb_region_new(m->graph->planner->region, all + 1, sizeof *plans);
    for (size_t chosen = 1; chosen <= all; chosen++) {
        size_t rest = chosen & (chosen - 1);
        subplan *plan = &plans[chosen];
        plan->relations = plans[rest].relations | sets[__builtin_ctzll(chosen)].relations;
        plan->rows = rows_of(m, plan->relations);
        plan->seconds = rest ? INFINITY : 0;
        for (size_t part = rest; part > 0; part = (part - 1) & rest) {
            const subplan *a = &plans[part], *b = &plans[chosen ^ part];
            double seconds = a->seconds + b->seconds;
            seconds += seconds < plan->seconds ? seconds_to_join(m, a, b, plan->rows) : 0;
            if (seconds < plan->seconds || !plan->part) {
                plan->seconds = seconds;
                plan->part = part;
            }
        }
    }
    return build(m, sets, plans, all);
}

/* By size and then by name, so that ties fall the same way however FROM is written. */
static bool comes_before(jb_region *region, const jb_node *a, const jb_node *b) {
    if (a->estimated_rows != b->estimated_rows)
        return a->estimated_rows < b->estimated_rows;
    return strcmp(jb_aliases_text(region, a), jb_aliases_text(region, b)) < 0;
}

jb_node *jb_order_by_cost(jb_join_graph *graph) {
    jb_region *region = graph->planner->region;
    model *m = jb_region_new(region, 1, sizeof *m);
    jb_joined sets[JB_MOST_TABLES] = {{0}};
    m->graph = graph;
    for (size_t i = 0, at = 0; i < graph->count; at = ++i) {
        jb_estimate_tree(graph->planner, graph->relations[i]);
        for (; at > 0 && comes_before(region, graph->relations[i], sets[at - 1].node); at--)
            sets[at] = sets[at - 1];
        sets[at] = (jb_joined){graph->relations[i], (uint64_t)1 << i};
    }
    find_classes(m);
    for (size_t i = 0; i < graph->count; i++)
        for (size_t j = 0; j < i; j++)
            m->corrections[i][j] = correction_for(m, i, j);
    size_t count = graph->count;
    for (; count > MOST_SEARCHED; count--)
        merge_cheapest_pair(m, sets, count);
    return search(m, sets, count).node;
}
