/* What `analyze` knows about a table's columns, and the share of rows that a filter should keep. */
#pragma once

#include "expr/condition.h"
#include "stats/datum.h"

typedef struct {
    jb_datum value;
    uint64_t rows;
} jb_heavy_hitter;

typedef struct {
    char *name; /* owned */
    jb_kind kind;
    const jb_column *analyzed; /* says what the numbers mean; NULL once read from a file */
    uint64_t nulls, distinct;
    jb_datum min, max;              /* only where `distinct` is not 0 */
    double mean_bytes;              /* of the strings that are not null */
    jb_heavy_hitter *heavy_hitters; /* owned; most frequent first */
    size_t heavy_hitter_count;
    /* The histogram of all other values: equally many rows lie between neighbours. Owned. */
    jb_datum *bounds;
    size_t bound_count;
} jb_column_statistics;

typedef struct jb_table_statistics {
    uint64_t rows;
    jb_column_statistics *columns; /* owned */
    size_t count;
} jb_table_statistics;

jb_table_statistics *jb_table_statistics_new(uint64_t rows, size_t columns);

/* The estimated share of rows, from 0 to 1, that pass all terms of `filter`. A term that the
 * statistics cannot judge keeps every row. */
double jb_filter_selectivity(const jb_table_statistics *statistics, const jb_condition *filter);

/* The mean length in bytes of a string column's values, or -1 if it is not known. */
double jb_mean_string_bytes(const jb_table_statistics *statistics, const char *column);

/* Takes NULL too. */
void jb_table_statistics_free(jb_table_statistics *statistics);
