/* Sorts any number of rows on one rank: in a buffer if they fit, else as sorted runs in a spill
 * file that are then merged. */
#pragma once

#include "comm/exchange.h"
#include "exec/session.h"
#include "exec/sort/row_buffer.h"
#include "files/spill_file.h"

typedef struct {
    jb_session *session;
    jb_arena arena;
    jb_row_buffer buffer;
    uint64_t *staged; /* rows on their way out */
    size_t staged_capacity;
    jb_spill_file file; /* every run but the last is a full buffer */
    uint64_t rows;
} jb_runs;

/* Close it even on failure, or where it was only zeroed. */
jb_status jb_runs_open(jb_session *session, const jb_word_format *format, size_t capacity,
                       size_t batch_rows, jb_runs *runs);
void jb_runs_close(jb_runs *runs);

jb_row_sink jb_runs_sink(jb_runs *runs);
/* Gives `sink` the first `count` rows in order, a batch at a time. */
jb_status jb_runs_merge(jb_runs *runs, uint64_t count, jb_row_sink sink);
