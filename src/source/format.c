#include "source/format.h"

#include "base/numbers.h"

enum { BATCH_BYTES = 1 << 20 };

jb_status jb_require_format(const jb_table_format *format, const char *path) {
    return format ? JB_OK
                  : jb_fail(JB_USAGE,
                            "cannot use %s: this program reads and writes no HDF5; describe the "
                            "tables with the data options, such as --fact-rows",
                            path);
}

static jb_status copy_slice(jb_source *source, jb_slice slice, jb_sink sink) {
    jb_budget budget = {.limit = UINT64_MAX};
    jb_arena arena = {.budget = &budget};
    size_t capacity = jb_divide_up(BATCH_BYTES, jb_max(jb_schema_row_bytes(&source->schema), 1));
    jb_batch batch = jb_batch_take(&arena, &source->schema, capacity);
    jb_status status = arena.status;
    for (uint64_t done = 0; status == JB_OK && done < slice.count; done += batch.rows) {
        batch.rows = jb_min(capacity, slice.count - done);
        status = source->does->read(source, slice.first + done, &batch);
        if (status == JB_OK)
            status = sink.consume(sink.self, &batch);
    }
    jb_arena_release(&arena);
    jb_budget_trim(&budget);
    return status;
}

jb_status jb_write_sources(const jb_comm *comm, const jb_table_format *format, const char *path,
                           bool force, jb_source *const *sources, jb_written_table *tables,
                           size_t count) {
    JB_TRY(jb_require_format(format, path));
    for (size_t i = 0; i < count; i++) {
        tables[i].schema = &sources[i]->schema;
        tables[i].local_rows = jb_slice_of(comm, sources[i]->rows).count;
    }
    jb_writer *writer = NULL;
    JB_TRY(format->create(comm, path, force, tables, count, &writer));
    jb_status status = JB_OK;
    for (size_t i = 0; status == JB_OK && i < count; i++)
        status =
            copy_slice(sources[i], jb_slice_of(comm, sources[i]->rows), format->sink(writer, i));
    return format->finish(writer, status);
}
