/* Reads one side's slice as batches with codes, leaving out the rows that the filter drops and
 * those that can match nothing, such as null keys and what a Bloom filter rules out. The latter
 * never travel: where the join type keeps them, they are emitted on the spot. */
#pragma once

#include "exec/filtering.h"
#include "join/emit.h"
#include "table/text.h"

/* What takes a scan's rows, which decides how much of the work on keys the scan does. */
typedef enum {
    JB_FOR_PACKING, /* wants codes */
    JB_FOR_PROBING, /* encodes one-word keys itself, and prefetches the next ones */
    /* The others read each row once, and the relation may then give its memory up. */
    JB_FOR_ROUTING, /* wants codes, and leaves prefetching the keys to the scan */
    JB_FOR_CHUNKS,  /* the same, but mixes one-word keys itself */
    JB_FOR_PROBING_ONCE,
} jb_scan_reader;

typedef struct {
    jb_relation *input;
    jb_side side;
    jb_emitter *emitter;
    jb_filtering *filtering;
    jb_fetcher fetcher;
    jb_wanted carried;
    bool takes_all_rows;
    jb_scan_reader reader;
    jb_batch view;
    jb_text_chain chain;
    const uint64_t **key_words;
    uint64_t *codes;
    jb_key_filter bloom_filter;  /* of the other side's codes; without words where there is none */
    uint64_t first_row, end_row; /* of its stream; at first, the whole slice */
    uint64_t next_row, settled_rows;
    uint64_t unmatchable_rows,
        ruled_out_rows; /* the second are those of the first that the Bloom filter found */
} jb_scan;

jb_status jb_scan_open(jb_relation *input, jb_side side, jb_emitter *emitter,
                       jb_filtering *filtering, jb_arena *arena, jb_scan *scan);

/* The rows from `first_row` to `end_row`, which may only move on. However often it is rewound,
 * unmatchable rows are emitted once. */
jb_stream jb_scan_stream(jb_scan *scan, jb_scan_reader reader);

/* For probing with a batch that is not the input's, but has its schema. */
jb_status jb_scan_batch(jb_scan *scan, const jb_batch *batch, jb_rows *rows);

/* Looks at the codes of up to a batch of rows, from a multiple of 8, and emits nothing. `*seen` is
 * how many of the slice's rows that covered. */
jb_status jb_scan_peek(jb_scan *scan, uint64_t first, size_t count, jb_rows *rows, size_t *seen);
/* The same for the batch at row `*first`, which it moves on. No reader gives rows up here. */
jb_status jb_scan_ahead(jb_scan *scan, jb_scan_reader reader, uint64_t *first, jb_rows *rows);
/* The same for the next batch from row `*first` on that may have a long string, and moves `*first`
 * past it. There are no rows where there is none. */
jb_status jb_scan_seek_long_texts(jb_scan *scan, uint64_t *first, jb_rows *rows);

/* For a peek that is soon to come. */
void jb_scan_prefetch_keys(const jb_scan *scan, uint64_t row);
