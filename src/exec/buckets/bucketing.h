/* Sorts a table by bucket, and within each by its key. */
#pragma once

#include "exec/relation.h"

/* Collective. `table` is loaded, and `sorted` gets this rank's rows in order, with two more columns
 * after the table's; `schema` is for it. With `by_owner`, they are those that a shuffle would send
 * here, and otherwise an even share. Free both even on failure. */
jb_status jb_sort_into_buckets(jb_relation *table, const jb_bucketing *buckets, bool by_owner,
                               jb_schema *schema, jb_relation *sorted);
