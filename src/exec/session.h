/* What lasts from one run of a join to the next: the job, the tables, and the settings. */
#pragma once

#include "comm/window.h"
#include "exec/input.h"
#include "kernel/kernels.h"

typedef struct {
    const jb_comm *comm;
    const jb_kernels *kernels;
    jb_budget *budget;
    uint64_t l2_bytes, l3_bytes; /* one rank's share */
    uint64_t round_bytes; /* that a rank sends in a round of an exchange; 0 to suit the cache */
    const char *spill_folder;
    bool handles_skew, broadcasts_per_node;

    const jb_query *query;
    jb_input inputs[JB_SIDES];

    jb_meter meter;
    jb_window window;
} jb_engine;

/* How many rows of `words` words can be sorted or hashed within the L2 cache. */
static inline size_t jb_cache_rows(const jb_engine *engine, size_t words) {
    size_t row_bytes = jb_block_bytes(1 << 16, words, true) >> 16;
    return engine->l2_bytes * 3 / 4 / row_bytes + 64;
}
