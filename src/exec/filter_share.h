/* The share of a table's rows that pass a filter, as its statistics judge it. */
#pragma once

#include "expr/filter.h"
#include "stats/statistics.h"

/* 1 where they cannot judge it. */
double jb_share_passing(const jb_table_statistics *statistics, const jb_schema *schema,
                        const jb_filter *filter);
