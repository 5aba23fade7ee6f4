#include "exec/sort/runs.h"

#include "base/numbers.h"

#include <string.h>

jb_status jb_runs_open(jb_session *session, const jb_word_format *format, size_t capacity,
                       size_t batch_rows, jb_runs *runs) {
    *runs = (jb_runs){.session = session,
                      .arena = {.budget = &session->budget},
                      .staged_capacity = batch_rows,
                      .file = {.folder = session->tuning.spill_folder}};
    runs->buffer = jb_row_buffer_take(&runs->arena, format, capacity);
    runs->staged = jb_take(&runs->arena, batch_rows, format->words * sizeof(uint64_t));
    return runs->arena.status;
}

void jb_runs_close(jb_runs *runs) {
    jb_spill_close(&runs->file);
    jb_arena_release(&runs->arena);
}

static size_t row_bytes(const jb_runs *runs) {
    return runs->buffer.format->words * sizeof(uint64_t);
}

static jb_status give_buffer(jb_runs *runs, uint64_t count, jb_row_sink sink) {
    jb_sort_buffer(&runs->buffer);
    for (size_t first = 0, some = 0; first < count; first += some) {
        some = jb_min(runs->staged_capacity, count - first);
        for (size_t i = 0; i < some; i++)
            memcpy((char *)runs->staged + i * row_bytes(runs),
                   jb_sorted_row(&runs->buffer, first + i), row_bytes(runs));
        JB_TRY(sink.consume(sink.self, runs->staged, some));
    }
    runs->buffer.count = 0;
    return JB_OK;
}

static jb_status write_rows(void *self, const uint64_t *rows, size_t count) {
    jb_runs *runs = self;
    jb_meter *meter = &runs->session->meter;
    jb_phase resumed = jb_meter_enter(meter, JB_PHASE_SPILL);
    jb_status status = jb_spill_append(&runs->file, rows, count * row_bytes(runs), &(uint64_t){0});
    meter->spilled += count * row_bytes(runs);
    jb_meter_enter(meter, resumed);
    return status;
}

static jb_status spill_buffer(jb_runs *runs) {
    return give_buffer(runs, runs->buffer.count, (jb_row_sink){write_rows, runs});
}

static jb_status add_rows(void *self, const uint64_t *rows, size_t count) {
    jb_runs *runs = self;
    runs->rows += count;
    for (size_t done = 0;
         (done += jb_buffer_rows(&runs->buffer, rows + done * runs->buffer.format->words,
                                 count - done)) < count;)
        JB_TRY(spill_buffer(runs));
    return JB_OK;
}

jb_row_sink jb_runs_sink(jb_runs *runs) {
    return (jb_row_sink){add_rows, runs};
}

/* Rows of the file from `next` to `end`, after those of the window from `row` to `rows_end`. */
typedef struct {
    uint64_t next, end;
    uint64_t *window, *row, *rows_end;
} run_reader;

typedef struct {
    jb_runs *runs;
    run_reader *heap;
    size_t count, window_rows;
} merger;

static jb_status refill(const merger *m, run_reader *reader) {
    jb_meter *meter = &m->runs->session->meter;
    size_t rows = jb_min(m->window_rows, reader->end - reader->next), bytes = row_bytes(m->runs);
    jb_phase resumed = jb_meter_enter(meter, JB_PHASE_SPILL);
    jb_status status =
        jb_spill_read(&m->runs->file, reader->next * bytes, rows * bytes, reader->window);
    jb_meter_enter(meter, resumed);
    reader->next += rows;
    reader->row = reader->window;
    reader->rows_end = reader->window + rows * m->runs->buffer.format->words;
    return status;
}

static void sink_to_place(const merger *m, size_t at) {
    const jb_word_format *format = m->runs->buffer.format;
    for (size_t child = 2 * at + 1; child < m->count; at = child, child = 2 * at + 1) {
        child += child + 1 < m->count &&
                 jb_compare_word_rows(format, m->heap[child + 1].row, m->heap[child].row) < 0;
        if (jb_compare_word_rows(format, m->heap[at].row, m->heap[child].row) <= 0)
            return;
        run_reader higher = m->heap[at];
        m->heap[at] = m->heap[child];
        m->heap[child] = higher;
    }
}

/* The windows share the buffer, unless the runs are more than its rows. */
static jb_status start_merging(merger *m) {
    jb_runs *runs = m->runs;
    size_t length = runs->buffer.capacity;
    m->count = jb_divide_up(runs->rows, length);
    m->window_rows = jb_max(length / m->count, 1);
    m->heap = jb_take(&runs->arena, m->count, sizeof *m->heap);
    uint64_t *room =
        m->count <= length ? runs->buffer.rows : jb_take(&runs->arena, m->count, row_bytes(runs));
    JB_TRY(runs->arena.status);
    for (size_t i = m->count; i-- > 0;) {
        m->heap[i] = (run_reader){i * length, jb_min((i + 1) * length, runs->rows),
                                  .window = room + i * m->window_rows * runs->buffer.format->words};
        JB_TRY(refill(m, &m->heap[i]));
        sink_to_place(m, i);
    }
    return JB_OK;
}

static jb_status take_least(merger *m, void *out) {
    run_reader *least = m->heap;
    memcpy(out, least->row, row_bytes(m->runs));
    least->row += m->runs->buffer.format->words;
    if (least->row == least->rows_end && least->next == least->end)
        *least = m->heap[--m->count];
    else if (least->row == least->rows_end)
        JB_TRY(refill(m, least));
    sink_to_place(m, 0);
    return JB_OK;
}

jb_status jb_runs_merge(jb_runs *runs, uint64_t count, jb_row_sink sink) {
    count = jb_min(count, runs->rows);
    if (!runs->file.open)
        return give_buffer(runs, count, sink);
    merger m = {.runs = runs};
    JB_TRY(spill_buffer(runs));
    JB_TRY(start_merging(&m));
    for (size_t some = 0; count > 0; count -= some) {
        some = jb_min(runs->staged_capacity, count);
        for (size_t i = 0; i < some; i++)
            JB_TRY(take_least(&m, (char *)runs->staged + i * row_bytes(runs)));
        JB_TRY(sink.consume(sink.self, runs->staged, some));
    }
    return JB_OK;
}
