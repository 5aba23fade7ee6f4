/* Sends long strings (table/text.h) ahead of their rows, to the run's store on each rank that will
 * get the row. */
#pragma once

#include "exec/run.h"

/* Collective. For a strategy that gives every rank all rows of `side`, and leaves the others where
 * they are. The run's store may take `allowance` bytes. */
jb_status jb_broadcast_long_texts(jb_run *run, jb_side side, jb_traffic traffic,
                                  uint64_t allowance);

/* The rest is for other ways to send them. */

bool jb_carries_long_texts(const jb_run *run, jb_side side);
void jb_open_run_texts(jb_run *run, uint64_t allowance);

typedef struct {
    /* `row` is the value's, among `rows`. */
    jb_status (*take)(void *self, const jb_rows *rows, size_t row, jb_text_id id, jb_text text);
    void *self;
} jb_long_text_taker;

/* Gives `taker` each long value in the rows that the side's scan will give. */
jb_status jb_visit_long_texts(jb_run *run, jb_side side, jb_long_text_taker taker);

/* Collective. Adds the values in all ranks' `outbox` to the run's store on each, unless `status`
 * is a failure on any. */
jb_status jb_share_outbox(jb_run *run, jb_text_store *outbox, jb_traffic traffic, jb_status status);
