/* The answer that a sweep's records give: summary.json, as docs/sweeps.md describes it. */
#pragma once

#include <jansson.h>

enum { JB_SUMMARY_FORMAT = 1 };

/* Adds to one series' `runs` the few fields of a record that the summary reads. */
void jb_keep_for_summary(json_t *runs, const json_t *record);

/* The entry for a series: the points that differ in nothing but the dimension's size. NULL where
 * it has no run. */
json_t *jb_summarise_series(const json_t *runs);
