#include "exec/scan.h"

#include "base/numbers.h"

#include <string.h>

static const struct {
    bool leaves_unmixed, reads_keys_ahead, gives_up_rows;
} ways[] = {
    [JB_FOR_PACKING] = {false, false, false},    [JB_FOR_PROBING] = {true, false, false},
    [JB_FOR_ROUTING] = {false, true, true},      [JB_FOR_CHUNKS] = {true, true, true},
    [JB_FOR_PROBING_ONCE] = {true, false, true},
};

static bool can_be_unmatchable(const jb_packing *packing, jb_side side) {
    bool can = false;
    for (size_t i = 0; i < packing->join->term_count; i++) {
        const jb_column *column = packing->join->terms[i].columns[side];
        can |= column->masked || column->kind == JB_FLOAT;
    }
    for (size_t i = 0; i < packing->key_count; i++)
        can |= jb_has_unmatchable_values(&packing->keys[i], side);
    return can;
}

jb_status jb_scan_open(jb_relation *input, jb_side side, jb_emitter *emitter,
                       jb_filtering *filtering, jb_arena *arena, jb_scan *scan) {
    const jb_packing *packing = emitter->packing;
    const jb_schema *schema = packing->formats[side].schema;
    *scan = (jb_scan){.input = input,
                      .side = side,
                      .emitter = emitter,
                      .filtering = filtering,
                      .end_row = input->rows};
    scan->takes_all_rows = jb_passes_all(filtering->filter) && !can_be_unmatchable(packing, side);
    jb_fetcher_take(arena, emitter->kernels, packing, side, emitter->fetchers[side].coding,
                    &scan->fetcher);
    scan->carried = jb_want_nothing(arena, &scan->fetcher);
    scan->view.lanes = jb_take(arena, schema->lanes, sizeof(void *));
    scan->key_words = jb_take(arena, packing->key_words, sizeof(void *));
    scan->codes = jb_take(arena, packing->batch_rows, sizeof(uint64_t));
    JB_TRY(arena->status);
    for (size_t i = 0; i < schema->count; i++)
        if (packing->join->carried[side][i])
            jb_want_column(&scan->fetcher, &schema->columns[i], &scan->carried);
    return JB_OK;
}

static void clear_unmatchable(const jb_scan *scan, jb_row_bits *live) {
    const jb_packing *packing = scan->emitter->packing;
    const jb_kernels *kernels = scan->emitter->kernels;
    for (size_t i = 0; i < packing->join->term_count; i++)
        jb_clear_nulls(kernels, packing->join->terms[i].columns[scan->side], &scan->view, live);
    for (size_t i = 0; i < packing->key_count; i++) {
        if (!jb_has_unmatchable_values(&packing->keys[i], scan->side))
            continue;
        uint8_t can_match[JB_BATCH_ROWS];
        memset(can_match, 1, scan->view.rows);
        jb_clear_unmatchable(&packing->keys[i], scan->side, &scan->view, can_match);
        jb_clear_zeros(kernels, can_match, scan->view.rows, live);
    }
}

static jb_status settle_unmatchable(jb_scan *scan, const jb_row_bits *passing,
                                    const jb_row_bits *live) {
    const jb_kernels *kernels = scan->emitter->kernels;
    scan->unmatchable_rows += jb_count_bits(kernels, passing) - jb_count_bits(kernels, live);
    if (scan->emitter->keeps[scan->side] != JB_KEEP_UNMATCHED)
        return JB_OK;
    jb_row_bits others;
    for (size_t word = 0; word < JB_COUNT_OF(others.words); word++)
        others.words[word] = live->words[word] | ~passing->words[word];
    jb_rows all = jb_rows_in_lanes(&scan->view);
    return jb_emit_settled(scan->emitter, scan->side, &all, others.words);
}

static void add_codes(jb_scan *scan, jb_scan_reader reader, jb_rows *rows) {
    const jb_packing *packing = scan->emitter->packing;
    if (packing->key_words == 0 || rows->count == 0)
        return;
    size_t word = 0;
    for (size_t i = 0; i < packing->key_count; i++)
        for (size_t part = 0; part < jb_key_word_count(&packing->keys[i]); part++, word++)
            scan->key_words[word] =
                jb_key_words(scan->fetcher.format->schema, &packing->keys[i], scan->side,
                             rows->batch, part, scan->fetcher.words[word]);
    rows->key_words = scan->key_words;
    rows->is_unmixed = ways[reader].leaves_unmixed && packing->key_words == 1;
    if (rows->is_unmixed)
        return;
    jb_encode_keys(scan->emitter->kernels, *scan->fetcher.coding, scan->key_words,
                   packing->key_words, rows->count, ways[reader].reads_keys_ahead, scan->codes);
    scan->key_words[0] = scan->codes;
}

static void point_ahead(const jb_scan *scan, jb_rows *rows) {
    const jb_wanted *carried = &scan->carried;
    for (size_t i = 0; i < jb_min(carried->lane_count, JB_COUNT_OF(rows->upcoming)); i++) {
        const char *items = scan->view.lanes[carried->lanes[i]];
        size_t width = scan->fetcher.format->schema->lane_widths[carried->lanes[i]];
        rows->upcoming[i] = items ? items + scan->view.rows * width : NULL;
    }
}

static void apply_bloom_filter(jb_scan *scan, bool counts, jb_row_bits *live) {
    const jb_kernels *kernels = scan->emitter->kernels;
    jb_rows all = jb_rows_in_lanes(&scan->view);
    add_codes(scan, JB_FOR_CHUNKS, &all);
    point_ahead(scan, &all);
    jb_lookup codes = jb_codes_of(&all);
    jb_row_bits possible = {{0}};
    kernels->mark_in_bloom(&scan->bloom_filter, &codes, possible.words);
    size_t before = jb_count_bits(kernels, live);
    for (size_t word = 0; word < JB_COUNT_OF(live->words); word++)
        live->words[word] &= possible.words[word];
    scan->ruled_out_rows += counts ? before - jb_count_bits(kernels, live) : 0;
}

/* Makes `rows` of the view, which starts at row `first` of the slice. */
static jb_status prepare(jb_scan *scan, jb_scan_reader reader, uint64_t first, bool settle,
                         jb_rows *rows) {
    *rows = jb_rows_in_lanes(&scan->view);
    if (!scan->takes_all_rows || scan->bloom_filter.words) {
        jb_row_bits passing = jb_passing_rows(scan->filtering, first, &scan->view), live = passing;
        clear_unmatchable(scan, &live);
        if (scan->bloom_filter.words)
            apply_bloom_filter(scan, settle, &live);
        if (settle)
            JB_TRY(settle_unmatchable(scan, &passing, &live));
        uint32_t picks[JB_PICKS_SIZE];
        size_t count = scan->emitter->kernels->list_bits(live.words, rows->count, true, picks);
        if (count < rows->count)
            rows->batch = jb_fetch(&scan->fetcher, &scan->carried, rows, picks, count);
        rows->count = count;
    }
    add_codes(scan, reader, rows);
    return JB_OK;
}

static jb_status next(void *self, jb_rows *rows) {
    jb_scan *scan = self;
    jb_relation *input = scan->input;
    if (ways[scan->reader].gives_up_rows)
        input->finished_rows = scan->next_row;
    *rows = (jb_rows){0};
    while (rows->count == 0 && scan->next_row < scan->end_row) {
        uint64_t first = scan->next_row;
        JB_TRY(jb_relation_view(input, first,
                                jb_min(scan->emitter->packing->batch_rows, scan->end_row - first),
                                true, &scan->view));
        scan->next_row += scan->view.rows;
        JB_TRY(prepare(scan, scan->reader, first, first >= scan->settled_rows, rows));
        point_ahead(scan, rows);
        scan->settled_rows = jb_max(scan->settled_rows, scan->next_row);
    }
    return JB_OK;
}

static void rewind_scan(void *self) {
    jb_scan *scan = self;
    scan->next_row = scan->first_row;
}

jb_stream jb_scan_stream(jb_scan *scan, jb_scan_reader reader) {
    scan->reader = reader;
    return (jb_stream){next, rewind_scan, scan,
                       jb_min(scan->filtering->passing_rows, scan->end_row - scan->first_row)};
}

/* Comparisons read their columns' lanes without a test for NULL. */
static void spell_out_compared_lanes(jb_scan *scan) {
    const jb_join *join = scan->emitter->packing->join;
    for (size_t i = 0; i < join->term_count; i++) {
        const jb_column *column = join->terms[i].columns[scan->side];
        for (size_t lane = column->first_lane; lane < jb_validity_lane(column); lane++)
            if (!scan->view.lanes[lane])
                scan->view.lanes[lane] = (void *)jb_blank_lane(column);
    }
}

jb_status jb_scan_batch(jb_scan *scan, const jb_batch *batch, jb_rows *rows) {
    jb_batch_slice(scan->fetcher.format->schema, batch, 0, batch->rows, &scan->view);
    scan->view.texts[0] = jb_chain_texts(batch->texts, &scan->chain);
    spell_out_compared_lanes(scan);
    return prepare(scan, JB_FOR_PROBING, 0, true, rows);
}

jb_status jb_scan_peek(jb_scan *scan, uint64_t first, size_t count, jb_rows *rows, size_t *seen) {
    JB_TRY(jb_relation_view(scan->input, first, count, false, &scan->view));
    *seen = scan->view.rows;
    return prepare(scan, JB_FOR_PACKING, first, false, rows);
}

void jb_scan_prefetch_keys(const jb_scan *scan, uint64_t row) {
    const jb_packing *packing = scan->emitter->packing;
    for (size_t i = 0; i < packing->key_count; i++)
        jb_relation_prefetch(scan->input, packing->keys[i].columns[scan->side]->first_lane, row);
}

jb_status jb_scan_ahead(jb_scan *scan, jb_scan_reader reader, uint64_t *first, jb_rows *rows) {
    uint64_t start = *first;
    JB_TRY(jb_relation_view(scan->input, start, scan->emitter->packing->batch_rows, true,
                            &scan->view));
    *first += scan->view.rows;
    JB_TRY(prepare(scan, reader, start, false, rows));
    point_ahead(scan, rows);
    return JB_OK;
}

jb_status jb_scan_seek_long_texts(jb_scan *scan, uint64_t *first, jb_rows *rows) {
    const jb_schema *schema = scan->input->schema;
    *rows = (jb_rows){0};
    while (*first < scan->input->rows) {
        uint64_t start = *first;
        JB_TRY(jb_relation_view(scan->input, start, scan->emitter->packing->batch_rows, true,
                                &scan->view));
        *first += scan->view.rows;
        for (size_t i = 0; i < schema->count; i++)
            if (jb_may_hold_long_text(&schema->columns[i], &scan->view))
                return prepare(scan, JB_FOR_PACKING, start, false, rows);
    }
    return JB_OK;
}
