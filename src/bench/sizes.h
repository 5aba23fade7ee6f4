/* The dimension sizes of a sweep. */
#pragma once

#include "base/words.h"

#include <stddef.h>
#include <stdint.h>

enum { JB_MOST_SIZES = 512 };

typedef struct {
    uint64_t rows[JB_MOST_SIZES]; /* rising, each once */
    size_t count;
} jb_sizes;

/* Reads sizes and ranges `LOW..HIGH`, as counts of rows of `row_bytes`. A range
 * doubles its way up, and adds the last size at or below `threshold` and one row more. */
jb_status jb_parse_sizes(const jb_words *items, double row_bytes, int64_t threshold,
                         jb_sizes *sizes);

/* Lowers those above `most_rows` to it. */
void jb_cap_sizes(jb_sizes *sizes, uint64_t most_rows);
