#include "exec/input.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { WINDOW_BYTES = 512 * 1024 };

jb_input jb_input_slice(const jb_comm *comm, const jb_schema *schema, jb_table_file *file,
                        uint64_t total_rows, jb_budget *budget) {
    uint64_t rank = (uint64_t)comm->rank, ranks = (uint64_t)comm->size;
    uint64_t first = jb_share_start(total_rows, rank, ranks);
    return (jb_input){.schema = schema,
                      .file = file,
                      .total_rows = total_rows,
                      .first_row = first,
                      .rows = jb_share_start(total_rows, rank + 1, ranks) - first,
                      .arena = {.budget = budget}};
}

static size_t window_rows(const jb_schema *schema) {
    return jb_round_up(jb_divide_up(WINDOW_BYTES, jb_schema_row_bytes(schema)), 64);
}

uint64_t jb_input_bytes(const jb_schema *schema, uint64_t total_rows, uint64_t ranks,
                        bool streamed) {
    uint64_t rows = jb_divide_up(total_rows, ranks), padding = 4096 + 136 * schema->lanes;
    return (streamed ? jb_min(rows, window_rows(schema)) : rows) * jb_schema_row_bytes(schema) +
           padding;
}

jb_status jb_input_reserve(jb_input *input) {
    input->held = jb_batch_take(&input->arena, input->schema, input->rows);
    return input->arena.status;
}

jb_status jb_input_load(jb_input *input, jb_holding holding) {
    input->streamed = holding == JB_STREAMED;
    if (holding == JB_REUSED)
        input->given_bytes = jb_new(input->schema->lanes, sizeof *input->given_bytes);
    if (!input->streamed) {
        JB_TRY(jb_input_reserve(input));
        return jb_table_read(input->file, input->first_row, &input->held);
    }
    input->window_rows = jb_min(input->rows, window_rows(input->schema));
    input->held = jb_batch_take(&input->arena, input->schema, input->window_rows);
    input->held.rows = 0;
    return input->arena.status;
}

void jb_input_free(jb_input *input) {
    jb_arena_release(&input->arena);
    free(input->given_bytes);
    input->given_bytes = NULL;
}

void *jb_input_give_up(jb_input *input, size_t bytes) {
    for (size_t lane = 0; input->given_bytes && lane < input->schema->lanes; lane++) {
        uint64_t start = input->given_bytes[lane];
        if (start + bytes <= input->finished_rows * input->schema->lane_widths[lane]) {
            input->given_bytes[lane] += bytes;
            input->is_overwritten = true;
            return (char *)input->held.lanes[lane] + start;
        }
    }
    return NULL;
}

jb_status jb_input_restore(jb_input *input) {
    input->finished_rows = 0;
    if (!input->is_overwritten)
        return JB_OK;
    JB_TRY(jb_table_read(input->file, input->first_row, &input->held));
    memset(input->given_bytes, 0, input->schema->lanes * sizeof *input->given_bytes);
    input->is_overwritten = false;
    return JB_OK;
}

jb_status jb_input_view(jb_input *input, jb_meter *meter, uint64_t first, size_t count,
                        bool read_ahead, jb_batch *view) {
    /* Each pass reads the file from its start, so that no run finds the last one's rows. */
    bool is_held =
        read_ahead && first > input->held_first && first < input->held_first + input->held.rows;
    if (input->streamed && !is_held) {
        size_t wanted = read_ahead ? input->window_rows : jb_min(count, input->window_rows);
        input->held_first = first;
        input->held.rows = jb_min(wanted, input->rows - first);
        jb_phase resumed = jb_meter_enter(meter, JB_PHASE_READ);
        jb_status status = jb_table_read(input->file, input->first_row + first, &input->held);
        jb_meter_enter(meter, resumed);
        JB_TRY(status);
    }
    size_t offset = first - input->held_first;
    jb_batch_slice(input->schema, &input->held, offset, jb_min(count, input->held.rows - offset),
                   view);
    return JB_OK;
}
