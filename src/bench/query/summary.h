/* The answer that a sweep of a query gives: its entry in summary.json, as docs/query-sweeps.md
 * describes it. The terminal and the report show its sentences as they are. */
#pragma once

#include <jansson.h>

/* Adds to one series' `runs` the fields of a record that are read here. */
void jb_keep_for_query_series(json_t *runs, const json_t *record);
/* NULL where it has no run. */
json_t *jb_summarise_query_series(const json_t *runs);
