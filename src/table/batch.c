#include "table/batch.h"

#include "base/numbers.h"

#include <math.h>
#include <string.h>

enum { CACHE_LINE = 64, BATCH_BYTES = 64 * 1024 };

size_t jb_rows_per_batch(size_t row_bytes) {
    return jb_clamp(BATCH_BYTES / row_bytes / 64 * 64, 64, JB_BATCH_ROWS);
}

/* An odd number of cache lines, so that lanes read side by side fall in different cache sets. */
static size_t lane_bytes(size_t rows, size_t width) {
    return (jb_divide_up(rows * width, CACHE_LINE) | 1) * CACHE_LINE;
}

const void *jb_blank_lane(const jb_column *column) {
    static uint64_t zeros[JB_BATCH_ROWS], nans[JB_BATCH_ROWS];
    if (!nans[0])
        memset(nans, 0xff, sizeof nans);
    return column->kind == JB_FLOAT ? nans : zeros;
}

jb_batch jb_batch_take(jb_arena *arena, const jb_schema *schema, size_t rows) {
    size_t bytes = 0;
    for (size_t lane = 0; lane < schema->lanes; lane++)
        bytes += lane_bytes(rows, schema->lane_widths[lane]);
    jb_batch batch = {.rows = rows, .lanes = jb_take(arena, schema->lanes, sizeof(void *))};
    char *next = jb_take(arena, bytes, 1);
    for (size_t lane = 0; next && lane < schema->lanes; lane++) {
        batch.lanes[lane] = next;
        next += lane_bytes(rows, schema->lane_widths[lane]);
    }
    return batch;
}

uint64_t **jb_take_word_lanes(jb_arena *arena, size_t count, size_t rows) {
    size_t stride = rows + 8; /* the extra cache line keeps lanes out of each other's cache sets */
    uint64_t **lanes = jb_take(arena, count, sizeof *lanes);
    uint64_t *words = jb_take(arena, count * stride, sizeof *words);
    for (size_t i = 0; words && i < count; i++)
        lanes[i] = words + i * stride;
    return lanes;
}

void jb_batch_slice(const jb_schema *schema, const jb_batch *batch, size_t first, size_t count,
                    jb_batch *view) {
    view->rows = count;
    memcpy(view->texts, batch->texts, sizeof view->texts);
    for (size_t lane = 0; lane < schema->lanes; lane++) {
        char *items = batch->lanes[lane];
        view->lanes[lane] = items ? items + first * schema->lane_widths[lane] : NULL;
    }
}

void jb_share_lanes(const jb_column *from, const jb_batch *batch, const jb_column *to,
                    jb_batch *view) {
    for (size_t part = 0; part < to->value_lanes; part++)
        view->lanes[to->first_lane + part] = batch->lanes[from->first_lane + part];
    if (to->masked)
        view->lanes[jb_validity_lane(to)] =
            from->masked ? batch->lanes[jb_validity_lane(from)] : NULL;
}

static void copy_strided(char *to, size_t to_stride, const char *from, size_t from_stride,
                         size_t bytes, size_t count) {
    if (to_stride == bytes && from_stride == bytes) {
        memcpy(to, from, bytes * count);
    } else if (bytes == 8) { /* a constant size, so that the copy is one instruction */
        for (size_t i = 0; i < count; i++)
            memcpy(to + i * to_stride, from + i * from_stride, 8);
    } else {
        for (size_t byte = 0; byte < bytes; byte++)
            for (size_t i = 0; i < count; i++)
                to[i * to_stride + byte] = from[i * from_stride + byte];
    }
}

void jb_batch_put_values(const jb_schema *schema, const jb_column *column, const void *values,
                         size_t first, size_t count, jb_batch *batch) {
    for (size_t part = 0; part < column->value_lanes; part++) {
        size_t lane = column->first_lane + part, width = schema->lane_widths[lane];
        size_t bytes = jb_min(8, column->width - 8 * part);
        char *items = (char *)batch->lanes[lane] + first * width;
        if (bytes < width)
            memset(items, 0, count * width);
        copy_strided(items, width, (const char *)values + 8 * part, column->width, bytes, count);
    }
}

void jb_batch_get_values(const jb_schema *schema, const jb_column *column, const jb_batch *batch,
                         size_t first, size_t count, void *values) {
    static const char zeros[8];
    static const float nan32 = NAN;
    static const double nan64 = NAN;
    const void *nan = column->width == 4 ? (const void *)&nan32 : &nan64;
    for (size_t part = 0; part < column->value_lanes; part++) {
        size_t lane = column->first_lane + part, width = schema->lane_widths[lane];
        size_t bytes = jb_min(8, column->width - 8 * part);
        const char *items = batch->lanes[lane];
        char *to = (char *)values + 8 * part;
        if (items)
            copy_strided(to, column->width, items + first * width, width, bytes, count);
        else
            copy_strided(to, column->width, column->kind == JB_FLOAT ? nan : zeros, 0, bytes,
                         count);
    }
}

void jb_batch_copy(const jb_schema *schema, const jb_batch *from, size_t first, size_t count,
                   jb_batch *to, size_t at) {
    for (const jb_column *column = schema->columns; column < schema->columns + schema->count;
         column++) {
        size_t validity = jb_validity_lane(column);
        for (size_t lane = column->first_lane; lane < validity; lane++) {
            size_t width = schema->lane_widths[lane];
            char *items = (char *)to->lanes[lane] + at * width;
            if (from->lanes[lane])
                memcpy(items, (const char *)from->lanes[lane] + first * width, count * width);
            else /* all bits set make a NaN */
                memset(items, column->kind == JB_FLOAT ? 0xff : 0, count * width);
        }
        if (column->masked)
            jb_batch_get_validity(column, from, first, count, (uint8_t *)to->lanes[validity] + at);
    }
}

void jb_batch_get_validity(const jb_column *column, const jb_batch *batch, size_t first,
                           size_t count, uint8_t *valid) {
    const void *values = batch->lanes[column->first_lane];
    const uint8_t *mask = column->masked ? batch->lanes[jb_validity_lane(column)] : NULL;
    if (mask) {
        memcpy(valid, mask + first, count);
    } else if (column->kind != JB_FLOAT || !values) {
        memset(valid, column->kind != JB_FLOAT, count);
    } else if (column->width == 4) {
        for (size_t i = 0; i < count; i++)
            valid[i] = (uint8_t)!isnan(((const float *)values)[first + i]);
    } else {
        for (size_t i = 0; i < count; i++)
            valid[i] = (uint8_t)!isnan(((const double *)values)[first + i]);
    }
}
