#include "exec/relation.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { WINDOW_BYTES = 512 * 1024, WINDOW_TEXT_BYTES = 3 * WINDOW_BYTES };

/* A query holds many relations at once, most of them small. */
enum { SEGMENTS_IN_LIMIT = 256, SMALLEST_SEGMENT = 32 * 1024 };

static size_t rows_within(const jb_schema *schema, size_t bytes) {
    size_t row_bytes = jb_schema_row_bytes(schema) + (size_t)jb_schema_long_bytes(schema);
    return jb_round_up(jb_divide_up(bytes, row_bytes), 64);
}

static size_t window_rows(const jb_schema *schema) {
    return rows_within(schema, WINDOW_BYTES);
}

/* A window's long strings spill where they are many more than most windows have. */
static uint64_t text_bytes(const jb_relation *relation, bool streamed) {
    if (!jb_schema_overflows(relation->schema))
        return 0;
    uint64_t all = jb_text_store_bytes(relation->source->most_long);
    return streamed ? jb_min(all, WINDOW_TEXT_BYTES) : all;
}

static void open_texts(jb_relation *relation, uint64_t allowance) {
    jb_session *session = relation->session;
    jb_text_store_open(&session->budget, allowance, session->tuning.spill_folder, &session->meter,
                       &relation->texts);
}

/* With what aligning the lanes can add. */
static uint64_t batch_bytes(const jb_schema *schema, uint64_t rows) {
    return rows * jb_schema_row_bytes(schema) + JB_PAGE + 136 * schema->lanes;
}

jb_relation jb_relation_of(jb_session *session, jb_source *source, uint64_t total_rows) {
    jb_slice slice = jb_slice_of(session->comm, total_rows);
    return (jb_relation){.session = session,
                         .schema = &source->schema,
                         .rows = slice.count,
                         .total_rows = total_rows,
                         .source = source,
                         .first_row = slice.first,
                         .arena = {.budget = &session->budget}};
}

uint64_t jb_relation_bytes(const jb_relation *relation, uint64_t ranks, bool streamed) {
    uint64_t rows = relation->buckets ? relation->buckets->most_rows
                                      : jb_divide_up(relation->total_rows, ranks);
    return batch_bytes(relation->schema,
                       streamed ? jb_min(rows, window_rows(relation->schema)) : rows) +
           text_bytes(relation, streamed);
}

static jb_status add_segment(jb_relation *relation) {
    size_t count = relation->resident_rows / relation->segment_rows;
    relation->segments = jb_resize(relation->segments, count + 1, sizeof(jb_batch));
    relation->segments[count] =
        jb_batch_take(&relation->arena, relation->schema, relation->segment_rows);
    relation->segments[count].texts[0] = &relation->texts.texts;
    return relation->arena.status;
}

static jb_status take_window(jb_relation *relation, size_t rows) {
    relation->window = jb_batch_take(&relation->arena, relation->schema, rows);
    relation->window.rows = 0;
    relation->window.texts[0] = &relation->texts.texts;
    return relation->arena.status;
}

static jb_status read_whole(jb_relation *relation) {
    relation->segments->rows = relation->resident_rows = relation->rows;
    return relation->source->does->read(relation->source, relation->first_row, relation->segments);
}

jb_status jb_relation_load(jb_relation *relation) {
    open_texts(relation, text_bytes(relation, relation->holding == JB_STREAMED));
    if (relation->holding == JB_STREAMED)
        return take_window(relation, jb_min(relation->rows, window_rows(relation->schema)));
    if (relation->holding == JB_REUSED)
        relation->given_bytes = jb_new(relation->schema->lanes, sizeof *relation->given_bytes);
    relation->segment_rows = jb_max(relation->rows, 1);
    JB_TRY(add_segment(relation));
    JB_TRY(read_whole(relation));
    jb_text_store_seal(&relation->texts);
    return JB_OK;
}

static void release_allowance(jb_relation *relation, uint64_t bytes) {
    relation->allowance -= bytes;
    relation->session->budget.reserved -= bytes;
}

jb_status jb_relation_open(jb_session *session, const jb_schema *schema, uint64_t allowance,
                           jb_relation *relation) {
    jb_budget *budget = &session->budget;
    size_t bytes = jb_clamp(budget->limit / SEGMENTS_IN_LIMIT, SMALLEST_SEGMENT, WINDOW_BYTES);
    *relation = (jb_relation){.session = session,
                              .schema = schema,
                              .file = {.folder = session->tuning.spill_folder},
                              .arena = {.budget = budget},
                              .segment_rows = rows_within(schema, bytes)};
    uint64_t window = batch_bytes(schema, relation->segment_rows);
    JB_TRY(jb_budget_charge(budget, window));
    open_texts(relation, jb_schema_overflows(schema) ? allowance / 2 : 0);
    relation->allowance =
        window + jb_min(allowance - relation->texts.allowance, jb_budget_free(budget));
    jb_budget_refund(budget, window); /* it is taken only if rows spill */
    budget->reserved += relation->allowance;
    return JB_OK;
}

/* A spilled segment is its lanes, one after another. */
static jb_status spill_window(jb_relation *relation) {
    jb_meter *meter = &relation->session->meter;
    jb_phase resumed = jb_meter_enter(meter, JB_PHASE_SPILL);
    jb_status status = JB_OK;
    for (size_t lane = 0; status == JB_OK && lane < relation->schema->lanes; lane++) {
        uint64_t bytes = relation->window.rows * relation->schema->lane_widths[lane], offset = 0;
        status = jb_spill_append(&relation->file, relation->window.lanes[lane], bytes, &offset);
        meter->spilled += bytes;
    }
    jb_meter_enter(meter, resumed);
    relation->window.rows = 0;
    return status;
}

/* Where the next segment's rows go: into memory while the allowance lasts. */
static jb_status start_segment(jb_relation *relation) {
    uint64_t bytes = batch_bytes(relation->schema, relation->segment_rows);
    if (relation->holding == JB_STREAMED)
        return spill_window(relation);
    release_allowance(relation, bytes);
    if (relation->allowance >= bytes)
        return add_segment(relation);
    relation->holding = JB_STREAMED;
    return take_window(relation, relation->segment_rows);
}

static jb_status append(void *self, const jb_batch *batch) {
    jb_relation *relation = self;
    JB_TRY(jb_keep_long_texts(relation->schema, batch, &relation->texts.texts));
    for (size_t done = 0, count = 0; done < batch->rows; done += count, relation->rows += count) {
        size_t at = relation->rows % relation->segment_rows;
        if (at == 0)
            JB_TRY(start_segment(relation));
        bool spills = relation->holding == JB_STREAMED;
        jb_batch *to = spills ? &relation->window
                              : &relation->segments[relation->rows / relation->segment_rows];
        count = jb_min(batch->rows - done, relation->segment_rows - at);
        jb_batch_copy(relation->schema, batch, done, count, to, at);
        to->rows = at + count;
        relation->resident_rows += spills ? 0 : count;
    }
    return JB_OK;
}

jb_sink jb_relation_sink(jb_relation *relation) {
    return (jb_sink){.consume = append, .self = relation};
}

jb_status jb_relation_seal(jb_relation *relation, jb_status status) {
    release_allowance(relation, relation->allowance);
    jb_text_store_seal(&relation->texts);
    if (status == JB_OK && relation->window.rows > 0)
        status = spill_window(relation);
    relation->total_rows = jb_comm_sum(relation->session->comm, relation->rows);
    return jb_agree(relation->session->comm, status);
}

jb_status jb_relation_alias(jb_relation *relation, const jb_schema *schema, jb_relation *alias) {
    *alias = *relation;
    alias->schema = schema;
    alias->arena = (jb_arena){.budget = relation->arena.budget};
    alias->texts = (jb_text_store){0};
    if (relation->holding == JB_STREAMED && relation->source)
        return jb_relation_load(alias);
    alias->is_alias = true;
    jb_status status =
        relation->holding == JB_STREAMED ? take_window(alias, alias->segment_rows) : JB_OK;
    alias->window.texts[0] = &relation->texts.texts;
    return status;
}

void jb_relation_free(jb_relation *relation) {
    if (!relation->session)
        return;
    release_allowance(relation, relation->allowance);
    jb_text_store_close(&relation->texts);
    jb_arena_release(&relation->arena);
    if (!relation->is_alias) {
        jb_spill_close(&relation->file);
        free(relation->segments);
        free(relation->given_bytes);
    }
    *relation = (jb_relation){0};
}

/* Stops short at the end of a segment. */
static jb_status read_spilled(jb_relation *relation, uint64_t first) {
    const jb_schema *schema = relation->schema;
    uint64_t at = first % relation->segment_rows, start = first - at;
    uint64_t stored = jb_min(relation->segment_rows, relation->rows - start);
    uint64_t offset = (start - relation->resident_rows) * jb_schema_row_bytes(schema);
    relation->window.rows = jb_min(relation->window.rows, stored - at);
    for (size_t lane = 0; lane < schema->lanes; offset += stored * schema->lane_widths[lane++]) {
        size_t width = schema->lane_widths[lane];
        JB_TRY(jb_spill_read(&relation->file, offset + at * width, relation->window.rows * width,
                             relation->window.lanes[lane]));
    }
    return JB_OK;
}

static jb_status move_window(jb_relation *relation, uint64_t first, size_t count) {
    jb_meter *meter = &relation->session->meter;
    jb_source *source = relation->source;
    relation->window_first = first;
    size_t room = source ? window_rows(relation->schema) : relation->segment_rows;
    relation->window.rows = jb_min(jb_min(count, room), relation->rows - first);
    if (source)
        jb_text_store_clear(&relation->texts);
    jb_phase resumed = jb_meter_enter(meter, source ? JB_PHASE_READ : JB_PHASE_SPILL);
    jb_status status =
        source ? source->does->read(source, relation->first_row + first, &relation->window)
               : read_spilled(relation, first);
    jb_meter_enter(meter, resumed);
    return status;
}

jb_status jb_relation_view(jb_relation *relation, uint64_t first, size_t count, bool read_ahead,
                           jb_batch *view) {
    const jb_batch *held = &relation->window;
    uint64_t at = first - relation->window_first;
    if (first < relation->resident_rows) {
        held = &relation->segments[first / relation->segment_rows];
        at = first % relation->segment_rows;
    } else if (!read_ahead || first <= relation->window_first || at >= held->rows) {
        /* Each pass reads from the start, so that no run finds the last one's rows. */
        JB_TRY(move_window(relation, first, read_ahead ? SIZE_MAX : count));
        at = 0;
    }
    jb_batch_slice(relation->schema, held, at, jb_min(count, held->rows - at), view);
    return JB_OK;
}

void jb_relation_prefetch(const jb_relation *relation, size_t lane, uint64_t row) {
    if (row >= relation->resident_rows)
        return;
    const char *items = relation->segments[row / relation->segment_rows].lanes[lane];
    if (items)
        __builtin_prefetch(items +
                           row % relation->segment_rows * relation->schema->lane_widths[lane]);
}

void *jb_relation_give_up(jb_relation *relation, size_t bytes) {
    for (size_t lane = 0; relation->given_bytes && lane < relation->schema->lanes; lane++) {
        uint64_t start = relation->given_bytes[lane];
        if (start + bytes <= relation->finished_rows * relation->schema->lane_widths[lane]) {
            relation->given_bytes[lane] += bytes;
            relation->is_overwritten = true;
            return (char *)relation->segments->lanes[lane] + start;
        }
    }
    return NULL;
}

jb_status jb_relation_restore(jb_relation *relation) {
    relation->finished_rows = 0;
    if (!relation->is_overwritten)
        return JB_OK;
    JB_TRY(read_whole(relation));
    memset(relation->given_bytes, 0, relation->schema->lanes * sizeof *relation->given_bytes);
    relation->is_overwritten = false;
    return JB_OK;
}

jb_status jb_relation_copy(jb_relation *rows, jb_sink sink) {
    jb_batch view = {.lanes = jb_new(rows->schema->lanes, sizeof(void *))};
    jb_status status = JB_OK;
    for (uint64_t first = 0; status == JB_OK && first < rows->rows; first += view.rows) {
        status = jb_relation_view(rows, first, JB_BATCH_ROWS, true, &view);
        status = status == JB_OK ? sink.consume(sink.self, &view) : status;
    }
    free(view.lanes);
    return status == JB_OK ? rows->texts.texts.status : status;
}
