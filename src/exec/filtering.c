#include "exec/filtering.h"

#include "base/numbers.h"

#include <string.h>

static jb_row_bits select_rows(jb_filtering *filtering, const jb_batch *batch) {
    jb_selection_vector picks = {.count = batch->rows, .is_all = true};
    filtering->status = jb_select(filtering->selector, batch, &picks);
    jb_row_bits passing = jb_first_bits(picks.is_all ? batch->rows : 0);
    for (size_t i = 0; filtering->status == JB_OK && !picks.is_all && i < picks.count; i++)
        passing.words[picks.rows[i] / 64] |= (uint64_t)1 << picks.rows[i] % 64;
    return passing;
}

static jb_row_bits evaluate(jb_filtering *filtering, const jb_batch *batch) {
    if (filtering->selector)
        return select_rows(filtering, batch);
    jb_row_bits passing = jb_first_bits(batch->rows);
    for (size_t i = 0; i < filtering->filter->count; i++)
        jb_clear_nulls(filtering->predicate.kernels, filtering->filter->terms[i].columns[0], batch,
                       &passing);
    jb_predicate_load(&filtering->predicate, 0, filtering->schema, batch, false);
    jb_predicate_test_row(&filtering->predicate, 1, 0, batch->rows, &passing);
    return passing;
}

jb_status jb_filter_relation(jb_relation *input, const jb_filter *filter, size_t batch_rows,
                             jb_arena *arena, jb_region *region, jb_filtering *filtering) {
    jb_session *session = input->session;
    *filtering =
        (jb_filtering){.filter = filter, .schema = input->schema, .passing_rows = input->rows};
    if (jb_passes_all(filter))
        return JB_OK;

    if (filter->predicate)
        JB_TRY(jb_selector_open(
            &(jb_evaluation){region, arena, session->tuning.kernels, input->schema, batch_rows, 0},
            filter->predicate, &filtering->selector));
    jb_predicate_take(arena, session->tuning.kernels, filter->terms, filter->count, batch_rows,
                      &filtering->predicate);
    jb_batch view = {.lanes = jb_take(arena, input->schema->lanes, sizeof(void *))};
    if (input->rows / 8 <= jb_budget_free(&session->budget) / 32)
        filtering->passing = jb_take(arena, jb_bitmap_words(input->rows), sizeof(uint64_t));
    JB_TRY(arena->status);
    jb_predicate_load(&filtering->predicate, 1, &filter->literal_schema, &filter->literals, false);

    filtering->passing_rows = 0;
    for (uint64_t first = 0; first < input->rows; first += view.rows) {
        JB_TRY(jb_relation_view(input, first, batch_rows, true, &view));
        jb_row_bits passing = evaluate(filtering, &view);
        JB_TRY(filtering->status);
        filtering->passing_rows += jb_count_bits(input->session->tuning.kernels, &passing);
        if (filtering->passing)
            memcpy(filtering->passing + first / 64, passing.words, 8 * jb_bitmap_words(view.rows));
    }
    return JB_OK;
}

jb_row_bits jb_passing_rows(jb_filtering *filtering, uint64_t first, const jb_batch *batch) {
    if (!filtering->passing)
        return jb_passes_all(filtering->filter) ? jb_first_bits(batch->rows)
                                                : evaluate(filtering, batch);
    jb_row_bits passing = jb_first_bits(batch->rows);
    const uint64_t *words = filtering->passing + first / 64;
    unsigned shift = first % 64;
    for (size_t i = 0; 64 * i < batch->rows; i++) {
        bool spans_two = shift > 0 && 64 * (i + 1) - shift < batch->rows;
        passing.words[i] &= words[i] >> shift | (spans_two ? words[i + 1] << (64 - shift) : 0);
    }
    return passing;
}
