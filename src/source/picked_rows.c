#include "source/picked_rows.h"

#include "base/numbers.h"

#include <stdlib.h>

enum { MOST_DEALT_TOGETHER = 8192 };

typedef struct {
    jb_source source;
    jb_source *origin;
    jb_batch part; /* a view of the batch that is being filled */

    jb_slice range;
    uint64_t *bits, *before; /* the second counts the bits before each chunk */
    size_t chunk_rows;
    jb_batch chunk;

    uint64_t shares, block_rows;
} view;

static void close_view(jb_source *source) {
    view *self = (view *)source;
    for (size_t lane = 0; self->chunk.lanes && lane < source->schema.lanes; lane++)
        free(self->chunk.lanes[lane]);
    free(self->chunk.lanes);
    free(self->part.lanes);
    free(self->before);
    free(self->bits);
    free(self);
}

static view *new_view(jb_source *origin, const jb_source_functions *does) {
    view *self = jb_new(1, sizeof *self);
    *self = (view){*origin, origin, .part.lanes = jb_new(origin->schema.lanes, sizeof(void *))};
    self->source.does = does;
    self->source.buckets.count = 0;
    return self;
}

static jb_status read_into(view *self, uint64_t first, jb_batch *batch, size_t at, size_t count) {
    jb_batch_slice(&self->source.schema, batch, at, count, &self->part);
    return self->origin->does->read(self->origin, first, &self->part);
}

static size_t chunk_of(const view *self, uint64_t row) {
    size_t low = 0;
    for (size_t high = jb_divide_up(self->range.count, self->chunk_rows); high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(self->before[middle] <= row ? &low : &high) = middle;
    }
    return low;
}

static jb_status read_picked(jb_source *source, uint64_t first, jb_batch *batch) {
    view *self = (view *)source;
    for (size_t done = 0; done < batch->rows;) {
        size_t chunk = chunk_of(self, first + done), whole = 0;
        uint64_t start = chunk * self->chunk_rows, skipped = first + done - self->before[chunk];
        while (whole * self->chunk_rows < skipped + batch->rows - done &&
               (chunk + whole + 1) * self->chunk_rows <= self->range.count &&
               self->before[chunk + whole + 1] - self->before[chunk + whole] == self->chunk_rows)
            whole++;
        if (whole > 0) {
            size_t count = jb_min(whole * self->chunk_rows - skipped, batch->rows - done);
            JB_TRY(read_into(self, self->range.first + start + skipped, batch, done, count));
            done += count;
            continue;
        }
        self->chunk.rows = jb_min(self->chunk_rows, self->range.count - start);
        self->chunk.texts[0] = batch->texts[0];
        JB_TRY(self->origin->does->read(self->origin, self->range.first + start, &self->chunk));
        for (size_t row = 0, seen = 0; row < self->chunk.rows && done < batch->rows; row++)
            if (jb_bit(self->bits, start + row) && seen++ >= skipped)
                jb_batch_copy(&source->schema, &self->chunk, row, 1, batch, done++);
    }
    return JB_OK;
}

jb_source *jb_picked_rows(jb_source *origin, jb_slice rows, uint64_t *bits) {
    static const jb_source_functions functions = {.read = read_picked, .close = close_view};
    const jb_schema *schema = &origin->schema;
    view *self = new_view(origin, &functions);
    self->range = rows;
    self->bits = bits;
    self->chunk_rows = jb_rows_per_batch(jb_schema_row_bytes(schema));
    self->before = jb_new(jb_divide_up(rows.count, self->chunk_rows) + 1, sizeof *self->before);
    self->source.rows = 0;
    for (uint64_t word = 0; word < jb_bitmap_words(rows.count); word++)
        self->before[64 * word / self->chunk_rows + 1] = self->source.rows +=
            (uint64_t)__builtin_popcountll(bits[word]);
    self->chunk.lanes = jb_new(schema->lanes, sizeof(void *));
    for (size_t lane = 0; lane < schema->lanes; lane++)
        self->chunk.lanes[lane] = jb_new(self->chunk_rows, schema->lane_widths[lane]);
    return &self->source;
}

/* The rows after the last whole round of blocks stay where they are. */
static jb_status read_dealt(jb_source *source, uint64_t first, jb_batch *batch) {
    view *self = (view *)source;
    uint64_t rounds = source->rows / self->block_rows / self->shares;
    for (size_t done = 0; done < batch->rows; done += self->part.rows) {
        uint64_t block = (first + done) / self->block_rows,
                 within = (first + done) % self->block_rows;
        block =
            block < rounds * self->shares ? block % rounds * self->shares + block / rounds : block;
        JB_TRY(read_into(self, block * self->block_rows + within, batch, done,
                         jb_min(self->block_rows - within, batch->rows - done)));
    }
    return JB_OK;
}

jb_source *jb_dealt_rows(jb_source *origin, uint64_t shares) {
    static const jb_source_functions functions = {.read = read_dealt, .close = close_view};
    view *self = new_view(origin, &functions);
    self->shares = shares;
    self->block_rows = jb_clamp(origin->rows / shares / shares / 4, 1, MOST_DEALT_TOGETHER);
    return &self->source;
}
