#include "exec/query/flows.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

/* A table may be held for a join, a join's side converted, and a union has a stage for each side.
 */
enum { MOST_STAGES_OF_NODE = 6 };
/* For a streamed table's window, the batches of some steps, and an aggregate's table. */
static const uint64_t least_beside_floor = 3 * JB_MIB;

static uint64_t floor_for(jb_workload workload, jb_relation *const *tables, size_t count) {
    for (size_t i = 0; i < count; i++)
        workload.keyed_words[JB_LEFT] += tables[i] ? jb_schema_row_bytes(tables[i]->schema) / 8 : 0;
    return jb_working_minimum(&workload);
}

/* Tables may take half of what is left, the smaller first, as for a single join. */
jb_status jb_choose_query_holdings(const jb_workload *workload, jb_relation *const *tables,
                                   size_t count) {
    uint64_t least = floor_for(*workload, tables, count) + least_beside_floor;
    if (workload->memory_limit < least)
        return jb_fail(
            JB_USAGE,
            "the memory limit is too small to work with: the minimum for these columns and "
            "ranks is %lluMiB per rank; raise --memory-limit",
            (unsigned long long)(least / JB_MIB));
    for (size_t i = 0; i < count; i++)
        if (tables[i])
            tables[i]->holding = JB_STREAMED;
    for (uint64_t room = (workload->memory_limit - least) / 2;;) {
        jb_relation *next = NULL;
        uint64_t bytes = room + 1;
        for (size_t i = 0; i < count; i++) {
            if (tables[i] && tables[i]->holding == JB_STREAMED &&
                jb_relation_bytes(tables[i], workload->ranks, false) < bytes) {
                next = tables[i];
                bytes = jb_relation_bytes(next, workload->ranks, false);
            }
        }
        if (!next)
            return JB_OK;
        next->holding = JB_KEPT;
        room -= bytes;
    }
}

static jb_status open_table(jb_running *running, const jb_node *node, const jb_sieves *sieves,
                            jb_part **flow) {
    bool filters = node->kind == JB_FILTER_NODE;
    jb_held *held = NULL;
    JB_TRY(jb_hold_table(running, filters ? node->inputs[JB_LEFT] : node, &held));
    JB_TRY(jb_open_scan(held, node, filters ? node->predicate : NULL, node->output, sieves, flow));
    (*flow)->counts_for_node = true;
    return JB_OK;
}

static jb_status open_step(jb_running *running, const jb_node *node, const jb_sieves *sieves,
                           jb_part **flow) {
    JB_TRY(jb_open_flow(running, node->inputs[JB_LEFT],
                        jb_sieves_for(running, node, JB_LEFT, sieves), flow));
    jb_status status = node->kind == JB_FILTER_NODE ? jb_add_filter(node, node->predicate, flow)
                                                    : jb_add_projection(node, flow);
    return jb_agree(running->session->comm, status);
}

jb_status jb_open_flow(jb_running *running, const jb_node *node, const jb_sieves *sieves,
                       jb_part **flow) {
    switch (node->kind) {
    case JB_SCAN_NODE:
        return open_table(running, node, sieves, flow);
    case JB_ONE_ROW_NODE:
        return jb_open_one_row(running, node, flow);
    case JB_JOIN_NODE:
        return jb_open_join(running, node, sieves, flow);
    case JB_AGGREGATE_NODE:
        return jb_open_aggregate(running, node, sieves, flow);
    case JB_SORT_NODE:
        return jb_open_sort(running, node, flow);
    case JB_UNION_NODE:
        return jb_open_union(running, node, flow);
    default:
        return node->kind == JB_FILTER_NODE && node->inputs[JB_LEFT]->kind == JB_SCAN_NODE
                   ? open_table(running, node, sieves, flow)
                   : open_step(running, node, sieves, flow);
    }
}

typedef struct {
    jb_region *region;
    const jb_schema *schema;
    jb_constant *value;
    bool is_found;
} scalar_taker;

static jb_status take_scalar(void *self, const jb_batch *batch) {
    scalar_taker *taker = self;
    taker->is_found = true;
    return jb_constant_at(taker->region, taker->schema, taker->schema->columns, batch, 0,
                          taker->value);
}

static jb_status run_scalar(jb_running *running, const jb_scalar *scalar) {
    const jb_comm *comm = running->session->comm;
    jb_constant *value = scalar->value;
    jb_part *flow = NULL;
    JB_TRY(jb_open_flow(running, scalar->root, NULL, &flow));
    scalar_taker taker = {&running->region, &flow->schema, value, false};
    JB_TRY(jb_run_flow(flow, NULL, JB_PHASE_FILTER,
                       (jb_sink){.consume = take_scalar, .self = &taker}));
    int owner = (int)jb_comm_max(comm, taker.is_found ? (uint64_t)comm->rank : 0);
    const char *own_text = value->text.bytes;
    jb_comm_share(comm, owner, value, sizeof *value);
    char *text = jb_region_new(&running->region, value->text.length + 1, 1);
    if (taker.is_found)
        memcpy(text, own_text, value->text.length);
    jb_comm_share(comm, owner, text, value->text.length);
    value->text.bytes = text;
    return JB_OK;
}

static jb_status run_root(jb_running *running, jb_result_taker taker) {
    const jb_query *query = running->execution->query;
    jb_part *flow = NULL;
    JB_TRY(jb_open_flow(running, query->root, NULL, &flow));
    for (size_t i = 0; i < flow->schema.count; i++) {
        char *name = jb_free_name(&running->result, query->names[i], "_");
        jb_schema_add_as(&running->result, &flow->schema.columns[i], name);
        free(name);
    }
    jb_sink sink = {0};
    JB_TRY(jb_agree(running->session->comm, taker.open(taker.self, &running->result, &sink)));
    return jb_run_flow(flow, NULL, JB_PHASE_PROBE, sink);
}

static void forget_run(jb_running *running) {
    for (jb_part *part = running->newest; part; part = part->older)
        jb_schema_free(&part->schema);
    running->newest = NULL;
    jb_schema_free(&running->result);
    jb_region_free(&running->region);
}

static jb_running *start_run(jb_execution *execution) {
    size_t nodes = execution->query->node_count;
    if (!execution->running) {
        jb_workload workload = jb_session_workload(execution->session);
        execution->running = jb_new(1, sizeof(jb_running));
        *execution->running =
            (jb_running){execution, execution->session, workload,
                         floor_for(workload, execution->tables, execution->table_count),
                         .windows = jb_new(nodes, sizeof(jb_window))};
    }
    jb_running *running = execution->running;
    forget_run(running);
    execution->nodes = jb_region_new(&running->region, nodes, sizeof *execution->nodes);
    execution->joins = jb_region_new(&running->region, nodes, sizeof *execution->joins);
    execution->stages =
        jb_region_new(&running->region, MOST_STAGES_OF_NODE * nodes, sizeof *execution->stages);
    execution->join_count = execution->stage_count = 0;
    running->activity = (jb_activity){.phase = JB_PHASE_WAIT};
    running->since = running->session->meter.phase_start;
    running->text_status = JB_OK;
    running->broadcast = running->shuffled = running->spilled = 0;
    return running;
}

jb_status jb_execute(jb_execution *execution, jb_result_taker taker) {
    jb_running *running = start_run(execution);
    jb_status status = JB_OK;
    for (size_t i = 0; status == JB_OK && i < execution->query->scalar_count; i++)
        status = run_scalar(running, &execution->query->scalars[i]);
    status = status == JB_OK ? run_root(running, taker) : status;
    for (jb_part *part = running->newest; part; part = part->older) {
        part->is_shared = false;
        jb_close_part(part);
    }
    for (size_t i = 0; i < execution->table_count; i++)
        if (execution->tables[i])
            jb_note_text_status(running, &execution->tables[i]->texts);
    jb_work_on(running, NULL, JB_PHASE_WAIT);
    running->has_run = true;
    return status == JB_OK ? jb_agree(running->session->comm, running->text_status) : status;
}

void jb_execution_close(jb_execution *execution) {
    jb_running *running = execution->running;
    if (!running)
        return;
    forget_run(running);
    for (size_t i = 0; i < execution->query->node_count; i++)
        jb_window_free(&running->windows[i]);
    free(running->windows);
    free(running);
    execution->running = NULL;
}
