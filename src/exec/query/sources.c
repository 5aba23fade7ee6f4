/* The nodes that start a stage, but for scans and joins. */
#include "exec/query/flows.h"

#include "exec/aggregate/aggregation.h"
#include "exec/sort/sorting.h"
#include "expr/type_facts.h"

static void *new_source(jb_running *running, const jb_part_functions *does, size_t size,
                        const jb_node *node, jb_phase phase, jb_part **flow) {
    *flow = jb_new_part(running, does, size, node, phase, NULL);
    (*flow)->counts_for_node = true;
    return *flow;
}

static void copy_schema(const jb_schema *from, jb_schema *to) {
    for (size_t i = 0; i < from->count; i++)
        jb_schema_add(to, &from->columns[i]);
}

static jb_status give_one_row(jb_part *part) {
    jb_batch batch = {.rows = part->running->session->comm->rank == 0, .lanes = (void *[]){NULL}};
    return jb_pass_on(part, &batch);
}

jb_status jb_open_one_row(jb_running *running, const jb_node *node, jb_part **flow) {
    static const jb_part_functions functions = {.finish = give_one_row};
    jb_column column = jb_column_of_type(node->output.items[0]->type, false);
    new_source(running, &functions, sizeof(jb_part), node, JB_PHASE_FILTER, flow);
    jb_schema_add_as(&(*flow)->schema, &column, node->output.items[0]->key);
    return JB_OK;
}

static bool is_summed_as_stored(const jb_column *column) {
    return jb_stores_plain_integers(column) ||
           (column->kind == JB_FLOAT && column->width == sizeof(double) &&
            !jb_is_packed(&column->meaning));
}

static bool serves_as_stored(const jb_node *node, const jb_attribute *attribute,
                             const jb_column *column) {
    bool does = true;
    for (size_t i = 0; node->kind == JB_SORT_NODE && i < node->sort.key_count; i++)
        does &= node->sort.keys[i].attribute != attribute || jb_sorts_as_stored(column);
    for (size_t i = 0; node->kind == JB_AGGREGATE_NODE && i < node->aggregate.call_count; i++) {
        const jb_aggregate_call *call = &node->aggregate.calls[i];
        if (call->argument == attribute && call->function != JB_COUNT)
            does &= call->function == JB_MIN || call->function == JB_MAX
                        ? jb_sorts_as_stored(column)
                        : is_summed_as_stored(column);
    }
    return does;
}

/* The flow into a sort or an aggregate, with the columns in forms that it can work on. */
static jb_status open_input(jb_running *running, const jb_node *node, const jb_sieves *sieves,
                            jb_part **flow) {
    jb_attributes attributes = node->inputs[JB_LEFT]->output;
    JB_TRY(jb_open_flow(running, node->inputs[JB_LEFT], sieves, flow));
    jb_schema wanted = {0};
    bool converts = false;
    for (size_t i = 0; i < attributes.count; i++) {
        const jb_column *own = jb_schema_find(&(*flow)->schema, attributes.items[i]->key);
        jb_column plain = jb_plain_column(own);
        bool serves = serves_as_stored(node, attributes.items[i], own);
        jb_schema_add_as(&wanted, serves ? own : &plain, own->name);
        converts |= !serves;
    }
    jb_status status = converts ? jb_agree(running->session->comm,
                                           jb_add_conversion(node, attributes, &wanted, flow))
                                : JB_OK;
    jb_schema_free(&wanted);
    return status;
}

typedef struct {
    jb_part part;
    jb_aggregation *aggregation;
} aggregate;

static jb_status give_groups(jb_part *part) {
    return jb_aggregation_finish(((aggregate *)part)->aggregation, jb_onward_sink(part));
}

static void close_aggregate(jb_part *part) {
    jb_aggregation_close(((aggregate *)part)->aggregation);
}

jb_status jb_open_aggregate(jb_running *running, const jb_node *node, const jb_sieves *sieves,
                            jb_part **flow) {
    static const jb_part_functions functions = {.finish = give_groups, .close = close_aggregate};
    jb_part *input = NULL;
    JB_TRY(open_input(running, node, jb_sieves_for(running, node, JB_LEFT, sieves), &input));
    aggregate *self = new_source(running, &functions, sizeof *self, node, JB_PHASE_AGGREGATE, flow);
    jb_grouping grouping = {&input->schema, node->aggregate.keys, node->aggregate.calls,
                            node->aggregate.call_count};
    JB_TRY(jb_agree(running->session->comm,
                    jb_aggregation_open(running->session, &grouping, jb_next_allowance(running),
                                        &self->aggregation)));
    copy_schema(jb_aggregation_schema(self->aggregation), &self->part.schema);
    JB_TRY(jb_run_flow(input, node, JB_PHASE_AGGREGATE, jb_aggregation_sink(self->aggregation)));
    jb_aggregation_seal(self->aggregation);
    if (!jb_is_placed_by(input, node->aggregate.keys))
        return JB_OK;
    jb_aggregation_stay(self->aggregation);
    jb_inherit_placement(*flow, input);
    running->execution->nodes[node->number].stays_in_place = true;
    return JB_OK;
}

typedef struct {
    jb_part part;
    jb_sorting *sorting;
} sort;

static jb_status give_sorted(jb_part *part) {
    return jb_sorting_finish(((sort *)part)->sorting, jb_onward_sink(part));
}

static void close_sort(jb_part *part) {
    jb_sorting_close(((sort *)part)->sorting);
}

jb_status jb_open_sort(jb_running *running, const jb_node *node, jb_part **flow) {
    static const jb_part_functions functions = {.finish = give_sorted, .close = close_sort};
    jb_part *input = NULL;
    JB_TRY(open_input(running, node, NULL, &input));
    sort *self = new_source(running, &functions, sizeof *self, node, JB_PHASE_SORT, flow);
    copy_schema(&input->schema, &self->part.schema);
    jb_ordering ordering = {&input->schema, node->sort.keys, node->sort.key_count, node->sort.limit,
                            false};
    JB_TRY(jb_agree(
        running->session->comm,
        jb_sorting_open(running->session, &ordering, jb_next_allowance(running), &self->sorting)));
    JB_TRY(jb_run_flow(input, node, JB_PHASE_SORT, jb_sorting_sink(self->sorting)));
    jb_sorting_seal(self->sorting);
    return jb_agree(running->session->comm, jb_add_filter(node, NULL, flow));
}

typedef struct {
    jb_part part;
    jb_part *sides[JB_SIDES];
} union_all;

static jb_status give_both(jb_part *part) {
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        JB_TRY(jb_run_flow(((union_all *)part)->sides[side], part->node, part->phase,
                           jb_onward_sink(part)));
    return JB_OK;
}

/* A join is run at once, or all of a long union's would hold their hash tables together. */
static jb_status open_side(jb_running *running, const jb_node *node, jb_side side, jb_part **flow) {
    const jb_node *input = node->inputs[side], *source = input;
    while (source->kind == JB_FILTER_NODE || source->kind == JB_PROJECT_NODE)
        source = source->inputs[JB_LEFT];
    JB_TRY(jb_open_flow(running, input, NULL, flow));
    jb_held *held = NULL;
    if (source->kind != JB_JOIN_NODE)
        return JB_OK;
    JB_TRY(jb_hold_flow(*flow, node, &held));
    return jb_open_scan(held, node, NULL, input->output, NULL, flow);
}

jb_status jb_open_union(jb_running *running, const jb_node *node, jb_part **flow) {
    static const jb_part_functions functions = {.finish = give_both};
    union_all *self = new_source(running, &functions, sizeof *self, node, JB_PHASE_FILTER, flow);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        JB_TRY(open_side(running, node, side, &self->sides[side]));
    for (size_t i = 0; i < node->output.count; i++) {
        jb_column common = jb_common_column(&self->sides[JB_LEFT]->schema.columns[i],
                                            &self->sides[JB_RIGHT]->schema.columns[i]);
        jb_schema_add_as(&self->part.schema, &common, node->output.items[i]->key);
    }
    jb_status status = JB_OK;
    for (jb_side side = JB_LEFT; status == JB_OK && side < JB_SIDES; side++)
        status = jb_add_conversion(node, node->inputs[side]->output, &self->part.schema,
                                   &self->sides[side]);
    return jb_agree(running->session->comm, status);
}
