/* The JSON file that holds the statistics of one or more tables. */
#pragma once

#include "io/table_file.h"
#include "plan/statistics.h"

/* Collective. Rank 0 reads `path`, or FILE.stats.json where that is NULL. `*statistics` is NULL
 * where there are none for this table or they are stale, and `*state` then says which, as a phrase
 * with static storage such as "no statistics" or "stale statistics". */
jb_status jb_load_statistics(const jb_comm *comm, const jb_table_file *table, const char *path,
                             jb_table_statistics **statistics, const char **state);
