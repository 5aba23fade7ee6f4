/* The steps that need nothing but the batch at hand. */
#include "exec/query/flows.h"

#include "base/numbers.h"

typedef struct {
    jb_part part;
    jb_selector *selector; /* NULL to keep all rows */
} filter;

static jb_status filter_batch(jb_part *part, const jb_batch *batch) {
    jb_selector *selector = ((filter *)part)->selector;
    jb_selection_vector picks;
    picks.count = batch->rows;
    picks.is_all = true;
    if (selector)
        JB_TRY(jb_select(selector, batch, &picks));
    return jb_pass_on_picks(part, batch, jb_picks_of(&picks), picks.count);
}

jb_status jb_add_filter(const jb_node *node, const jb_expr *predicate, jb_part **flow) {
    static const jb_part_functions functions = {.consume = filter_batch};
    const jb_schema *input = &(*flow)->schema;
    filter *self =
        jb_new_part((*flow)->running, &functions, sizeof *self, node, JB_PHASE_FILTER, *flow);
    *flow = &self->part;
    self->part.counts_for_node = true;
    JB_TRY(jb_pick_columns(*flow, input, node->output));
    jb_evaluation evaluation = jb_evaluation_for(*flow, input);
    return predicate ? jb_selector_open(&evaluation, predicate, &self->selector) : JB_OK;
}

typedef struct {
    jb_part part;
    jb_projector *projector;
} projection;

static jb_status project_batch(jb_part *part, const jb_batch *batch) {
    JB_TRY(jb_project(((projection *)part)->projector, batch, &batch));
    return jb_pass_on(part, batch);
}

static void close_projection(jb_part *part) {
    jb_projector_close(((projection *)part)->projector);
}

static projection *new_projection(const jb_node *node, jb_part **flow) {
    static const jb_part_functions functions = {.consume = project_batch,
                                                .close = close_projection};
    *flow =
        jb_new_part((*flow)->running, &functions, sizeof(projection), node, JB_PHASE_FILTER, *flow);
    return (projection *)*flow;
}

static jb_status open_projector(projection *self, jb_exprs exprs) {
    jb_part *part = &self->part;
    part->batch_rows =
        jb_min(part->batch_rows, jb_rows_per_batch(jb_schema_row_bytes(&part->schema) / 2 + 1));
    jb_evaluation evaluation = jb_evaluation_for(part, &part->before->schema);
    return jb_projector_open(&evaluation, exprs, &part->schema, &self->projector);
}

jb_status jb_add_projection(const jb_node *node, jb_part **flow) {
    const jb_schema *input = &(*flow)->schema;
    projection *self = new_projection(node, flow);
    self->part.counts_for_node = true;
    for (size_t i = 0; i < node->exprs.count; i++) {
        jb_column column = jb_column_for(node->exprs.items[i], input);
        jb_schema_add_as(&self->part.schema, &column, node->output.items[i]->key);
    }
    return open_projector(self, node->exprs);
}

jb_status jb_add_conversion(const jb_node *node, jb_attributes attributes, const jb_schema *wanted,
                            jb_part **flow) {
    projection *self = new_projection(node, flow);
    for (size_t i = 0; i < wanted->count; i++)
        jb_schema_add(&self->part.schema, &wanted->columns[i]);
    return open_projector(self, jb_column_exprs(&self->part.running->region, attributes));
}
