/* The answer that a sweep's records give: summary.json, as docs/sweeps.md describes it. */
#pragma once

#include <jansson.h>

/* One entry per series: the points that differ in nothing but the dimension's size. */
json_t *jb_summarise(const json_t *records);

/* The entry of one series in a summary, or NULL. */
const json_t *jb_find_series(const json_t *summary, const char *series_id);
