#include "exec/query/sample.h"

#include "base/numbers.h"
#include "expr/evaluation.h"
#include "expr/type_facts.h"
#include "stats/distinct_counter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_ROWS = 128,
    SAMPLED_BLOCKS = 512,
    REPEATS_WHEN_ALL_ARE_SEEN = 32, /* more than neighbouring rows are likely to share a key */
};

/* Collective. Returns how many rows all ranks gave to `sink`, or 0 on failure. */
static uint64_t visit(jb_relation *table, jb_status status, jb_sink sink) {
    const jb_comm *comm = table->session->comm;
    uint64_t all = jb_divide_up(table->rows, BLOCK_ROWS), seen = 0;
    uint64_t blocks = jb_min(all, jb_divide_up(SAMPLED_BLOCKS, (uint64_t)comm->size));
    jb_relation alias = {0};
    jb_batch view = {.lanes = jb_new(table->schema->lanes, sizeof(void *))};
    status = status == JB_OK ? jb_relation_alias(table, table->schema, &alias) : status;
    for (uint64_t block = 0; status == JB_OK && block < blocks; block++, seen += view.rows) {
        status =
            jb_relation_view(&alias, block * all / blocks * BLOCK_ROWS, BLOCK_ROWS, false, &view);
        status = status == JB_OK ? sink.consume(sink.self, &view) : status;
    }
    jb_relation_free(&alias);
    free(view.lanes);
    return jb_agree(comm, status) == JB_OK ? jb_comm_sum(comm, seen) : 0;
}

typedef struct {
    jb_selector *selector;
    uint64_t passing;
} filter_tally;

static jb_status count_passing(void *self, const jb_batch *batch) {
    filter_tally *tally = self;
    jb_selection_vector picks = {.count = batch->rows, .is_all = true};
    JB_TRY(jb_select(tally->selector, batch, &picks));
    tally->passing += picks.count;
    return JB_OK;
}

double jb_sampled_selectivity(jb_relation *table, const jb_expr *predicate) {
    jb_region region = {0};
    jb_schema schema = {0};
    jb_attributes read = {0};
    jb_list_attributes(&region, predicate, &read);
    for (const jb_column *column = table->schema->columns;
         column < table->schema->columns + table->schema->count; column++) {
        const char *name = "";
        for (size_t i = 0; i < read.count; i++)
            name =
                strcmp(read.items[i]->stored->name, column->name) == 0 ? read.items[i]->key : name;
        jb_schema_add_as(&schema, column, name);
    }
    filter_tally tally = {0};
    jb_evaluation evaluation = {&region, NULL,       table->session->tuning.kernels,
                                &schema, BLOCK_ROWS, 0};
    bool is_loaded = true; /* not so for a part of the query that the planner goes on to drop */
    for (size_t i = 0; i < read.count; i++)
        is_loaded &= jb_schema_find(&schema, read.items[i]->key) != NULL;
    jb_status status =
        is_loaded ? jb_selector_open(&evaluation, predicate, &tally.selector) : JB_OK;
    uint64_t seen =
        is_loaded ? visit(table, status, (jb_sink){.consume = count_passing, .self = &tally}) : 0;
    double passing = (double)jb_comm_sum(table->session->comm, tally.passing);
    jb_schema_free(&schema);
    jb_region_free(&region);
    return seen == 0 ? -1
                     : (seen < table->total_rows ? fmax(passing, 0.5) : passing) / (double)seen;
}

typedef struct {
    const jb_schema *schema;
    const jb_column *column;
    jb_distinct_counter counter;
    int64_t ends[2]; /* the least is complemented, so that both are maxima */
} value_tally;

static jb_status count_values(void *self, const jb_batch *batch) {
    value_tally *tally = self;
    const jb_column *column = tally->column;
    uint8_t valid[BLOCK_ROWS];
    jb_batch_get_validity(column, batch, 0, batch->rows, valid);
    for (size_t row = 0; row < batch->rows; row++) {
        uint64_t hash = 1, word = 0;
        for (size_t lane = column->first_lane; lane < jb_validity_lane(column); lane++) {
            word = jb_item_as_word(batch->lanes[lane], tally->schema->lane_widths[lane],
                                   column->kind == JB_SIGNED, row);
            hash = jb_scramble(hash + word);
        }
        if (!valid[row])
            continue;
        jb_count_hash(&tally->counter, hash);
        tally->ends[0] = ~(int64_t)word > tally->ends[0] ? ~(int64_t)word : tally->ends[0];
        tally->ends[1] = (int64_t)word > tally->ends[1] ? (int64_t)word : tally->ends[1];
    }
    return JB_OK;
}

double jb_sampled_distinct(jb_relation *table, const char *column) {
    const jb_comm *comm = table->session->comm;
    value_tally tally = {table->schema, jb_schema_find(table->schema, column),
                         .ends = {INT64_MIN, INT64_MIN}};
    if (!tally.column)
        return -1;
    uint64_t seen = visit(table, JB_OK, (jb_sink){.consume = count_values, .self = &tally});
    jb_comm_byte_maxima(comm, tally.counter.registers, JB_REGISTERS);
    jb_comm_maxima(comm, tally.ends, 2);
    uint64_t distinct = jb_min(jb_distinct_estimate(&tally.counter), seen);
    if (seen == table->total_rows || REPEATS_WHEN_ALL_ARE_SEEN * distinct < seen)
        return (double)distinct;
    double span = (double)tally.ends[1] - (double)~tally.ends[0] + 1;
    bool has_span = seen > 0 && jb_stores_plain_integers(tally.column) && !jb_is_wide(tally.column);
    return fmin(has_span ? span : INFINITY, (double)table->total_rows);
}
