#include "join/emit.h"

#include "base/numbers.h"
#include "table/decimal.h"

static const struct {
    bool pairs;
    jb_keep left, right;
} join_types[JB_JOIN_TYPES] = {
    [JB_INNER] = {true, JB_KEEP_NONE, JB_KEEP_NONE},
    [JB_LEFT_OUTER] = {true, JB_KEEP_UNMATCHED, JB_KEEP_NONE},
    [JB_RIGHT_OUTER] = {true, JB_KEEP_NONE, JB_KEEP_UNMATCHED},
    [JB_FULL_OUTER] = {true, JB_KEEP_UNMATCHED, JB_KEEP_UNMATCHED},
    [JB_SEMI] = {false, JB_KEEP_MATCHED, JB_KEEP_NONE},
    [JB_ANTI] = {false, JB_KEEP_UNMATCHED, JB_KEEP_NONE},
};

static bool is_residual(const jb_packing *packing, jb_side side, const jb_column *column) {
    for (size_t i = 0; i < packing->residual_count; i++)
        if (packing->residuals[i].columns[side] == column)
            return true;
    return false;
}

static void choose_wanted(jb_emitter *emitter, jb_side side) {
    const jb_join *join = emitter->packing->join;
    const jb_schema *schema = join->schemas[side];
    const jb_fetcher *fetcher = &emitter->fetchers[side];
    jb_want_other_key_words(fetcher, &emitter->compared[side]);
    for (size_t i = 0; i < schema->count; i++)
        if (is_residual(emitter->packing, side, &schema->columns[i]))
            jb_want_column(fetcher, &schema->columns[i], &emitter->compared[side]);
    for (size_t i = 0; i < join->result.count; i++) {
        const jb_column *const *from = join->origins[i].from;
        if (from[side])
            jb_want_column(fetcher, from[side], &emitter->alone[side]);
        if (from[side] && (side == JB_LEFT || !from[JB_LEFT]))
            jb_want_column(fetcher, from[side], &emitter->paired[side]);
    }
}

jb_status jb_emitter_take(jb_arena *arena, const jb_kernels *kernels, const jb_packing *packing,
                          const jb_coding *coding, jb_sink sink, jb_emitter *emitter) {
    const jb_join *join = packing->join;
    *emitter = (jb_emitter){.kernels = kernels,
                            .packing = packing,
                            .emits_pairs = join_types[join->how].pairs,
                            .keeps = {join_types[join->how].left, join_types[join->how].right},
                            .sink = sink};
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        jb_fetcher *fetcher = &emitter->fetchers[side];
        jb_fetcher_take(arena, kernels, packing, side, coding, fetcher);
        emitter->compared[side] = jb_want_nothing(arena, fetcher);
        emitter->paired[side] = jb_want_nothing(arena, fetcher);
        emitter->alone[side] = jb_want_nothing(arena, fetcher);
        JB_TRY(arena->status);
        choose_wanted(emitter, side);
    }
    jb_predicate_take(arena, kernels, packing->residuals, packing->residual_count,
                      packing->batch_rows, &emitter->residuals);
    emitter->result.lanes = jb_take(arena, join->result.lanes, sizeof(void *));
    emitter->all_null = jb_take_zeroed(arena, packing->batch_rows, 1);
    emitter->widened = jb_take_word_lanes(arena, join->term_count, packing->batch_rows);
    JB_TRY(arena->status);
    return jb_pair_condition_open(arena, emitter->fetchers, &emitter->condition);
}

void jb_emitter_close(jb_emitter *emitter) {
    jb_pair_condition_close(&emitter->condition);
}

bool jb_pairs_need_testing(const jb_emitter *emitter) {
    return emitter->packing->key_words > 1 || jb_has_residuals(emitter->packing);
}

static jb_row_bits test_terms(jb_emitter *emitter, const jb_pairs *pairs) {
    const jb_packing *packing = emitter->packing;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        const jb_batch *batch = jb_fetch(&emitter->fetchers[side], &emitter->compared[side],
                                         pairs->rows[side], pairs->picks[side], pairs->count);
        jb_predicate_load(&emitter->residuals, side, packing->formats[side].schema, batch, false);
    }
    jb_row_bits passing = jb_first_bits(pairs->count), less = {{0}};
    for (size_t word = 1; word < packing->key_words; word++)
        emitter->kernels->compare((const int64_t *)emitter->fetchers[JB_LEFT].key_view[word],
                                  (const int64_t *)emitter->fetchers[JB_RIGHT].key_view[word],
                                  false, pairs->count, less.words, passing.words);
    jb_predicate_test_pairs(&emitter->residuals, pairs->count, &passing);
    return passing;
}

jb_status jb_test_pairs(jb_emitter *emitter, const jb_pairs *pairs, jb_selection_vector *passing) {
    jb_row_bits bits = test_terms(emitter, pairs);
    passing->count = emitter->kernels->list_bits(bits.words, pairs->count, true, passing->rows);
    passing->is_all = passing->count == pairs->count;
    if (!emitter->condition.selector || passing->count == 0)
        return JB_OK;
    return jb_test_condition(&emitter->condition, emitter->fetchers, pairs, passing);
}

void jb_note_failed_pairs(jb_emitter *emitter, uint64_t count) {
    emitter->failed_pairs += count;
    if (emitter->failed_pairs < JB_MANY_FAILED_PAIRS || emitter->is_quiet)
        return;
    emitter->is_quiet = true;
    jb_notice(
        "warning: this join tests very many pairs that fail, so its time grows with the square of "
        "the rows. An index serves two comparisons of columns, given the memory; all else in the "
        "condition is tested pair by pair");
}

static void *widen_lane(const jb_kernels *kernels, const void *items, size_t width,
                        size_t new_width, size_t count, void *out) {
    uint64_t words[JB_BATCH_ROWS];
    kernels->deposit(items, width, 0, count, words);
    kernels->extract(words, 0, new_width, count, out);
    return out;
}

/* For a decimal key that appears once, as a double or with more digits after the point. */
static void *widen_decimals(const jb_column *from, const jb_batch *batch, const jb_column *to,
                            size_t count, uint64_t *out) {
    const int64_t *values = batch->lanes[from->first_lane];
    if (to->kind == JB_FLOAT) {
        jb_decimals_as_doubles(values, from->masked ? batch->lanes[jb_validity_lane(from)] : NULL,
                               count, from->meaning.scale, (double *)out);
        return out;
    }
    uint64_t factor = (uint64_t)jb_power_of_ten(to->meaning.scale - from->meaning.scale);
    for (size_t i = 0; i < count; i++)
        out[i] = (uint64_t)values[i] * factor;
    return out;
}

/* Points the result at the lanes of the sides that are there. A missing side is NULL. */
static jb_status emit(jb_emitter *emitter, const jb_batch *const sides[JB_SIDES], size_t count,
                      const uint64_t *selected) {
    const jb_join *join = emitter->packing->join;
    void **lanes = emitter->result.lanes;
    uint64_t *const *widened = emitter->widened;
    for (size_t i = 0; i < join->result.count; i++) {
        const jb_column *column = &join->result.columns[i];
        jb_side side = join->origins[i].from[JB_LEFT] && sides[JB_LEFT] ? JB_LEFT : JB_RIGHT;
        const jb_column *from = sides[side] ? join->origins[i].from[side] : NULL;
        for (size_t part = 0; part < column->value_lanes; part++) {
            size_t lane = column->first_lane + part;
            lanes[lane] = NULL;
            if (!from || part >= from->value_lanes)
                continue;
            lanes[lane] = sides[side]->lanes[from->first_lane + part];
            size_t width = join->schemas[side]->lane_widths[from->first_lane + part];
            if (width != join->result.lane_widths[lane])
                lanes[lane] = widen_lane(emitter->kernels, lanes[lane], width,
                                         join->result.lane_widths[lane], count, *widened++);
            else if (from->meaning.scale != column->meaning.scale)
                lanes[lane] = widen_decimals(from, sides[side], column, count, *widened++);
        }
        if (column->masked)
            lanes[jb_validity_lane(column)] = !from ? emitter->all_null
                                              : from->masked
                                                  ? sides[side]->lanes[jb_validity_lane(from)]
                                                  : NULL;
    }
    emitter->result.rows = count;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        emitter->result.texts[side] = sides[side] ? sides[side]->texts[0] : NULL;
    const jb_sink *sink = &emitter->sink;
    return selected ? sink->consume_selected(sink->self, &emitter->result, selected)
                    : sink->consume(sink->self, &emitter->result);
}

jb_status jb_emit_pairs(jb_emitter *emitter, const jb_pairs *pairs) {
    if (!emitter->emits_pairs || pairs->count == 0)
        return JB_OK;
    const jb_batch *sides[JB_SIDES];
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        sides[side] = jb_fetch(&emitter->fetchers[side], &emitter->paired[side], pairs->rows[side],
                               pairs->picks[side], pairs->count);
    return emit(emitter, sides, pairs->count, pairs->selected);
}

jb_status jb_emit_settled(jb_emitter *emitter, jb_side side, const jb_rows *rows,
                          const uint64_t *matched) {
    if (emitter->keeps[side] == JB_KEEP_NONE)
        return JB_OK;
    uint32_t picks[JB_PICKS_SIZE];
    size_t count = emitter->kernels->list_bits(matched, rows->count,
                                               emitter->keeps[side] == JB_KEEP_MATCHED, picks);
    if (count == 0)
        return JB_OK;
    const jb_batch *sides[JB_SIDES] = {NULL, NULL};
    sides[side] = jb_fetch(&emitter->fetchers[side], &emitter->alone[side], rows,
                           count == rows->count ? NULL : picks, count);
    return emit(emitter, sides, count, NULL);
}
