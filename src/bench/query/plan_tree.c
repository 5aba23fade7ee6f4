#include "bench/query/plan_tree.h"

#include "expr/typing.h"
#include "files/json_file.h"
#include "plan/query/planning.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_LIST = 300 };

typedef struct {
    jb_region region;
    const jb_query *query;
    uint64_t ranks;
    const jb_query_outcome *outcome;
} describer;

const char *jb_step_name(const jb_node *node, const jb_plan *plan) {
    static const char *const names[] = {[JB_SCAN_NODE] = "Scan",
                                        [JB_ONE_ROW_NODE] = "OneRowRelation",
                                        [JB_FILTER_NODE] = "Filter",
                                        [JB_PROJECT_NODE] = "Project",
                                        [JB_AGGREGATE_NODE] = "HashAggregate",
                                        [JB_SORT_NODE] = "Sort",
                                        [JB_UNION_NODE] = "Union"};
    if (node->kind == JB_JOIN_NODE)
        return jb_spark_join_names[plan->strategy];
    return node->kind == JB_SORT_NODE && node->sort.limit != JB_NO_LIMIT ? "TakeOrderedAndProject"
                                                                         : names[node->kind];
}

static const char *extended(describer *d, const char *list, const char *item) {
    if (strlen(list) > LONGEST_LIST)
        return jb_shortened(&d->region, list, LONGEST_LIST);
    return jb_region_format(&d->region, "%s%s%s", list, *list ? ", " : "", item);
}

static const char *name_of(describer *d, const jb_attribute *attribute) {
    return jb_expr_text(&d->region, jb_column_expr(&d->region, attribute));
}

static const char *names_of(describer *d, jb_attributes attributes, size_t first, size_t end,
                            bool is_qualified) {
    const char *list = "";
    for (size_t i = first; i < end; i++)
        list = extended(d, list,
                        is_qualified ? name_of(d, attributes.items[i]) : attributes.items[i]->name);
    return list;
}

static const char *projection_detail(describer *d, const jb_node *node) {
    const char *list = "";
    for (size_t i = 0; i < node->exprs.count; i++) {
        const char *text = jb_expr_text(&d->region, node->exprs.items[i]),
                   *name = node->output.items[i]->name;
        bool is_named = node->exprs.items[i]->op == JB_COLUMN_OP
                            ? strcmp(node->exprs.items[i]->attribute->name, name) != 0
                            : strcmp(text, name) != 0;
        list = extended(d, list,
                        is_named ? jb_region_format(&d->region, "%s AS %s", text, name) : text);
    }
    return jb_region_format(&d->region, "[%s]", list);
}

static const char *sort_detail(describer *d, const jb_node *node) {
    const char *list = "";
    for (size_t i = 0; i < node->sort.key_count; i++) {
        const jb_sort_key *key = &node->sort.keys[i];
        const char *nulls = key->has_nulls_first != key->is_descending ? ""
                            : key->has_nulls_first                     ? " NULLS FIRST"
                                                                       : " NULLS LAST";
        list = extended(d, list,
                        jb_region_format(&d->region, "%s%s%s", name_of(d, key->attribute),
                                         key->is_descending ? " DESC" : "", nulls));
    }
    return node->sort.limit == JB_NO_LIMIT ? jb_region_format(&d->region, "[%s]", list)
                                           : jb_region_format(&d->region, "[%s], limit %llu", list,
                                                              (unsigned long long)node->sort.limit);
}

static const char *join_detail(describer *d, const jb_node *node, const jb_plan *plan) {
    const char *list = "";
    for (size_t i = 0; i < node->join.term_count; i++) {
        const jb_join_term *term = &node->join.terms[i];
        list = extended(
            d, list,
            jb_region_format(&d->region, "%s %s %s", name_of(d, term->attributes[JB_LEFT]),
                             jb_operator_text(term->op), name_of(d, term->attributes[JB_RIGHT])));
    }
    if (node->join.condition)
        list = extended(d, list, jb_expr_text(&d->region, node->join.condition));
    const char *build = !jb_has_build_side(plan->strategy) ? ""
                        : plan->build_side == JB_LEFT      ? ", build left"
                                                           : ", build right";
    return jb_region_format(&d->region, "[%s], %s%s", list, jb_join_type_names[node->join.how],
                            build);
}

static const char *detail_of(describer *d, const jb_node *node, const jb_plan *plan) {
    jb_region *region = &d->region;
    size_t keys = node->kind == JB_AGGREGATE_NODE ? node->aggregate.keys.count : 0;
    switch (node->kind) {
    case JB_SCAN_NODE: {
        const char *table = node->scan.table->name, *alias = node->scan.alias;
        bool is_renamed = strcasecmp(table, alias) != 0;
        return jb_region_format(region, "%s%s%s [%s]", table, is_renamed ? " " : "",
                                is_renamed ? alias : "",
                                names_of(d, node->output, 0, node->output.count, false));
    }
    case JB_FILTER_NODE:
        return jb_region_format(region, "[%s]", jb_expr_text(region, node->predicate));
    case JB_PROJECT_NODE:
        return projection_detail(d, node);
    case JB_JOIN_NODE:
        return join_detail(d, node, plan);
    case JB_AGGREGATE_NODE:
        return jb_region_format(region, "by [%s], [%s]", names_of(d, node->output, 0, keys, true),
                                names_of(d, node->output, keys, node->output.count, false));
    case JB_SORT_NODE:
        return sort_detail(d, node);
    default:
        return "";
    }
}

/* `input` may be NULL. */
static json_t *step(const char *name, const char *detail, json_t *input) {
    json_t *inputs = input ? json_pack("[o]", input) : json_array();
    return json_pack("{s:s, s:o, s:o}", "step", name, "detail", jb_json_text(detail), "inputs",
                     inputs);
}

static const jb_join_outcome *outcome_of(const describer *d, const jb_node *node) {
    for (size_t i = 0; d->outcome && i < d->outcome->join_count; i++)
        if (d->outcome->joins[i].node == node)
            return &d->outcome->joins[i];
    return NULL;
}

static bool is_reused(const describer *d, const jb_node *join) {
    return outcome_of(d, join) ? outcome_of(d, join)->reuses != NULL
                               : jb_plans_reuse(d->query, join);
}

static json_t *tree_of(describer *d, const jb_node *given);

static json_t *exchange(describer *d, const char *kind, json_t *input) {
    return step(
        "Exchange",
        jb_region_format(&d->region, "%spartitioning(%llu)", kind, (unsigned long long)d->ranks),
        input);
}

static json_t *join_input(describer *d, const jb_node *node, const jb_plan *plan, jb_side side) {
    const char *name = node->join.policy.estimated.names[side];
    if (jb_broadcasts(plan->strategy) && side == plan->build_side)
        return is_reused(d, node)
                   ? step("ReusedExchange", jb_region_format(&d->region, "for %s", name), NULL)
                   : step("BroadcastExchange", "", tree_of(d, node->inputs[side]));
    json_t *input = tree_of(d, node->inputs[side]);
    const jb_join_outcome *outcome = outcome_of(d, node);
    if (outcome && outcome->is_placed[side])
        input = step("Buckets", "already in place", input);
    else if (plan->strategy == JB_SORT_MERGE || plan->strategy == JB_SHUFFLE_HASH)
        input = exchange(d, "hash", input);
    return plan->strategy == JB_SORT_MERGE && !(outcome && outcome->joins_in_place)
               ? step("Sort", "", input)
               : input;
}

static json_t *input_of(describer *d, const jb_node *node, const jb_plan *plan, jb_side side) {
    if (node->kind == JB_JOIN_NODE)
        return join_input(d, node, plan, side);
    json_t *input = tree_of(d, node->inputs[side]);
    if (node->kind == JB_AGGREGATE_NODE) {
        input = step("HashAggregate", "partial", input);
        if (d->outcome && d->outcome->nodes[node->number].stays_in_place)
            return input;
        return node->aggregate.keys.count ? exchange(d, "hash", input)
                                          : step("Exchange", "SinglePartition", input);
    }
    return node->kind == JB_SORT_NODE && node->sort.limit == JB_NO_LIMIT
               ? exchange(d, "range", input)
               : input;
}

/* The one of a node's twins that ran, if another than itself did. */
static const jb_node *stand_in(const describer *d, const jb_node *node) {
    for (size_t i = 0;
         d->outcome && d->outcome->nodes[node->number].is_reused && i < d->query->node_count; i++)
        if (d->query->nodes[i]->twin == node->twin && d->outcome->nodes[i].has_run)
            return d->query->nodes[i];
    return node;
}

static json_t *tree_of(describer *d, const jb_node *given) {
    const jb_node *node = stand_in(d, given);
    const jb_join_outcome *outcome = outcome_of(d, node);
    const jb_plan *plan = outcome                      ? &outcome->final
                          : node->kind == JB_JOIN_NODE ? &node->join.initial
                                                       : NULL;
    json_t *tree = step(jb_step_name(node, plan), detail_of(d, node, plan), NULL);
    json_object_update_new(tree, json_pack("{s:I, s:I}", "estimated_rows",
                                           (json_int_t)round(node->estimated_rows),
                                           "estimated_bytes", (json_int_t)node->estimated_bytes));
    if (plan)
        json_object_set_new(tree, "reason", jb_json_text(plan->reason));
    if (plan && jb_range_would_help(&node->join.policy.estimated, plan))
        json_object_set_new(tree, "tip",
                            json_string("the hint RANGE(table) searches the ranges, in place of "
                                        "testing every pair of rows"));
    if (d->outcome) {
        const jb_node_work *work = &d->outcome->nodes[node->number];
        json_object_update_new(
            tree,
            json_pack("{s:I, s:I, s:f, s:I, s:I, s:I, s:I, s:I}", "rows", (json_int_t)work->rows,
                      "bytes", (json_int_t)work->bytes, "seconds", work->seconds, "broadcast",
                      (json_int_t)work->broadcast, "shuffle", (json_int_t)work->shuffled, "spill",
                      (json_int_t)work->spilled, "join_filters", (json_int_t)work->sieves, "stage",
                      (json_int_t)work->stage));
    }
    for (jb_side side = JB_LEFT; side < JB_SIDES && node->inputs[side]; side++)
        json_array_append_new(json_object_get(tree, "inputs"), input_of(d, node, plan, side));
    return tree;
}

json_t *jb_plan_trees(const jb_query *query, uint64_t ranks, const jb_query_outcome *outcome) {
    describer d = {.query = query, .ranks = ranks, .outcome = outcome};
    json_t *trees = json_pack("[o]", tree_of(&d, query->root));
    for (size_t i = 0; i < query->scalar_count; i++)
        json_array_append_new(trees,
                              step("Subquery", "scalar", tree_of(&d, query->scalars[i].root)));
    jb_region_free(&d.region);
    return trees;
}
