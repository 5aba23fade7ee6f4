/* Which runs of two folders or records are of the same join on the same data. */
#pragma once

#include <jansson.h>

/* Takes what jb_read_runs gave. Returns a list of {"before": run, "after": run}, and sets
 * `is_paired` in those runs. Where a run could have several partners, two are paired if neither has
 * one with a closer set-up. */
json_t *jb_pair_runs(json_t *before, json_t *after);

/* The first field of the join or the data in which two runs differ, or "strategy". */
const char *jb_why_unpaired(const json_t *before, const json_t *after);
