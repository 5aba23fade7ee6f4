#include "source/hdf5/table_writer.h"

#include "base/numbers.h"
#include "comm/file_write.h"
#include "source/hdf5/value_type.h"
#include "table/decimal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct jb_column_buffer {
    /* Where each dataset starts in the file. Open ones would take about 16 KiB each. */
    haddr_t addresses[JB_COLUMN_PARTS];
    size_t stored_width; /* of a value there */
    char *values;        /* NULL for variable-length strings, which are staged */
    uint8_t *valid;      /* NULL without a validity dataset */
} column_buffer;

static jb_status find_dataset(const jb_shared_output *shared, const jb_written_table *table,
                              const jb_column *column, jb_column_part part, haddr_t *address) {
    char *path = jb_written_path(table, column, part);
    hid_t dataset = H5Dopen2(shared->file, path, H5P_DEFAULT);
    free(path);
    *address = dataset < 0 ? HADDR_UNDEF : H5Dget_offset(dataset);
    jb_status status = JB_OK;
    if (*address == HADDR_UNDEF)
        status = jb_fail(JB_FAILED, "cannot write %s: %s", shared->name, jb_hdf5_cause());
    jb_hdf5_close(dataset);
    return status;
}

jb_status jb_table_writer_open(jb_table_writer *output) {
    const jb_shared_output *shared = output->shared;
    const jb_written_table *table = &output->table;
    const jb_schema *schema = table->schema;
    size_t row_bytes = 1;
    for (size_t c = 0; c < schema->count; c++)
        row_bytes += jb_writes_part(table, &schema->columns[c], JB_VALIDITY) +
                     (jb_writes_variable_length(&schema->columns[c], output->total_rows)
                          ? 0
                          : schema->columns[c].longest);
    output->capacity =
        jb_clamp(JB_WRITER_BUFFER_BYTES / shared->count / row_bytes, 1, table->local_rows);
    output->columns = jb_new(schema->count, sizeof *output->columns);
    for (size_t c = 0; c < schema->count; c++) {
        const jb_column *column = &schema->columns[c];
        column_buffer *buffer = &output->columns[c];
        if (!jb_writes_variable_length(column, output->total_rows))
            buffer->values = jb_new(output->capacity, column->longest);
        hid_t type = jb_written_type(column);
        buffer->stored_width = H5Tget_size(type);
        jb_hdf5_close(type);
        if (jb_writes_part(table, column, JB_VALIDITY))
            buffer->valid = jb_new(output->capacity, 1);
        for (jb_column_part part = JB_VALUES; table->local_rows && part < JB_COLUMN_PARTS; part++)
            if (jb_writes_part(table, column, part) && (buffer->values || part != JB_VALUES))
                JB_TRY(find_dataset(shared, table, column, part, &buffer->addresses[part]));
    }
    return JB_OK;
}

static jb_status write_rows(const jb_table_writer *output, haddr_t address, size_t width,
                            const void *values) {
    return jb_write_at(output->shared->handle, output->shared->name,
                       address + output->next_row * width, values, output->buffered * width);
}

/* What lies under a null in memory depends on how the join ran, and must not reach the file. */
static void blank_nulls(const jb_column *column, const column_buffer *buffer, size_t rows) {
    static const float nan32 = NAN;
    static const double nan64 = NAN;
    const uint8_t *end = buffer->valid + rows, *null = memchr(buffer->valid, 0, rows);
    for (; null; null = memchr(null + 1, 0, (size_t)(end - null - 1))) {
        char *value = buffer->values + (size_t)(null - buffer->valid) * column->longest;
        if (column->kind == JB_FLOAT)
            memcpy(value, column->width == 4 ? (const void *)&nan32 : &nan64, column->width);
        else
            memset(value, 0, column->longest);
    }
}

static void round_decimals(const jb_column *column, const column_buffer *buffer, size_t rows) {
    double doubles[JB_BATCH_ROWS];
    int64_t low[JB_BATCH_ROWS], high[JB_BATCH_ROWS];
    bool is_wide = jb_is_wide(column);
    for (size_t first = 0; first < rows; first += JB_BATCH_ROWS) {
        size_t count = jb_min(JB_BATCH_ROWS, rows - first);
        const int64_t *values = (int64_t *)buffer->values + first * column->value_lanes;
        for (size_t i = 0; is_wide && i < count; i++) {
            low[i] = values[2 * i];
            high[i] = values[2 * i + 1];
        }
        jb_wide_decimals_as_doubles(is_wide ? low : values, is_wide ? high : NULL,
                                    buffer->valid ? buffer->valid + first : NULL, count,
                                    column->meaning.scale, doubles);
        memcpy(buffer->values + first * sizeof *doubles, doubles, count * sizeof *doubles);
    }
}

static jb_status flush_table(jb_table_writer *output) {
    const jb_schema *schema = output->table.schema;
    for (size_t c = 0; output->buffered && c < schema->count; c++) {
        const jb_column *column = &schema->columns[c];
        const column_buffer *buffer = &output->columns[c];
        const haddr_t *at = buffer->addresses;
        if (buffer->valid)
            JB_TRY(write_rows(output, at[JB_VALIDITY], 1, buffer->valid));
        if (!buffer->values)
            continue;
        if (buffer->valid)
            blank_nulls(column, buffer, output->buffered);
        if (column->meaning.type == JB_DECIMAL)
            JB_TRY(write_rows(output, at[JB_EXACT_VALUES], column->width, buffer->values));
        if (jb_is_shown_rounded(column))
            round_decimals(column, buffer, output->buffered);
        jb_encode_values(column, output->buffered, buffer->values);
        JB_TRY(write_rows(output, at[JB_VALUES], buffer->stored_width, buffer->values));
    }
    output->next_row += output->buffered;
    output->buffered = 0;
    return JB_OK;
}

static jb_status fail_for_row_count(const jb_table_writer *output) {
    return jb_fail(JB_FAILED, "internal error: a rank gave %s rows for %s, having announced %s",
                   jb_count_text(output->appended).text, output->shared->name,
                   jb_count_text(output->table.local_rows).text);
}

static void buffer_values(const jb_schema *schema, const jb_column *column, const jb_batch *batch,
                          size_t first, size_t count, char *values) {
    if (!column->overflows && column->width == column->longest) {
        jb_batch_get_values(schema, column, batch, first, count, values);
        return;
    }
    memset(values, 0, count * column->longest);
    for (size_t i = 0; i < count; i++) {
        char room[JB_WIDEST_STRING];
        uint8_t is_valid = 0;
        jb_batch_get_validity(column, batch, first + i, 1, &is_valid);
        jb_text text =
            is_valid ? jb_text_at(schema, column, batch, first + i, room) : (jb_text){"", 0};
        memcpy(values + i * column->longest, text.bytes, jb_min(text.length, column->longest));
    }
}

static jb_status append_rows(void *self, const jb_batch *batch) {
    jb_table_writer *output = self;
    const jb_schema *schema = output->table.schema;
    output->appended += batch->rows;
    if (output->appended > output->table.local_rows)
        return fail_for_row_count(output);
    jb_shared_output *shared = output->shared;
    for (size_t c = 0; c < schema->count; c++)
        if (!output->columns[c].values)
            JB_TRY(jb_stage_texts(&shared->stage, shared->descriptions, output->number, c,
                                  output->next_row + output->buffered, batch));
    for (size_t first = 0; first < batch->rows;) {
        size_t count = jb_min(batch->rows - first, output->capacity - output->buffered);
        for (size_t c = 0; c < schema->count; c++) {
            const jb_column *column = &schema->columns[c];
            const column_buffer *buffer = &output->columns[c];
            if (buffer->values)
                buffer_values(schema, column, batch, first, count,
                              buffer->values + output->buffered * column->longest);
            if (buffer->valid)
                jb_batch_get_validity(column, batch, first, count,
                                      buffer->valid + output->buffered);
        }
        first += count;
        output->buffered += count;
        if (output->buffered == output->capacity)
            JB_TRY(flush_table(output));
    }
    return JB_OK;
}

jb_sink jb_table_writer_sink(jb_table_writer *output) {
    return (jb_sink){.consume = append_rows, .self = output};
}

jb_status jb_table_writer_finish(jb_table_writer *output) {
    return output->appended == output->table.local_rows ? flush_table(output)
                                                        : fail_for_row_count(output);
}

void jb_table_writer_free(jb_table_writer *output) {
    for (size_t c = 0; output->columns && c < output->table.schema->count; c++) {
        free(output->columns[c].values);
        free(output->columns[c].valid);
    }
    free(output->columns);
}
