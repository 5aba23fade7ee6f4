/* What to do about a query's threshold, in plain sentences. */
#pragma once

#include "bench/advice.h"

#include <jansson.h>

/* `entry` is the series' entry in the summary, with a point for each of `sizes`. */
json_t *jb_query_verdict_json(const json_t *entry, const jb_picks *sizes, size_t count);
