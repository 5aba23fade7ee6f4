#include "exec/query/flows.h"

#include <math.h>
#include <string.h>

static void close_held(jb_part *part) {
    jb_held *self = (jb_held *)part;
    jb_note_text_status(part->running, &self->relation.texts);
    jb_relation_free(&self->relation);
}

static const jb_part_functions functions = {.close = close_held};

static jb_held *new_held(jb_running *running, const jb_node *node) {
    return jb_new_part(running, &functions, sizeof(jb_held), node, JB_PHASE_PARTITION, NULL);
}

static void note_buckets(jb_running *running, const jb_node *scan, const jb_relation *table,
                         jb_attributes *placed_by) {
    jb_attributes keys = {0};
    for (size_t i = 0; table->buckets && i < table->buckets->key_count; i++)
        for (size_t j = 0; j < scan->output.count; j++)
            if (strcmp(scan->output.items[j]->stored->name,
                       table->schema->columns[table->buckets->keys[i]].name) == 0)
                jb_add_attribute(&running->region, &keys, scan->output.items[j]);
    if (table->buckets && keys.count == table->buckets->key_count)
        *placed_by = keys;
}

jb_status jb_hold_table(jb_running *running, const jb_node *scan, jb_held **held) {
    jb_relation *table = running->execution->tables[scan->scan.table->number];
    jb_held *self = *held = new_held(running, scan);
    jb_node_work *work = &running->execution->nodes[scan->number];
    *work = (jb_node_work){.rows = table->rows, .has_run = true};
    for (size_t i = 0; i < table->schema->count; i++) {
        const jb_column *column = &table->schema->columns[i];
        const jb_column *described = jb_schema_find(scan->scan.table->schema, column->name);
        const char *name = "";
        for (size_t j = 0; j < scan->output.count; j++)
            name = scan->output.items[j]->stored == described ? scan->output.items[j]->key : name;
        jb_schema_add_as(&self->part.schema, column, name);
        work->bytes += *name ? (uint64_t)round(column->mean_bytes * (double)table->rows) : 0;
    }
    note_buckets(running, scan, table, self->part.placed_by);
    jb_status status = jb_relation_alias(table, &self->part.schema, &self->relation);
    return table->holding == JB_STREAMED ? jb_agree(running->session->comm, status) : status;
}

jb_status jb_hold_flow(jb_part *flow, const jb_node *taker, jb_held **held) {
    jb_running *running = flow->running;
    jb_held *self = *held = new_held(running, taker);
    for (size_t i = 0; i < flow->schema.count; i++)
        jb_schema_add(&self->part.schema, &flow->schema.columns[i]);
    JB_TRY(jb_agree(running->session->comm,
                    jb_relation_open(running->session, &self->part.schema,
                                     jb_next_allowance(running), &self->relation)));
    jb_status status =
        jb_run_flow(flow, taker, JB_PHASE_PARTITION, jb_relation_sink(&self->relation));
    jb_inherit_placement(&self->part, flow);
    return jb_relation_seal(&self->relation, status);
}

static jb_held *held_twin(const jb_running *running, const jb_node *node) {
    for (jb_part *part = running->newest; node->twin && part; part = part->older)
        if (part->does == &functions && ((jb_held *)part)->rows_of == node->twin)
            return (jb_held *)part;
    return NULL;
}

bool jb_is_bare_table(const jb_node *node, const jb_sieves *sieves) {
    while (sieves && !sieves->sieve->is_enabled)
        sieves = sieves->next;
    return node->kind == JB_SCAN_NODE && (node->twin || !sieves);
}

jb_status jb_hold_node(jb_running *running, const jb_node *node, const jb_node *taker,
                       const jb_sieves *sieves, jb_held **held) {
    if (jb_is_bare_table(node, sieves))
        return jb_hold_table(running, node, held);
    jb_held *shared = held_twin(running, node);
    if (!shared) {
        jb_part *flow = NULL;
        JB_TRY(jb_open_flow(running, node, node->twin ? NULL : sieves, &flow));
        JB_TRY(jb_hold_flow(flow, taker, held));
        if (!node->twin)
            return JB_OK;
        shared = *held;
        shared->part.is_shared = true;
        shared->rows_of = node->twin;
    } else {
        running->execution->nodes[node->number].is_reused = true;
    }
    jb_held *self = *held = new_held(running, taker);
    for (size_t i = 0; i < node->output.count; i++)
        jb_schema_add_as(&self->part.schema, &shared->part.schema.columns[i],
                         node->output.items[i]->key);
    return jb_agree(running->session->comm,
                    jb_relation_alias(&shared->relation, &self->part.schema, &self->relation));
}

void jb_start_reading(const jb_held *held) {
    const jb_running *running = held->part.running;
    running->execution->stages[running->activity.stage].rows_in += held->relation.rows;
    if (held->part.node->kind == JB_SCAN_NODE)
        running->execution->nodes[held->part.node->number].stage = running->activity.stage;
}
