/* Divides stashed rows among ranks by their order, at bounds from a sample. Few rows go to few
 * ranks. */
#pragma once

#include "exec/stash.h"

typedef struct {
    const jb_word_format *format;
    uint64_t *bounds; /* rising, between the ranks that get rows; owned */
    size_t bound_count;
    uint64_t total_rows;
} jb_ranges;

/* Collective. Free the bounds even on failure. */
jb_status jb_choose_ranges(jb_stash *stash, const jb_word_format *format, jb_ranges *ranges);
/* For a jb_stash_route. Rows that equal a bound take turns among the ranks that may have them. */
int jb_rank_in_order(const void *ranges, const uint64_t *row, uint64_t number);
