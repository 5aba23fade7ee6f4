/* Merges a sorted batch of codes with sorted entries.
 *
 * A step takes a vector of each, places the codes among the entries, and passes all of one vector
 * or the other, without a branch. Each step waits for the loads that the last one chose, so the
 * batch is cut into parts, whose starts are found by bisection, and they advance side by side. */
#pragma once

#include "kernel/variant/probe.h"

enum { MERGE_PARTS = VEC_WORDS == 1 ? 4 : 2 };

typedef struct {
    size_t row, at;
} merge_cursor;

/* Writes a vector of positions, but passes only those rows that these entries have settled. */
SPECIALISED void merge_step(const jb_entry *entries, const uint64_t *codes,
                            uint32_t *restrict positions, merge_cursor *cursor) {
    const jb_entry *window = entries + cursor->at;
    const uint64_t *ours = codes + cursor->row;
    vec_store_ranks(positions + cursor->row, vec_load(ours), window, (uint32_t)cursor->at);
    cursor->at += vec_count(vec_below(vec_codes(window), vec_splat(ours[VEC_WORDS - 1])));
    cursor->row +=
        VEC_WORDS - vec_count(vec_below(vec_splat(window[VEC_WORDS - 1].code), vec_load(ours)));
}

/* `count` is a multiple of 64. The sentinels keep every cursor within the entries. */
static void merge_positions(const jb_index *index, const uint64_t *codes, size_t count,
                            uint32_t *restrict positions) {
    const jb_entry *entries = index->entries;
    size_t part_rows = count / MERGE_PARTS;
    merge_cursor cursors[MERGE_PARTS];
    for (size_t part = 0, row = 0; part < MERGE_PARTS; part++, row += part_rows)
        cursors[part] = (merge_cursor){row, jb_lower_bound(entries, 0, index->count, codes[row])};
    for (size_t steps = 1; steps > 0;) {
        steps = count;
        for (size_t part = 0; part < MERGE_PARTS; part++)
            steps = jb_min(steps, ((part + 1) * part_rows - cursors[part].row) / VEC_WORDS);
        for (size_t step = 0; step < steps; step++)
            for (size_t part = 0; part < MERGE_PARTS; part++)
                merge_step(entries, codes, positions, &cursors[part]);
    }
    for (size_t part = 0; part < MERGE_PARTS; part++) {
        merge_cursor cursor = cursors[part];
        size_t end = (part + 1) * part_rows;
        while (cursor.row + VEC_WORDS <= end)
            merge_step(entries, codes, positions, &cursor);
        while (cursor.row < end) {
            bool behind = entries[cursor.at].code < codes[cursor.row];
            positions[cursor.row] = (uint32_t)cursor.at;
            cursor.at += behind;
            cursor.row += !behind;
        }
    }
}

static void merge(const jb_index *index, const jb_lookup *lookup, jb_found *found) {
    const uint64_t *codes = found->codes;
    size_t count = jb_round_up(lookup->count, 64);
    _Alignas(64) uint32_t offsets[JB_BATCH_ROWS];
    copy_codes(lookup, found->codes);
    if (count > 0)
        merge_positions(index, codes, count, found->positions);
    for (size_t i = 0; i < count; i++)
        offsets[i] = JB_ENTRY_WORDS * found->positions[i];
    for (size_t row = 0; row < count; row += STAGE_ROWS)
        compare_entries(index->entries, offsets + row, found->codes, row, found);
    /* The sentinels' code is a legal one too. */
    size_t end = lookup->count;
    while (end > 0 && codes[end - 1] == UINT64_MAX && found->positions[end - 1] == index->count)
        end--;
    unmark_from(end, found);
}
