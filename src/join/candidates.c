#include "join/candidates.h"

#include "base/numbers.h"

static void mark_build_rows(jb_candidates *state, const jb_pairs *pairs, bool are_first) {
    const jb_matching *matching = state->matching;
    const uint32_t *picks = pairs->picks[matching->build_side];
    /* An earlier row with the same key has marked all that this one would. */
    bool marks_once =
        !matching->emitter->emits_pairs && !jb_has_residuals(matching->emitter->packing);
    for (size_t i = 0; i < pairs->count; i++) {
        size_t pick = jb_pick_at_index(picks, i),
               at = are_first ? state->found->positions[pick] : pick;
        if (are_first && marks_once && jb_bit(matching->build_marks, at))
            jb_set_bit(state->finished.words, pick);
        jb_set_bit(matching->build_marks, at);
    }
}

jb_status jb_settle_pairs(jb_candidates *state, const jb_pairs *candidates, bool are_first) {
    jb_matching *matching = state->matching;
    jb_emitter *emitter = matching->emitter;
    jb_pairs pairs = *candidates;
    jb_selection_vector passing;
    uint32_t *passed = passing.rows, kept[JB_SIDES][JB_BATCH_ROWS];
    bool all_matched_are_known = !jb_pairs_need_testing(emitter);

    if (jb_pairs_need_testing(emitter)) {
        JB_TRY(jb_test_pairs(emitter, &pairs, &passing));
        pairs.count = passing.count;
    }
    if (pairs.count < candidates->count) {
        jb_note_failed_pairs(emitter, candidates->count - pairs.count);
        for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
            if (pairs.picks[side])
                emitter->kernels->gather(pairs.picks[side], 4, passed, pairs.count, kept[side]);
            pairs.picks[side] = pairs.picks[side] ? kept[side] : passed;
        }
    }
    if (!all_matched_are_known && matching->needs_matched)
        for (size_t i = 0; i < pairs.count; i++)
            jb_set_bit(state->matched->words,
                       jb_pick_at_index(pairs.picks[matching->probe_side], i));

    if (matching->build_marks)
        mark_build_rows(state, &pairs, are_first);
    else if (!emitter->emits_pairs)
        state->finished = *state->matched;
    return jb_emit_pairs(emitter, &pairs);
}
