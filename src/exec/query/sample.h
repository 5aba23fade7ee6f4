/* Evenly spread blocks of a table's rows, of which each rank reads its own. A small table is read
 * whole. Private to this folder. */
#pragma once

#include "exec/relation.h"
#include "expr/expression.h"

/* Collective, both; negative where the rows could not be read or tested. The first takes a
 * predicate on attributes of the table. The second gives a bound on the number of a column's
 * values. */
double jb_sampled_selectivity(jb_relation *table, const jb_expr *predicate);
double jb_sampled_distinct(jb_relation *table, const char *column);
