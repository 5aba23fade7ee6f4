/* Matching on equal codes. A kernel finds each probe row's first entry, and those pairs are handled
 * as one batch; with unique keys that is all. Further entries with the same code follow directly,
 * and make further batches of pairs. */
#include "base/numbers.h"
#include "join/matching.h"

#include <string.h>

typedef struct {
    jb_matching *matching;
    const jb_found *found;
    jb_row_bits *matched;
    /* In a semi or anti join, the probe rows whose further pairs can change nothing. */
    jb_row_bits finished;
} batch_state;

static size_t pick_at(const uint32_t *picks, size_t i) {
    return picks ? picks[i] : i;
}

/* First pairs pick from the entries that were found, and later ones from the block. */
static void mark_build_rows(batch_state *state, const jb_pairs *pairs, bool are_first) {
    const jb_matching *matching = state->matching;
    const uint32_t *picks = pairs->picks[matching->build_side];
    /* An earlier row with the same key has marked all that this one would. */
    bool marks_once =
        !matching->emitter->emits_pairs && !jb_has_residuals(matching->emitter->packing);
    for (size_t i = 0; i < pairs->count; i++) {
        size_t pick = pick_at(picks, i), at = are_first ? state->found->positions[pick] : pick;
        if (are_first && marks_once && jb_bit(matching->build_marks, at))
            jb_set_bit(state->finished.words, pick);
        jb_set_bit(matching->build_marks, at);
    }
}

/* Drops the pairs that fail the rest of the condition, then marks and emits the others. */
static jb_status settle(batch_state *state, const jb_pairs *candidates, bool are_first) {
    jb_matching *matching = state->matching;
    jb_emitter *emitter = matching->emitter;
    jb_pairs pairs = *candidates;
    jb_selection_vector passing;
    uint32_t *passed = passing.rows, kept[JB_SIDES][JB_BATCH_ROWS];
    bool all_matched_are_known = are_first || !jb_pairs_need_testing(emitter);

    if (jb_pairs_need_testing(emitter)) {
        JB_TRY(jb_test_pairs(emitter, &pairs, &passing));
        pairs.count = passing.count;
    }
    if (pairs.count < candidates->count) {
        for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
            if (pairs.picks[side])
                emitter->kernels->gather(pairs.picks[side], 4, passed, pairs.count, kept[side]);
            pairs.picks[side] = pairs.picks[side] ? kept[side] : passed;
        }
        if (are_first)
            *state->matched = (jb_row_bits){{0}};
        all_matched_are_known = false;
    }
    if (!all_matched_are_known && matching->needs_matched)
        for (size_t i = 0; i < pairs.count; i++)
            jb_set_bit(state->matched->words, pairs.picks[matching->probe_side][i]);

    if (matching->build_marks)
        mark_build_rows(state, &pairs, are_first);
    else if (!emitter->emits_pairs)
        state->finished = *state->matched;
    return jb_emit_pairs(emitter, &pairs);
}

static jb_status settle_repeats(batch_state *state, const jb_pairs *firsts) {
    const jb_matching *matching = state->matching;
    const jb_index *index = &matching->block->index;
    const jb_entry *entries = index->entries;
    size_t batch_rows = matching->emitter->packing->batch_rows, count = 0, end = index->count;
    uint32_t probe[JB_BATCH_ROWS], build[JB_BATCH_ROWS];
    jb_pairs pairs = *firsts;
    pairs.rows[matching->build_side] = &matching->build;
    pairs.picks[matching->probe_side] = probe;
    pairs.picks[matching->build_side] = build;

    for (size_t i = 0; i < firsts->count; i++) {
        size_t row = pick_at(firsts->picks[matching->probe_side], i);
        size_t at = state->found->positions[row];
        if (jb_bit(state->finished.words, row))
            continue;
        for (uint64_t code = entries[at++].code; at < end && entries[at].code == code; at++) {
            probe[count] = (uint32_t)row;
            build[count] = (uint32_t)at;
            if (++count < batch_rows)
                continue;
            pairs.count = count;
            count = 0;
            JB_TRY(settle(state, &pairs, false));
            if (jb_bit(state->finished.words, row))
                break;
        }
    }
    pairs.count = count;
    return count ? settle(state, &pairs, false) : JB_OK;
}

/* Where few rows of a batch fail and the first pairs are all there is to do, the sink can pass over
 * those few in less time than it takes to copy the others. */
static bool can_skip_picks(const jb_matching *matching, size_t matches, size_t rows) {
    const jb_emitter *emitter = matching->emitter;
    size_t wasted_words = (rows - matches) * jb_max(matching->block->words, JB_ENTRY_WORDS);
    return matches < rows && 3 * wasted_words <= 2 * rows && emitter->sink.consume_selected &&
           matching->block->index.unique && !matching->build_marks &&
           !jb_pairs_need_testing(emitter);
}

jb_status jb_match_codes(jb_matching *matching, const jb_rows *probe, jb_row_bits *matched) {
    const jb_kernels *kernels = matching->emitter->kernels;
    const jb_index *index = &matching->block->index;
    jb_found found;
    jb_lookup lookup = jb_codes_of(probe);
    (matching->method == JB_BY_MERGE ? kernels->merge : kernels->probe)(index, &lookup, &found);
    memcpy(matched->words, found.matched, sizeof matched->words);
    jb_pairs firsts = {.count = jb_count_bits(matched)};
    if (firsts.count == 0)
        return JB_OK;

    jb_rows partners = jb_found_rows(matching->block, &found, probe->count);
    firsts.rows[matching->probe_side] = probe;
    firsts.rows[matching->build_side] = &partners;
    if (can_skip_picks(matching, firsts.count, probe->count)) {
        firsts.count = probe->count;
        firsts.selected = matched->words;
        return jb_emit_pairs(matching->emitter, &firsts);
    }
    uint32_t picks[JB_PICKS_SIZE];
    if (firsts.count < probe->count) {
        kernels->list_bits(matched->words, probe->count, true, picks);
        firsts.picks[JB_LEFT] = firsts.picks[JB_RIGHT] = picks;
    }
    batch_state state = {.matching = matching, .found = &found, .matched = matched};
    JB_TRY(settle(&state, &firsts, true));
    return index->unique ? JB_OK : settle_repeats(&state, &firsts);
}
