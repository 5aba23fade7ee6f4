/* The record of `joinbench diff`, which docs/diff.md describes. */
#pragma once

#include "base/status.h"

#include <jansson.h>

/* Takes what jb_read_runs gave, and the options. Fails where nothing pairs. */
jb_status jb_diff_record(json_t *before, json_t *after, double tolerance, json_t *config,
                         json_t **record);
