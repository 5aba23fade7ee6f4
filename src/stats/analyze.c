/* Nulls, ranges, lengths and distinct counts see every row. Histograms and heavy hitters come from
 * a sample: one random row from each of many equal parts of the table, so that sorted data is
 * covered evenly and the result does not depend on the rank count. */
#include "stats/analyze.h"

#include "files/text_store.h"
#include "source/random.h"
#include "source/text_forms.h"
#include "stats/column_summary.h"
#include "stats/statistics_file.h"
#include "table/decimal.h"

#include <stdlib.h>

enum {
    MOST_SAMPLED_ROWS = 128 * 1024,
    SAMPLE_BYTES = 128 << 20,
    BATCH_BYTES = 4 << 20,
    LONG_TEXT_BYTES = 64 << 20
};

/* This rank's part of the work. */
typedef struct {
    jb_source *table;
    const jb_schema *schema;
    uint64_t first_row, end_row;
    uint64_t *sampled_rows; /* owned; ascending */
    size_t sampled_count;
    jb_column_sketch *sketches; /* owned; one per column */
} scan;

static void choose_sampled_rows(scan *work) {
    size_t row_bytes = 1;
    for (size_t i = 0; i < work->schema->count; i++)
        row_bytes += jb_sortable_bytes(&work->schema->columns[i]);
    uint64_t rows = work->table->rows;
    uint64_t parts = jb_min(rows, jb_min(MOST_SAMPLED_ROWS, SAMPLE_BYTES / row_bytes));
    work->sampled_rows = jb_new(parts, sizeof(uint64_t));
    for (uint64_t part = 0; part < parts; part++) {
        /* jb_share_start would put all the longer parts first, and so favour the table's end. */
        uint64_t start = rows * part / parts, end = rows * (part + 1) / parts;
        uint64_t row = start + jb_random_below(jb_random(0, part), end - start);
        if (row >= work->first_row && row < work->end_row)
            work->sampled_rows[work->sampled_count++] = row;
    }
}

static scan start_scan(const jb_comm *comm, jb_source *table) {
    jb_slice slice = jb_slice_of(comm, table->rows);
    scan work = {.table = table,
                 .schema = &table->schema,
                 .first_row = slice.first,
                 .end_row = slice.first + slice.count};
    choose_sampled_rows(&work);
    work.sketches = jb_new(work.schema->count, sizeof *work.sketches);
    for (size_t i = 0; i < work.schema->count; i++)
        jb_sketch_start(&work.sketches[i], &work.schema->columns[i], work.sampled_count);
    return work;
}

static void end_scan(scan *work) {
    for (size_t i = 0; i < work->schema->count; i++)
        jb_sketch_free(&work->sketches[i]);
    free(work->sketches);
    free(work->sampled_rows);
}

/* The rows of a batch, and which of the sampled ones are among them. */
typedef struct {
    jb_batch batch;
    uint64_t first_row;
    const uint64_t *sampled, *sampled_end;
    unsigned char *values; /* room for a column, as is `valid` */
    uint8_t *valid;
} piece;

static void sketch_column(const jb_schema *schema, const piece *rows, jb_column_sketch *sketch) {
    const jb_column *column = sketch->column;
    const jb_batch *batch = &rows->batch;
    char room[JB_WIDEST_STRING];
    jb_batch_get_validity(column, batch, 0, batch->rows, rows->valid);
    if (jb_is_wide(column))
        jb_column_as_doubles(column, batch, (void *)rows->values);
    else if (column->kind != JB_STRING)
        jb_batch_get_values(schema, column, batch, 0, batch->rows, rows->values);
    if (column->kind != JB_STRING)
        jb_sketch_add(sketch, rows->values, rows->valid, batch->rows);
    for (size_t row = 0; column->kind == JB_STRING && row < batch->rows; row++)
        if (rows->valid[row])
            jb_sketch_add_text(sketch, jb_text_at(schema, column, batch, row, room));
    for (const uint64_t *sampled = rows->sampled; sampled < rows->sampled_end; sampled++) {
        size_t at = *sampled - rows->first_row;
        if (rows->valid[at] && column->kind == JB_STRING)
            jb_sketch_sample_text(sketch, jb_text_at(schema, column, batch, at, room));
        else if (rows->valid[at])
            jb_sketch_sample(sketch, rows->values + at * sketch->width);
    }
}

static jb_status sketch_slice(scan *work) {
    const jb_schema *schema = work->schema;
    size_t row_bytes = jb_schema_row_bytes(schema) + (size_t)jb_schema_long_bytes(schema);
    size_t capacity = jb_max(1, BATCH_BYTES / jb_max(1, row_bytes));
    jb_budget budget = {.limit = UINT64_MAX};
    jb_arena arena = {.budget = &budget};
    jb_text_store texts;
    jb_text_store_open(&budget, LONG_TEXT_BYTES, jb_default_spill_folder(), NULL, &texts);
    piece rows = {.batch = jb_batch_take(&arena, schema, capacity),
                  .sampled_end = work->sampled_rows,
                  .values = jb_take(&arena, capacity, sizeof(uint64_t)),
                  .valid = jb_take(&arena, capacity, 1)};
    rows.batch.texts[0] = &texts.texts;

    jb_status status = arena.status;
    for (uint64_t row = work->first_row; status == JB_OK && row < work->end_row; row += capacity) {
        rows.first_row = row;
        rows.batch.rows = jb_min(capacity, work->end_row - row);
        jb_text_store_clear(&texts);
        status = work->table->does->read(work->table, row, &rows.batch);
        rows.sampled = rows.sampled_end;
        while (rows.sampled_end < work->sampled_rows + work->sampled_count &&
               *rows.sampled_end < row + rows.batch.rows)
            rows.sampled_end++;
        for (size_t i = 0; status == JB_OK && i < schema->count; i++)
            sketch_column(schema, &rows, &work->sketches[i]);
        status = status == JB_OK ? texts.texts.status : status;
    }
    jb_text_store_close(&texts);
    jb_arena_release(&arena);
    jb_budget_trim(&budget);
    return status;
}

/* Collective. Only rank 0 gets the statistics. */
static jb_status compute_statistics(const jb_comm *comm, jb_source *table,
                                    jb_table_statistics **statistics) {
    uint64_t rows = table->rows;
    JB_TRY(jb_choose_text_forms(comm, &table, &rows, 1, NULL, 0));
    scan work = start_scan(comm, table);
    jb_status status = jb_agree(comm, sketch_slice(&work));
    if (status == JB_OK && comm->rank == 0)
        *statistics = jb_table_statistics_new(rows, work.schema->count);
    for (size_t i = 0; status == JB_OK && i < work.schema->count; i++) {
        jb_sketch_merge(comm, &work.sketches[i]);
        if (comm->rank == 0)
            (*statistics)->columns[i] = jb_summarize_column(&work.sketches[i], rows);
        jb_sketch_free(&work.sketches[i]);
    }
    end_scan(&work);
    return status;
}

jb_status jb_analyze(const jb_comm *comm, jb_source *table, jb_watch *inputs, const char *path,
                     json_t **entry, char **saved_as) {
    *entry = NULL;
    *saved_as = NULL;
    jb_statistics_entry analyzed = {0};
    jb_status status = table->does->choose(table, NULL, JB_READABLE_COLUMNS);
    jb_watch_files(comm, table->files, inputs);
    if (status == JB_OK && comm->rank == 0) {
        *saved_as = jb_statistics_path(table, path);
        status = jb_check_statistics_path(table, *saved_as);
        analyzed = jb_stamp_table(table, *saved_as);
    }
    status = jb_agree(comm, status);
    if (status == JB_OK)
        status = compute_statistics(comm, table, &analyzed.statistics);
    if (status == JB_OK)
        status = jb_check_unchanged(comm, inputs);
    if (status == JB_OK && comm->rank == 0) {
        *entry = jb_statistics_entry_json(&analyzed);
        status = jb_save_statistics(table, *saved_as, *entry);
    }
    status = jb_agree(comm, status);
    if (status != JB_OK) {
        json_decref(*entry);
        free(*saved_as);
        *entry = NULL;
        *saved_as = NULL;
    }
    jb_statistics_entry_free(&analyzed);
    return status;
}
