/* The nested loop, a tile at a time: a batch of each side stays in the cache while every row of the
 * shorter one is compared, in vectors, with all rows of the longer. */
#include "base/numbers.h"
#include "join/matching.h"

typedef struct {
    jb_emitter *emitter;
    const jb_rows *rows[JB_SIDES];
    uint64_t *marks[JB_SIDES]; /* NULL where they are not needed */
    uint32_t picks[JB_SIDES][JB_BATCH_ROWS + JB_PICKS_SIZE];
    size_t waiting; /* pairs in `picks` */
} tile;

static void load(jb_emitter *emitter, jb_side side, const jb_rows *rows) {
    const jb_batch *batch =
        jb_fetch(&emitter->fetchers[side], &emitter->compared[side], rows, NULL, rows->count);
    jb_predicate_load(&emitter->residuals, side, emitter->packing->formats[side].schema, batch,
                      true);
}

/* Keeps the pairs from `first` on that pass the join's condition, and marks their rows. */
static jb_status test_condition(tile *t, size_t first, jb_pairs *pairs) {
    jb_selection_vector passing;
    passing.count = pairs->count;
    passing.is_all = true;
    JB_TRY(jb_test_condition(&t->emitter->condition, t->emitter->fetchers, pairs, &passing));
    pairs->count = passing.count;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        uint32_t *picks = t->picks[side] + first;
        for (size_t i = 0; !passing.is_all && i < passing.count; i++)
            picks[i] = picks[passing.rows[i]];
        for (size_t i = 0; t->marks[side] && i < passing.count; i++)
            jb_set_bit(t->marks[side], picks[i]);
    }
    return JB_OK;
}

static jb_status flush(tile *t) {
    size_t batch_rows = t->emitter->packing->batch_rows, waiting = t->waiting;
    t->waiting = 0;
    for (size_t first = 0; first < waiting; first += batch_rows) {
        jb_pairs pairs = {{t->rows[JB_LEFT], t->rows[JB_RIGHT]},
                          {t->picks[JB_LEFT] + first, t->picks[JB_RIGHT] + first},
                          jb_min(batch_rows, waiting - first),
                          NULL};
        if (t->emitter->condition.selector)
            JB_TRY(test_condition(t, first, &pairs));
        JB_TRY(jb_emit_pairs(t->emitter, &pairs));
    }
    return JB_OK;
}

static jb_status match_row(tile *t, jb_side outer, size_t row, jb_row_bits passing) {
    jb_emitter *emitter = t->emitter;
    jb_side inner = jb_other_side(outer);
    size_t count = t->rows[inner]->count, words = jb_bitmap_words(count);
    if (!emitter->emits_pairs) { /* a left row that has matched needs no more tests */
        if (outer == JB_LEFT && jb_bit(t->marks[JB_LEFT], row))
            return JB_OK;
        for (size_t word = 0; inner == JB_LEFT && word < words; word++)
            passing.words[word] &= ~t->marks[JB_LEFT][word];
    }
    jb_predicate_test_row(&emitter->residuals, outer, row, count, &passing);

    uint64_t any = 0;
    for (size_t word = 0; word < words; word++)
        any |= passing.words[word];
    if (!any)
        return JB_OK;
    bool is_certain = !emitter->condition.selector;
    if (is_certain && t->marks[outer])
        jb_set_bit(t->marks[outer], row);
    for (size_t word = 0; is_certain && t->marks[inner] && word < words; word++)
        t->marks[inner][word] |= passing.words[word];
    if (is_certain && !emitter->emits_pairs)
        return JB_OK;

    size_t found =
        emitter->kernels->list_bits(passing.words, count, true, t->picks[inner] + t->waiting);
    for (size_t i = 0; i < found; i++)
        t->picks[outer][t->waiting + i] = (uint32_t)row;
    t->waiting += found;
    return t->waiting >= emitter->packing->batch_rows / 2 ? flush(t) : JB_OK;
}

jb_status jb_match_loop(jb_matching *matching, const jb_rows *probe, jb_row_bits *matched) {
    jb_emitter *emitter = matching->emitter;
    jb_side build_side = matching->build_side, probe_side = matching->probe_side;
    size_t batch_rows = emitter->packing->batch_rows, build_rows = matching->build.count;
    jb_rows build;
    tile t = {.emitter = emitter};
    t.rows[probe_side] = probe;
    t.rows[build_side] = &build;
    t.marks[probe_side] = matched->words;
    load(emitter, probe_side, probe);

    for (size_t first = 0; first < build_rows; first += batch_rows) {
        build = jb_slice_rows(&matching->build, first, jb_min(batch_rows, build_rows - first));
        t.marks[build_side] = matching->build_marks ? matching->build_marks + first / 64 : NULL;
        load(emitter, build_side, &build);
        jb_side outer = build.count < probe->count ? build_side : probe_side;
        jb_row_bits all = jb_first_bits(t.rows[jb_other_side(outer)]->count);
        for (size_t row = 0; row < t.rows[outer]->count; row++)
            JB_TRY(match_row(&t, outer, row, all));
        JB_TRY(flush(&t));
        if (!emitter->emits_pairs && probe_side == JB_LEFT &&
            jb_count_bits(emitter->kernels, matched) == probe->count)
            break;
    }
    return JB_OK;
}
