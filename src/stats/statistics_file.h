/* The JSON file that holds the statistics of one or more tables. */
#pragma once

#include "source/source.h"
#include "stats/statistics_json.h"

/* Collective. Rank 0 reads `path`, or FILE.stats.json where that is NULL. `*statistics` is NULL
 * where there are none for this table or they are stale, and `*state` then says which, as a phrase
 * with static storage such as "no statistics" or "stale statistics". */
jb_status jb_load_statistics(const jb_comm *comm, const jb_source *table, const char *path,
                             jb_table_statistics **statistics, const char **state);

/* The rest is for one rank to call. */

/* A copy of `path`, or where that is NULL the table's FILE.stats.json. The caller frees it. */
char *jb_statistics_path(const jb_source *table, const char *path);

/* Fails where jb_save_statistics would refuse `path`, so that no work is spent in vain. */
jb_status jb_check_statistics_path(const jb_source *table, const char *path);

/* An entry that lacks only its statistics. Take it before reading the table, so that a change
 * during the reading leaves it stale. */
jb_statistics_entry jb_stamp_table(const jb_source *table, const char *path);

/* Writes `entry` to `path`, in place of the table's earlier one and beside those of others. */
jb_status jb_save_statistics(const jb_source *table, const char *path, json_t *entry);
