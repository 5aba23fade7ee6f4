/* A join's two tables with dim at another size, and fact's keys mapped to it; see docs/resize.md.
 * Their rows depend on the tables and the size alone, and not on the ranks. */
#pragma once

#include "exec/scale/census.h"

typedef struct {
    jb_source *sources[JB_SIDES]; /* the caller closes them, before the census's own */
    size_t added_bytes[JB_SIDES]; /* to each row, by a widened key */
    /* The same join, on these. A filter on a key reads a further column, with the key as it was. */
    jb_request request;
} jb_scaled_tables;

/* The most rows of dim within `bytes`, where each weighs `row_bytes` until its key is widened. */
uint64_t jb_scaled_rows_within(const jb_census *census, uint64_t bytes, double row_bytes);

/* Collective. The rows that dim gets when `wanted` are asked for, since keys stay whole. */
jb_status jb_count_scaled_rows(jb_census *census, uint64_t wanted, uint64_t *rows);

/* Collective. Close the sources and free the request even on failure. */
jb_status jb_scale_tables(jb_census *census, const jb_request *request, uint64_t wanted_rows,
                          jb_scaled_tables *tables);
