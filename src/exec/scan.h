/* Reads one side's slice as batches with codes, leaving out the rows that the filter drops and
 * those that can match nothing, such as null keys. The latter never travel: where the join type
 * keeps them, they are emitted on the spot. */
#pragma once

#include "exec/filtering.h"
#include "join/emit.h"

typedef struct {
    jb_engine *engine;
    jb_side side;
    jb_emitter *emitter;
    jb_filtering *filtering;
    jb_fetcher fetcher;
    jb_wanted carried;
    bool takes_all_rows;
    bool reads_keys_ahead; /* for a caller that will not prefetch them */
    bool leaves_unmixed;   /* one-word keys, for a caller whose kernels mix as they go */
    jb_batch view;
    const uint64_t **key_words;
    uint64_t *codes;
    uint64_t next_row, settled_rows;
    uint64_t unmatchable_rows;
} jb_scan;

jb_status jb_scan_open(jb_engine *engine, jb_side side, jb_emitter *emitter,
                       jb_filtering *filtering, jb_arena *arena, jb_scan *scan);

/* The whole slice. However often it is rewound, unmatchable rows are emitted once. */
jb_source jb_scan_source(jb_scan *scan);

/* Looks at up to a batch of rows, from a multiple of 8, and emits nothing. `*seen` is how many of
 * the slice's rows that covered. */
jb_status jb_scan_peek(jb_scan *scan, uint64_t first, size_t count, jb_rows *rows, size_t *seen);
