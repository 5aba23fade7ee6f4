/* What the planner is told of a table before any of its rows is read. */
#pragma once

#include "exec/relation.h"
#include "join/join.h"
#include "stats/statistics.h"

typedef struct {
    uint64_t whole_bytes;   /* of the carried columns, before the filter */
    uint64_t rows, bytes;   /* after it */
    const char *statistics; /* whether they were used, or why not */
} jb_estimate;

/* Collective. `statistics_file` is NULL for the one beside the table. `given_bytes`, unless
 * negative, is the user's own estimate. */
jb_status jb_estimate_table(const jb_relation *table, const jb_join *join, jb_side side,
                            const char *statistics_file, int64_t given_bytes,
                            jb_estimate *estimate);
