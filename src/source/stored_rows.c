#include "source/stored_rows.h"

#include "base/numbers.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <sys/statvfs.h>

static bool has_column(const jb_source *source, const char *name) {
    return jb_schema_find(&source->schema, name);
}

static jb_status move_lanes(const jb_stored_rows *table, uint64_t first, const jb_batch *batch,
                            bool writes) {
    const jb_schema *schema = &table->source.schema;
    uint64_t start = 0;
    for (size_t lane = 0; batch->rows > 0 && lane < schema->lanes; lane++) {
        size_t width = schema->lane_widths[lane], bytes = batch->rows * width;
        uint64_t offset = start + (first - table->share.first) * width;
        JB_TRY(writes ? jb_spill_write(&table->file, offset, bytes, batch->lanes[lane])
                      : jb_spill_read(&table->file, offset, bytes, batch->lanes[lane]));
        start += table->share.count * width;
    }
    return JB_OK;
}

static jb_status read_rows(jb_source *source, uint64_t first, jb_batch *batch) {
    jb_stored_rows *table = (jb_stored_rows *)source;
    const jb_schema *schema = &source->schema;
    jb_status status = move_lanes(table, first, batch, false);
    if (!jb_schema_overflows(schema))
        return status;
    jb_batch part = {.lanes = jb_new(schema->lanes, sizeof(void *))};
    for (size_t done = 0; status == JB_OK && done < batch->rows; done += part.rows) {
        jb_batch_slice(schema, batch, done, jb_min(JB_BATCH_ROWS, batch->rows - done), &part);
        part.texts[0] = &table->texts.texts;
        status = jb_keep_long_texts(schema, &part, batch->texts[0]);
    }
    free((void *)part.lanes);
    return status == JB_OK ? table->texts.texts.status : status;
}

static void close_table(jb_source *source) {
    jb_stored_rows *table = (jb_stored_rows *)source;
    jb_text_store_close(&table->texts);
    jb_spill_close(&table->file);
    jb_schema_free(&source->schema);
    free(table);
}

jb_stored_rows *jb_stored_rows_new(const jb_comm *comm, const jb_source *origin, jb_schema schema,
                                   uint64_t rows, jb_budget *budget, const char *spill_folder) {
    static const jb_source_functions functions = {
        .has_column = has_column, .read = read_rows, .close = close_table};
    double growth = (double)rows / fmax(1, (double)origin->rows);
    jb_stored_rows *table = jb_new(1, sizeof *table);
    table->source =
        (jb_source){.does = &functions,
                    .name = origin->name,
                    .rows = rows,
                    .schema = schema,
                    .most_long = {(uint64_t)ceil(growth * (double)origin->most_long.count),
                                  (uint64_t)ceil(growth * (double)origin->most_long.bytes)},
                    .is_slow_to_read = origin->is_slow_to_read,
                    .files = origin->files};
    table->share = jb_slice_of(comm, rows);
    table->file.folder = spill_folder;
    jb_text_store_open(budget, 0, spill_folder, NULL, &table->texts);
    return table;
}

jb_status jb_reserve_rows(jb_stored_rows *table) {
    uint64_t bytes = table->share.count * jb_schema_row_bytes(&table->source.schema), offset = 0;
    struct statvfs disk;
    if (statvfs(table->file.folder, &disk) == 0 && bytes / disk.f_frsize > disk.f_bavail)
        return jb_fail(JB_FAILED,
                       "a rank's share of %s takes %s at this size, and %s has only %s free; give "
                       "--spill-dir a folder with more room",
                       table->source.name, jb_size_text(bytes).text, table->file.folder,
                       jb_size_text((uint64_t)disk.f_bavail * disk.f_frsize).text);
    return jb_spill_extend(&table->file, bytes, &offset);
}

jb_status jb_write_stored_rows(jb_stored_rows *table, uint64_t first, const jb_batch *batch) {
    return move_lanes(table, first, batch, true);
}
