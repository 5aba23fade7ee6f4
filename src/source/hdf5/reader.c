/* Columns that share a dataset are read together: a piece of rows is read once, and each column is
 * decoded from it. A dataset that is just one column of plain numbers goes straight into its lane.
 * Masks are applied afterwards. */
#include "source/hdf5/reader.h"

#include "base/numbers.h"
#include "source/hdf5/decimals.h"
#include "source/hdf5/null_values.h"
#include "source/hdf5/stored_column.h"
#include "source/hdf5/variable_strings.h"
#include "table/decimal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PIECE_ROWS = JB_PIECE_BYTES / 8 };

typedef struct {
    const jb_stored_column *stored;
    const jb_column *column;
    size_t width;        /* of a decoded value; that of a string's lanes may be another */
    jb_null_test *nulls; /* NULL where no value stands for null */
    char *categories;    /* decoded; NULL until they are needed */
} column_reader;

struct jb_reader {
    const jb_schema *schema;
    column_reader *columns; /* those of one dataset side by side */
    const column_reader *current;
    /* Of JB_PIECE_BYTES each, except that the first two hold at least one row or value. */
    char *rows, *values, *codes;
    uint8_t *valid;
};

static int by_dataset(const void *a, const void *b) {
    const column_reader *first = a, *second = b;
    const jb_dataset *one = first->stored->values.dataset, *other = second->stored->values.dataset;
    int order = strcmp(one ? one->path : "", other ? other->path : "");
    return order ? order : (first->column > second->column) - (first->column < second->column);
}

static size_t decoded_width(const jb_stored_column *stored, const jb_column *column) {
    if (column->kind != JB_STRING || jb_is_variable_string(stored))
        return column->width;
    return jb_type_of_values(stored)->width;
}

jb_reader *jb_reader_open(const jb_stored_column *const *stored, const jb_schema *schema) {
    jb_reader *reader = jb_new(1, sizeof *reader);
    reader->schema = schema;
    reader->columns = jb_new(schema->count, sizeof *reader->columns);
    size_t row_buffer_bytes = JB_PIECE_BYTES, value_buffer_bytes = JB_PIECE_BYTES;
    for (size_t i = 0; i < schema->count; i++) {
        const jb_column *column = &schema->columns[i];
        size_t width = decoded_width(stored[i], column);
        reader->columns[i] = (column_reader){.stored = stored[i], .column = column, .width = width};
        value_buffer_bytes = jb_max(value_buffer_bytes, width);
        reader->columns[i].nulls = jb_new_null_test(stored[i], column->kind, width);
        if (stored[i]->values.dataset)
            row_buffer_bytes =
                jb_max(row_buffer_bytes, jb_dataset_row_bytes(stored[i]->values.dataset));
    }
    qsort(reader->columns, schema->count, sizeof *reader->columns, by_dataset);
    reader->rows = jb_new(row_buffer_bytes, 1);
    reader->values = jb_new(value_buffer_bytes, 1);
    reader->codes = jb_new(JB_PIECE_BYTES, 1);
    reader->valid = jb_new(JB_PIECE_BYTES, 1);
    return reader;
}

void jb_reader_close(jb_reader *reader) {
    if (!reader)
        return;
    for (size_t i = 0; i < reader->schema->count; i++) {
        free(reader->columns[i].nulls);
        free(reader->columns[i].categories);
    }
    free(reader->valid);
    free(reader->codes);
    free(reader->values);
    free(reader->rows);
    free(reader->columns);
    free(reader);
}

/* Whether a column's values lie in its lane as they do when decoded. */
static bool is_one_number(const jb_column *column) {
    return column->kind != JB_STRING && !jb_is_wide(column);
}

/* Rows of the table, and the row of the batch at which they go. */
typedef struct {
    uint64_t first;
    size_t count, at;
    jb_batch *batch;
} piece;

static char *lane_at(const jb_column *column, const piece *rows) {
    return (char *)rows->batch->lanes[column->first_lane] + rows->at * column->width;
}

static uint8_t *validity_at(const jb_column *column, const piece *rows) {
    return (uint8_t *)rows->batch->lanes[jb_validity_lane(column)] + rows->at;
}

/* Makes null each row that has 0 in `valid`. */
static void mark_nulls(const jb_column *column, const uint8_t *valid, const piece *rows) {
    size_t count = rows->count;
    if (column->masked) {
        uint8_t *lane = validity_at(column, rows);
        for (size_t i = 0; i < count; i++)
            lane[i] = valid[i] ? lane[i] : 0;
    } else if (column->width == sizeof(float)) {
        float *lane = (void *)lane_at(column, rows);
        for (size_t i = 0; i < count; i++)
            lane[i] = valid[i] ? lane[i] : NAN;
    } else {
        double *lane = (void *)lane_at(column, rows);
        for (size_t i = 0; i < count; i++)
            lane[i] = valid[i] ? lane[i] : (double)NAN;
    }
}

static jb_status look_up_categories(column_reader *source, const char *codes, size_t count,
                                    char *values, uint8_t *valid) {
    const jb_field *field = &source->stored->categories;
    size_t known = jb_dataset_rows(field->dataset), width = field->type.width;
    if (!source->categories) {
        source->categories = jb_new(known, width);
        JB_TRY(jb_read_field(field, 0, known, source->categories));
        jb_close_dataset(field->dataset);
    }
    for (size_t i = 0; i < count; i++) {
        int64_t code = (int64_t)jb_item_as_word(codes, source->stored->values.type.width, true, i);
        if (code >= (int64_t)known)
            return jb_fail(JB_FAILED, "it has a code beyond its %zu categories", known);
        valid[i] = code >= 0;
        memcpy(values + i * width, source->categories + (valid[i] ? (size_t)code * width : 0),
               width);
    }
    return JB_OK;
}

static bool needs_stored_rows(const column_reader *source) {
    const jb_stored_column *stored = source->stored;
    return !jb_is_variable_string(stored) &&
           (stored->categories.dataset || !jb_field_is_plain(&stored->values));
}

/* A piece on its way into lanes, value by value. */
typedef struct {
    const jb_reader *reader;
    const column_reader *source;
    const piece *rows;
} text_piece;

static jb_status put_text(void *self, size_t row, jb_text text) {
    const text_piece *to = self;
    const char *null_text = to->source->stored->null_text;
    if (to->source->column->masked)
        validity_at(to->source->column, to->rows)[row] =
            !null_text || jb_compare_texts(text, (jb_text){null_text, strlen(null_text)}) != 0;
    return jb_put_text(to->reader->schema, to->source->column, text, to->rows->batch,
                       to->rows->at + row);
}

static jb_status put_in_lanes(const jb_reader *reader, const column_reader *source,
                              const char *values, const piece *rows) {
    const jb_column *column = source->column;
    if (!column->overflows && column->width == source->width) {
        jb_batch_put_values(reader->schema, column, values, rows->at, rows->count, rows->batch);
        return JB_OK;
    }
    for (size_t i = 0; i < rows->count; i++)
        JB_TRY(jb_put_text(reader->schema, column,
                           jb_unpadded_text(values + i * source->width, source->width), rows->batch,
                           rows->at + i));
    return JB_OK;
}

/* Where the column needs the stored rows, they are in `reader->rows`. */
static jb_status read_piece(jb_reader *reader, column_reader *source, const piece *rows) {
    const jb_stored_column *stored = source->stored;
    const jb_field *field = &stored->values;
    const jb_column *column = source->column;
    bool coded = stored->categories.dataset != NULL;
    char *values = is_one_number(column) ? lane_at(column, rows) : reader->values;
    reader->current = source;

    if (jb_is_variable_string(stored) && column->overflows)
        return jb_visit_variable_strings(
            stored, rows->first, rows->count,
            (jb_text_visitor){put_text, &(text_piece){reader, source, rows}});
    if (jb_is_variable_string(stored))
        JB_TRY(jb_read_variable_strings(stored, rows->first, rows->count, column->width, values));
    else if (needs_stored_rows(source))
        jb_decode_values(&field->type, reader->rows + field->offset,
                         jb_dataset_row_bytes(field->dataset), rows->count,
                         coded ? reader->codes : values);
    else
        JB_TRY(jb_read_rows(field->dataset, rows->first, rows->count, values));

    if (coded)
        JB_TRY(look_up_categories(source, reader->codes, rows->count, values, reader->valid));
    if (!is_one_number(column))
        JB_TRY(put_in_lanes(reader, source, values, rows));
    if (column->masked)
        memset(validity_at(column, rows), 1, rows->count);
    if (coded)
        mark_nulls(column, reader->valid, rows);
    if (source->nulls) {
        jb_find_nulls(source->nulls, values, rows->count, reader->valid);
        mark_nulls(column, reader->valid, rows);
    }
    return JB_OK;
}

/* Reads `count` columns that share a dataset. */
static jb_status read_dataset(jb_reader *reader, column_reader *sources, size_t count,
                              uint64_t first, jb_batch *batch) {
    jb_dataset *dataset = sources->stored->values.dataset;
    bool buffered = false;
    size_t piece_rows = batch->rows;
    for (size_t i = 0; i < count; i++) {
        const jb_column *column = sources[i].column;
        buffered |= needs_stored_rows(&sources[i]);
        if (buffered || !is_one_number(column) || sources[i].nulls)
            piece_rows =
                jb_min(piece_rows, jb_clamp(JB_PIECE_BYTES / sources[i].width, 1, MOST_PIECE_ROWS));
    }
    if (buffered)
        piece_rows = jb_min(piece_rows, jb_dataset_piece_rows(dataset));
    for (size_t at = 0; at < batch->rows; at += piece_rows) {
        piece rows = {first + at, jb_min(piece_rows, batch->rows - at), at, batch};
        reader->current = sources;
        if (buffered)
            JB_TRY(jb_read_rows(dataset, rows.first, rows.count, reader->rows));
        for (size_t i = 0; i < count; i++)
            JB_TRY(read_piece(reader, &sources[i], &rows));
    }
    return JB_OK;
}

static jb_status read_mask(jb_reader *reader, const jb_stored_column *stored, const piece *rows) {
    uint8_t *valid = reader->valid;
    size_t count = rows->count;
    if (stored->mask_kind == JB_ZERO_BIT_IS_NULL) {
        size_t skipped = rows->first % 8;
        const uint8_t *bits = (const uint8_t *)reader->codes;
        JB_TRY(jb_read_field(&stored->mask, rows->first / 8, jb_divide_up(skipped + count, 8),
                             reader->codes));
        for (size_t i = 0; i < count; i++)
            valid[i] = (bits[(skipped + i) / 8] >> ((skipped + i) % 8)) & 1;
        return JB_OK;
    }
    JB_TRY(jb_read_field(&stored->mask, rows->first, count, valid));
    if (stored->mask_kind == JB_NONZERO_IS_NULL)
        for (size_t i = 0; i < count; i++)
            valid[i] = !valid[i];
    return JB_OK;
}

static void mark_padding(jb_reader *reader, const column_reader *source, const piece *rows) {
    uint64_t first_padded = jb_first_padded_row(source->stored);
    if (rows->first + rows->count <= first_padded)
        return;
    for (size_t i = 0; i < rows->count; i++)
        reader->valid[i] = rows->first + i < first_padded;
    mark_nulls(source->column, reader->valid, rows);
}

/* What is left to do once the column's values are in their lanes. */
static jb_status finish_column(jb_reader *reader, const column_reader *source, uint64_t first,
                               jb_batch *batch) {
    const jb_stored_column *stored = source->stored;
    const jb_column *column = source->column;
    int64_t *const *lanes = (int64_t *const *)batch->lanes + column->first_lane;
    size_t piece_rows = stored->rounded.dataset ? MOST_PIECE_ROWS : JB_PIECE_BYTES;
    reader->current = source;
    for (size_t at = 0; at < batch->rows; at += piece_rows) {
        piece rows = {first + at, jb_min(piece_rows, batch->rows - at), at, batch};
        mark_padding(reader, source, &rows);
        if (stored->mask.dataset) {
            JB_TRY(read_mask(reader, stored, &rows));
            mark_nulls(column, reader->valid, &rows);
        }
        if (stored->rounded.dataset)
            JB_TRY(jb_check_decimals(stored, rows.first, rows.count, lanes[0] + at,
                                     jb_is_wide(column) ? lanes[1] + at : NULL,
                                     column->masked ? validity_at(column, &rows) : NULL,
                                     reader->values));
    }
    return JB_OK;
}

static jb_status read_columns(jb_reader *reader, uint64_t first, jb_batch *batch) {
    column_reader *columns = reader->columns;
    size_t count = reader->schema->count;
    for (size_t start = 0, end = 0; start < count; start = end) {
        const jb_dataset *dataset = columns[start].stored->values.dataset;
        while (end < count && columns[end].stored->values.dataset == dataset)
            end++;
        JB_TRY(read_dataset(reader, &columns[start], end - start, first, batch));
    }
    for (size_t i = 0; i < count; i++)
        JB_TRY(finish_column(reader, &columns[i], first, batch));
    return JB_OK;
}

jb_status jb_reader_read(jb_reader *reader, uint64_t first, jb_batch *batch,
                         const jb_stored_column **failed) {
    jb_status status = batch->rows ? read_columns(reader, first, batch) : JB_OK;
    if (status != JB_OK)
        *failed = reader->current->stored;
    return status;
}
