#include "join/matching.h"

#include "base/numbers.h"

#include <string.h>

jb_status jb_matching_take(jb_arena *arena, jb_emitter *emitter, jb_method method,
                           jb_side build_side, size_t block_capacity, uint64_t probe_rows,
                           jb_matching *matching) {
    *matching = (jb_matching){.emitter = emitter,
                              .method = method,
                              .build_side = build_side,
                              .probe_side = jb_other_side(build_side),
                              .arena = arena,
                              .block_capacity = block_capacity};
    matching->needs_matched = emitter->keeps[matching->probe_side] != JB_KEEP_NONE;
    if (emitter->keeps[build_side] != JB_KEEP_NONE)
        matching->build_marks = jb_take(arena, jb_bitmap_words(block_capacity), sizeof(uint64_t));
    if (emitter->keeps[matching->probe_side] != JB_KEEP_NONE && probe_rows > 0)
        matching->probe_marks =
            jb_take_zeroed(arena, jb_bitmap_words(probe_rows), sizeof(uint64_t));
    if (method == JB_BY_RANGE && emitter->packing->residual_count > 0)
        jb_range_index_take(arena, emitter, build_side, block_capacity, &matching->ranges);
    return arena->status;
}

bool jb_has_range_index(jb_matching *matching) {
    if (matching->has_built_ranges)
        return true;
    uint64_t bytes = jb_range_index_bytes(matching->emitter->packing, matching->block_capacity);
    /* What else the run needs was sized without it, and leaves about half of the memory. */
    if (!matching->ranges.emitter && bytes > 0 &&
        bytes <= jb_budget_free(matching->arena->budget) / 2)
        jb_range_index_take(matching->arena, matching->emitter, matching->build_side,
                            matching->block_capacity, &matching->ranges);
    if (!matching->ranges.emitter || matching->arena->status != JB_OK)
        return false;
    jb_range_index_build(&matching->ranges, &matching->build,
                         matching->block->sorted ? matching->block->index.entries : NULL);
    matching->has_built_ranges = true;
    return true;
}

void jb_matching_begin_block(jb_matching *matching, const jb_block *block, bool last) {
    matching->block = block;
    matching->build = jb_block_rows(block);
    matching->last_block = last;
    matching->probed = 0;
    matching->has_built_ranges = false;
    if (matching->build_marks)
        memset(matching->build_marks, 0, jb_bitmap_words(block->count) * sizeof(uint64_t));
}

static void merge_with_earlier_blocks(jb_matching *matching, size_t count, jb_row_bits *matched) {
    for (size_t i = 0; i < count; i++) {
        if (jb_bit(matched->words, i))
            jb_set_bit(matching->probe_marks, matching->probed + i);
        else if (jb_bit(matching->probe_marks, matching->probed + i))
            jb_set_bit(matched->words, i);
    }
    matching->probed += count;
}

static jb_status match_batch(jb_matching *matching, const jb_rows *probe) {
    jb_row_bits matched = {{0}};
    JB_TRY(matching->method == JB_BY_LOOP    ? jb_match_loop(matching, probe, &matched)
           : matching->method == JB_BY_RANGE ? jb_match_ranges(matching, probe, &matched)
                                             : jb_match_codes(matching, probe, &matched));
    if (matching->probe_marks)
        merge_with_earlier_blocks(matching, probe->count, &matched);
    if (!matching->last_block)
        return JB_OK;
    return jb_emit_settled(matching->emitter, matching->probe_side, probe, matched.words);
}

jb_status jb_match(jb_matching *matching, const jb_rows *probe) {
    if (probe->form == JB_IN_LANES)
        return match_batch(matching, probe);
    size_t batch_rows = matching->emitter->packing->batch_rows;
    for (size_t first = 0; first < probe->count; first += batch_rows) {
        jb_rows batch = jb_slice_rows(probe, first, jb_min(batch_rows, probe->count - first));
        JB_TRY(match_batch(matching, &batch));
    }
    return JB_OK;
}

jb_status jb_match_early(jb_matching *matching, const jb_rows *probe, jb_row_bits *matched) {
    matching->needs_matched = true;
    bool has_shortcut =
        matching->likely_keys.slots && probe->form == JB_IN_LANES && probe->is_unmixed;
    JB_TRY((has_shortcut ? jb_match_likely : jb_match_codes)(matching, probe, matched));
    if (matching->emitter->keeps[matching->probe_side] != JB_KEEP_MATCHED)
        return JB_OK;
    return jb_emit_settled(matching->emitter, matching->probe_side, probe, matched->words);
}

jb_status jb_match_all(jb_matching *matching, const jb_stream *stream) {
    stream->rewind(stream->self);
    for (;;) {
        jb_rows rows;
        JB_TRY(stream->next(stream->self, &rows));
        if (rows.count == 0)
            return JB_OK;
        JB_TRY(jb_match(matching, &rows));
    }
}

jb_status jb_matching_end_block(jb_matching *matching, size_t share, size_t shares) {
    if (!matching->build_marks)
        return JB_OK;
    size_t count = matching->build.count, batch_rows = matching->emitter->packing->batch_rows;
    size_t start = 64 * jb_share_start(jb_bitmap_words(count), share, shares);
    size_t end = jb_min(count, 64 * jb_share_start(jb_bitmap_words(count), share + 1, shares));
    for (size_t first = start; first < end; first += batch_rows) {
        jb_rows batch = jb_slice_rows(&matching->build, first, jb_min(batch_rows, end - first));
        JB_TRY(jb_emit_settled(matching->emitter, matching->build_side, &batch,
                               matching->build_marks + first / 64));
    }
    return JB_OK;
}
