/* Makes a batch of the values of expressions. Numbers stay where they were computed. */
#include "expr/operation.h"

#include <math.h>
#include <string.h>

enum { TEXT_BUCKETS = 1024 };

typedef struct kept_text {
    struct kept_text *next;
    jb_text_id id;
    size_t length;
    char bytes[];
} kept_text;

/* The long strings that were made for one batch. */
typedef struct {
    jb_texts texts;
    jb_arena arena;
    kept_text *buckets[TEXT_BUCKETS];
} batch_texts;

static bool find_text(jb_texts *self, jb_text_id id, jb_text *text) {
    const kept_text *kept = ((batch_texts *)self)->buckets[id.last % TEXT_BUCKETS];
    while (kept && (kept->id.last != id.last || kept->id.before != id.before))
        kept = kept->next;
    if (kept)
        *text = (jb_text){kept->bytes, kept->length};
    return kept != NULL;
}

static jb_status add_text(jb_texts *self, jb_text_id id, jb_text text) {
    batch_texts *store = (batch_texts *)self;
    jb_text earlier;
    if (find_text(self, id, &earlier))
        return jb_compare_texts(earlier, text) == 0
                   ? JB_OK
                   : jb_fail(JB_FAILED, "two different long strings have the same hash");
    kept_text *kept = jb_take(&store->arena, 1, sizeof *kept + text.length);
    if (!kept)
        return store->arena.status;
    *kept = (kept_text){store->buckets[id.last % TEXT_BUCKETS], id, text.length};
    memcpy(kept->bytes, text.bytes, text.length);
    store->buckets[id.last % TEXT_BUCKETS] = kept;
    return JB_OK;
}

typedef struct {
    const jb_column *passed; /* the input's, or else NULL */
    jb_operation *operation;
    void *room; /* for bools and doubles, whose lanes differ from their words */
} projected;

struct jb_projector {
    const jb_schema *output;
    projected *columns;
    jb_batch result;
    batch_texts *texts; /* NULL where it makes no long ones */
    jb_text_chain chain;
};

static void prepare_column(const jb_evaluation *evaluation, const jb_expr *expr, jb_projector *self,
                           size_t number) {
    const jb_column *column = &self->output->columns[number];
    projected *own = &self->columns[number];
    if (expr->op == JB_COLUMN_OP)
        own->passed = jb_schema_find(evaluation->input, expr->attribute->key);
    if (own->passed && jb_share_form(own->passed, column))
        return;
    *own = (projected){.operation = jb_prepare(evaluation, expr)};
    if (column->kind == JB_FLOAT || column->kind == JB_UNSIGNED)
        own->room = jb_take_row_items(evaluation, column->width);
    for (size_t part = 0; column->kind == JB_STRING && part < column->value_lanes; part++)
        self->result.lanes[column->first_lane + part] =
            jb_take_row_items(evaluation, sizeof(uint64_t));
    if (column->overflows && !self->texts) {
        self->texts = jb_region_new(evaluation->region, 1, sizeof *self->texts);
        self->texts->texts = (jb_texts){find_text, add_text, JB_OK};
        self->texts->arena.budget = evaluation->arena->budget;
    }
}

jb_status jb_projector_open(const jb_evaluation *evaluation, jb_exprs exprs,
                            const jb_schema *output, jb_projector **projector) {
    jb_region *region = evaluation->region;
    jb_projector *self = *projector = jb_region_new(region, 1, sizeof *self);
    self->output = output;
    self->columns = jb_region_new(region, exprs.count, sizeof *self->columns);
    self->result.lanes = jb_region_new(region, output->lanes, sizeof(void *));
    for (size_t i = 0; i < exprs.count; i++)
        prepare_column(evaluation, exprs.items[i], self, i);
    return jb_evaluation_status(evaluation);
}

static jb_status compute_column(jb_projector *self, const projected *own, const jb_column *column,
                                const jb_batch *batch) {
    jb_operation *values = own->operation;
    void **lanes = self->result.lanes + column->first_lane;
    JB_TRY(jb_compute(values, (jb_picked_rows){batch, NULL, batch->rows}));
    if (column->masked)
        lanes[column->value_lanes] = (void *)values->valid;
    for (size_t i = 0; column->kind == JB_STRING && i < batch->rows; i++) {
        jb_text text = jb_is_valid(values, i) ? values->text_at(values, i) : (jb_text){"", 0};
        JB_TRY(jb_put_text(self->output, column, text, &self->result, i));
    }
    if (column->kind == JB_STRING)
        return JB_OK;
    bool is_copied = column->kind == JB_UNSIGNED || (column->kind == JB_FLOAT && values->valid);
    lanes[0] = is_copied ? own->room : (void *)values->low;
    if (jb_is_wide(column))
        lanes[1] = (void *)values->high;
    if (column->kind == JB_UNSIGNED)
        values->kernels->extract((const uint64_t *)values->low, 0, 1, batch->rows, own->room);
    for (size_t i = 0; column->kind == JB_FLOAT && is_copied && i < batch->rows; i++)
        ((double *)own->room)[i] = values->valid[i] ? values->reals[i] : NAN;
    return JB_OK;
}

jb_status jb_project(jb_projector *projector, const jb_batch *batch, const jb_batch **result) {
    jb_batch *out = &projector->result;
    *result = out;
    out->rows = batch->rows;
    memcpy(out->texts, batch->texts, sizeof out->texts);
    if (projector->texts) {
        jb_arena_release(&projector->texts->arena);
        memset(projector->texts->buckets, 0, sizeof projector->texts->buckets);
        out->texts[0] = &projector->texts->texts;
        out->texts[1] = jb_chain_texts(batch->texts, &projector->chain);
    }
    for (size_t i = 0; i < projector->output->count; i++) {
        const jb_column *column = &projector->output->columns[i];
        const jb_column *passed = projector->columns[i].passed;
        if (passed)
            jb_share_lanes(passed, batch, column, out);
        else
            JB_TRY(compute_column(projector, &projector->columns[i], column, batch));
    }
    return JB_OK;
}

void jb_projector_close(jb_projector *projector) {
    if (projector && projector->texts)
        jb_arena_release(&projector->texts->arena);
}
