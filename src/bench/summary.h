/* The answer that a sweep's records give: summary.json, as docs/sweeps.md describes it. */
#pragma once

#include <jansson.h>

enum { JB_SUMMARY_FORMAT = 1 };

/* The entry for a series: the points that differ in nothing but the dimension's size. `runs` are
 * from jb_keep_for_series. NULL where it has no run. */
json_t *jb_summarise_series(const json_t *runs);
