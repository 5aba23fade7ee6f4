/* What to do about the threshold, and a series' answer in plain sentences. The terminal and the
 * report show these as they are. */
#pragma once

#include "bench/series.h"

/* `entry` is the series' entry in the summary, with all but the verdict. */
json_t *jb_verdict_json(const jb_series *series, const json_t *entry);
