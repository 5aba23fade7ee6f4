/* Merges a sorted batch of codes with sorted entries.
 *
 * A merge without branches waits at every step for the loads that the last step chose. So the batch
 * is cut into parts, each part's start is found by bisection, and the parts advance side by side.
 */
#pragma once

#include "kernel/variant/probe.h"

enum { MERGE_PARTS = 4 };

typedef struct {
    size_t row, at;
} merge_cursor;

/* Either passes an entry or settles a row, whose position is then its lower bound. */
SPECIALISED void merge_step(const jb_entry *entries, const uint64_t *codes, size_t stride,
                            uint32_t *restrict first, merge_cursor *cursor) {
    bool behind = entries[cursor->at].code < codes[cursor->row * stride];
    first[cursor->row] = (uint32_t)cursor->at;
    cursor->at += behind;
    cursor->row += !behind;
}

SPECIALISED size_t merge_rows(const jb_index *index, const uint64_t *codes, size_t stride,
                              size_t count, uint32_t *restrict first) {
    const jb_entry *entries = index->entries;
    /* Without the rows beyond the last entry, no cursor can run off the end. */
    size_t rows = index->count ? count : 0;
    while (rows > 0 && codes[(rows - 1) * stride] > entries[index->count - 1].code)
        rows--;
    size_t misses = miss_all(count - rows, first + rows);
    if (rows == 0)
        return misses;

    merge_cursor cursors[MERGE_PARTS];
    size_t ends[MERGE_PARTS];
    for (size_t part = 0; part < MERGE_PARTS; part++) {
        size_t row = rows * part / MERGE_PARTS;
        cursors[part] =
            (merge_cursor){row, lower_bound(entries, 0, index->count, codes[row * stride])};
        ends[part] = rows * (part + 1) / MERGE_PARTS;
    }
    for (size_t steps = 1; steps > 0;) {
        steps = rows;
        for (size_t part = 0; part < MERGE_PARTS; part++)
            steps = jb_min(steps, ends[part] - cursors[part].row);
        for (size_t step = 0; step < steps; step++)
            for (size_t part = 0; part < MERGE_PARTS; part++)
                merge_step(entries, codes, stride, first, &cursors[part]);
    }
    for (size_t part = 0; part < MERGE_PARTS; part++)
        while (cursors[part].row < ends[part])
            merge_step(entries, codes, stride, first, &cursors[part]);

    for (size_t i = 0; i < rows; i++) {
        bool missed = entries[first[i]].code != codes[i * stride];
        first[i] |= -(uint32_t)missed;
        misses += missed;
    }
    return misses;
}

static size_t merge(const jb_index *index, const uint64_t *codes, size_t stride, size_t count,
                    uint32_t *first) {
    return stride == JB_ENTRY_WORDS ? merge_rows(index, codes, JB_ENTRY_WORDS, count, first)
                                    : merge_rows(index, codes, stride, count, first);
}
