/* Matching on equal codes. A kernel finds each probe row's first entry, and those pairs are handled
 * as one batch; with unique keys that is all. Further entries with the same code follow directly,
 * and make further batches of pairs. Where they are many, and the condition has further terms, a
 * range index finds those that pass. */
#include "base/numbers.h"
#include "join/candidates.h"

#include <string.h>

/* From this many entries of one key, searching among them beats testing each. */
enum { CROWD = 32 };

static jb_status settle_repeats(jb_candidates *state, const jb_pairs *firsts) {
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
        size_t row = jb_pick_at_index(firsts->picks[matching->probe_side], i);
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
            JB_TRY(jb_settle_pairs(state, &pairs, false));
            if (jb_bit(state->finished.words, row))
                break;
        }
    }
    pairs.count = count;
    return count ? jb_settle_pairs(state, &pairs, false) : JB_OK;
}

/* The probe rows whose key has many entries go by the range index. `firsts` is left with the
 * others. */
static jb_status settle_crowded(jb_candidates *state, jb_pairs *firsts, uint32_t *picks) {
    jb_matching *matching = state->matching;
    const jb_index *index = &matching->block->index;
    const jb_rows *probe = firsts->rows[matching->probe_side];
    jb_range_searches searches;
    size_t others = 0;
    for (size_t i = 0; i < firsts->count; i++) {
        size_t row = jb_pick_at_index(firsts->picks[JB_LEFT], i), at = state->found->positions[row];
        uint64_t code = index->entries[at].code;
        if (at + CROWD >= index->count || index->entries[at + CROWD].code != code ||
            !jb_has_range_index(matching)) {
            picks[others++] = (uint32_t)row;
            continue;
        }
        if (others == i)
            memset(&searches, 0, offsetof(jb_range_searches, low));
        searches.first[row] = (uint32_t)at;
        searches.end[row] = code == UINT64_MAX ? index->count
                                               : (uint32_t)jb_lower_bound(index->entries, at,
                                                                          index->count, code + 1);
    }
    if (others == firsts->count)
        return JB_OK;
    firsts->count = others;
    firsts->picks[JB_LEFT] = firsts->picks[JB_RIGHT] = picks;
    return jb_settle_ranges(state, probe, &searches);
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

static jb_status settle_found(jb_matching *matching, const jb_rows *probe, const jb_found *found,
                              jb_row_bits *matched) {
    const jb_kernels *kernels = matching->emitter->kernels;
    const jb_index *index = &matching->block->index;
    memcpy(matched->words, found->matched, sizeof matched->words);
    jb_pairs firsts = {.count = jb_count_bits(kernels, matched)};
    if (firsts.count == 0)
        return JB_OK;

    jb_rows partners = jb_found_rows(matching->block, found, probe->count);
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
    jb_candidates state = {.matching = matching, .found = found, .matched = matched};
    if (jb_pairs_need_testing(matching->emitter))
        *matched = (jb_row_bits){{0}};
    if (!index->unique && matching->emitter->packing->residual_count > 0)
        JB_TRY(settle_crowded(&state, &firsts, picks));
    JB_TRY(firsts.count > 0 ? jb_settle_pairs(&state, &firsts, true) : JB_OK);
    return index->unique ? JB_OK : settle_repeats(&state, &firsts);
}

jb_status jb_match_codes(jb_matching *matching, const jb_rows *probe, jb_row_bits *matched) {
    const jb_kernels *kernels = matching->emitter->kernels;
    jb_found found;
    jb_lookup lookup = jb_codes_of(probe);
    const jb_index *index = &matching->block->index;
    jb_coding coding = *matching->emitter->fetchers[matching->probe_side].coding;
    _Alignas(64) uint64_t codes[JB_BATCH_ROWS];
    if (lookup.is_unmixed && coding.rotation && !index->direct_shift) { /* kernels would mix them */
        jb_encode_keys(kernels, coding, probe->key_words, 1, probe->count, false, codes);
        lookup.codes = codes;
        lookup.is_unmixed = false;
    }
    (matching->method == JB_BY_MERGE ? kernels->merge : kernels->probe)(index, &lookup, &found);
    return settle_found(matching, probe, &found, matched);
}

jb_status jb_match_likely(jb_matching *matching, const jb_rows *probe, jb_row_bits *matched) {
    const jb_emitter *emitter = matching->emitter;
    jb_found found;
    jb_lookup lookup = jb_codes_of(probe);
    emitter->kernels->probe_cache(&matching->likely_keys, &lookup, &found);
    if (emitter->paired[matching->build_side].decode)
        emitter->kernels->mix(lookup.codes, NULL, lookup.count, false, found.codes);
    return settle_found(matching, probe, &found, matched);
}
