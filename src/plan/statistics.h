/* What `analyze` knows about a table's columns, and the share of rows that a filter should keep. */
#pragma once

#include "table/condition.h"

typedef struct jb_table_statistics jb_table_statistics;

/* The estimated share of rows, from 0 to 1, that pass all terms of `filter`. */
double jb_filter_selectivity(const jb_table_statistics *statistics, const jb_condition *filter);

/* The mean length in bytes of a string column's values, or -1 if it is not known. */
double jb_mean_string_bytes(const jb_table_statistics *statistics, const char *column);

/* Takes NULL too. */
void jb_table_statistics_free(jb_table_statistics *statistics);
