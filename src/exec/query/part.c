#include "exec/query/part.h"

#include "base/numbers.h"

void *jb_new_part(jb_running *running, const jb_part_functions *does, size_t size,
                  const jb_node *node, jb_phase phase, jb_part *before) {
    jb_part *part = jb_region_new(&running->region, 1, size);
    *part = (jb_part){.does = does,
                      .running = running,
                      .node = node,
                      .phase = phase,
                      .before = before,
                      .older = running->newest,
                      .batch_rows = JB_BATCH_ROWS,
                      .arena = {.budget = &running->session->budget}};
    running->newest = part;
    if (before) {
        before->next = part;
        part->batch_rows = jb_rows_per_batch(jb_schema_row_bytes(&before->schema));
        part->slice.lanes = jb_region_new(&running->region, before->schema.lanes, sizeof(void *));
    }
    return part;
}

void jb_close_part(jb_part *part) {
    if (!part || part->is_closed || part->is_shared)
        return;
    part->is_closed = true;
    if (part->does->close)
        part->does->close(part);
    jb_arena_release(&part->arena);
}

jb_evaluation jb_evaluation_for(jb_part *part, const jb_schema *input) {
    const jb_session *session = part->running->session;
    return (jb_evaluation){
        &part->running->region,  &part->arena,
        session->tuning.kernels, input,
        part->batch_rows,        (int64_t)((uint64_t)session->comm->rank * JB_MAX_ROWS)};
}

uint64_t jb_next_allowance(const jb_running *running) {
    uint64_t free = jb_budget_free(&running->session->budget);
    return (free - jb_min(free, running->floor)) / 2;
}

jb_activity jb_switch_to(jb_running *running, jb_activity activity) {
    jb_meter *meter = &running->session->meter;
    jb_activity ended = running->activity;
    ended.phase = jb_meter_enter(meter, activity.phase);
    double seconds = meter->phase_start - running->since;
    uint64_t broadcast = meter->sent[JB_BROADCAST] - running->broadcast;
    uint64_t shuffled =
        meter->sent[JB_SHUFFLED_FACT] + meter->sent[JB_SHUFFLED_DIM] - running->shuffled;
    uint64_t spilled = meter->spilled - running->spilled;
    jb_stage_work *stage = &running->execution->stages[ended.stage];
    stage->seconds += seconds;
    stage->broadcast += broadcast;
    stage->shuffled += shuffled;
    stage->spilled += spilled;
    if (ended.node) {
        jb_node_work *node = &running->execution->nodes[ended.node->number];
        node->seconds += seconds;
        node->broadcast += broadcast;
        node->shuffled += shuffled;
        node->spilled += spilled;
    }
    running->since = meter->phase_start;
    running->broadcast += broadcast;
    running->shuffled += shuffled;
    running->spilled += spilled;
    running->activity = activity;
    return ended;
}

jb_activity jb_work_on(jb_running *running, const jb_node *node, jb_phase phase) {
    return jb_switch_to(running, (jb_activity){node, running->activity.stage, phase});
}

jb_status jb_pass_on(void *part, const jb_batch *batch) {
    jb_part *self = part, *next = self->next;
    if (batch->rows == 0)
        return JB_OK;
    self->rows += batch->rows;
    jb_activity resumed = jb_work_on(self->running, next->node, next->phase);
    jb_status status = batch->rows <= next->batch_rows ? next->does->consume(next, batch) : JB_OK;
    for (size_t first = 0; status == JB_OK && batch->rows > next->batch_rows && first < batch->rows;
         first += next->batch_rows) {
        jb_batch_slice(&self->schema, batch, first, jb_min(next->batch_rows, batch->rows - first),
                       &next->slice);
        status = next->does->consume(next, &next->slice);
    }
    jb_switch_to(self->running, resumed);
    return status;
}

jb_status jb_pick_columns(jb_part *part, const jb_schema *input, jb_attributes attributes) {
    jb_region *region = &part->running->region;
    part->picked = jb_region_new(region, attributes.count, sizeof *part->picked);
    for (size_t i = 0; i < attributes.count; i++) {
        part->picked[i] = jb_schema_find(input, attributes.items[i]->key);
        jb_schema_add(&part->schema, part->picked[i]);
    }
    part->view.lanes = jb_region_new(region, part->schema.lanes, sizeof(void *));
    part->room = jb_batch_take(&part->arena, &part->schema,
                               jb_rows_per_batch(jb_schema_row_bytes(&part->schema)));
    return part->arena.status;
}

jb_status jb_pass_on_picks(jb_part *part, const jb_batch *batch, const uint32_t *picks,
                           size_t count) {
    const jb_kernels *kernels = part->running->session->tuning.kernels;
    const jb_schema *schema = &part->schema;
    jb_batch *view = &part->view;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        view->texts[side] = batch->texts[side];
    for (size_t first = 0; first < count; first += view->rows) {
        view->rows = picks ? jb_min(count - first, part->room.rows) : count;
        for (size_t i = 0; i < schema->count; i++)
            jb_share_lanes(part->picked[i], batch, &schema->columns[i], view);
        for (size_t lane = 0; picks && lane < schema->lanes; lane++) {
            if (!view->lanes[lane])
                continue;
            kernels->gather(view->lanes[lane], schema->lane_widths[lane], picks + first, view->rows,
                            part->room.lanes[lane]);
            view->lanes[lane] = part->room.lanes[lane];
        }
        JB_TRY(jb_pass_on(part, view));
    }
    return JB_OK;
}

typedef struct {
    jb_part part;
    jb_sink sink;
} stage_end;

static jb_status give_to_sink(jb_part *self, const jb_batch *batch) {
    const jb_sink *sink = &((stage_end *)self)->sink;
    return sink->consume(sink->self, batch);
}

static void note_rows(const jb_part *part, size_t stage) {
    jb_node_work *work = &part->running->execution->nodes[part->node->number];
    double bytes = 0;
    for (size_t i = 0; i < part->schema.count; i++)
        bytes += part->schema.columns[i].mean_bytes;
    work->has_run = true;
    work->stage = stage;
    work->rows = part->rows;
    work->bytes = (uint64_t)(bytes * (double)part->rows);
}

jb_status jb_run_flow(jb_part *flow, const jb_node *taker, jb_phase phase, jb_sink sink) {
    static const jb_part_functions functions = {.consume = give_to_sink};
    jb_running *running = flow->running;
    jb_execution *execution = running->execution;
    stage_end *end = jb_new_part(running, &functions, sizeof *end, taker, phase, flow);
    end->sink = sink;
    end->part.batch_rows = JB_BATCH_ROWS;
    size_t stage = execution->stage_count++;
    jb_part *source = flow;
    while (source->before)
        source = source->before;
    jb_switch_to(running, (jb_activity){source->node, stage, source->phase});
    jb_status status = source->does->finish(source);
    jb_switch_to(running, (jb_activity){source->node, stage, JB_PHASE_WAIT});
    status = jb_agree(running->session->comm, status);
    execution->stages[stage].end = taker;
    execution->stages[stage].rows_in += execution->stages[stage].rows_in ? 0 : source->rows;
    execution->stages[stage].rows_out = flow->rows;
    for (jb_part *part = source; part; part = part->next) {
        if (part->counts_for_node)
            note_rows(part, stage);
        jb_close_part(part);
    }
    jb_work_on(running, taker, phase);
    return status;
}

static const jb_part *source_of(const jb_part *flow) {
    while (flow->before)
        flow = flow->before;
    return flow;
}

void jb_inherit_placement(jb_part *heir, const jb_part *flow) {
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        heir->placed_by[side] = source_of(flow)->placed_by[side];
}

bool jb_is_placed_by(const jb_part *flow, jb_attributes keys) {
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        jb_attributes placed = source_of(flow)->placed_by[side];
        size_t among = 0;
        for (size_t i = 0; i < placed.count; i++)
            among += jb_has_attribute(keys, placed.items[i]);
        if (among > 0 && among == placed.count)
            return true;
    }
    return false;
}
