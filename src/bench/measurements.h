/* The parts of a record that a join's and a query's have in common; see docs/metrics.md. */
#pragma once

#include "bench/timing.h"

#include <jansson.h>

/* On rank 0. Adds `date`, `status`, `machine` and `simulated`. */
void jb_add_circumstances(const jb_session *session, const char *status, json_t *record);

/* Collective; `record` is NULL but on rank 0. Adds `result`, `seconds` with the runs' times under
 * `time_name`, `bytes`, `skew`, `per_rank` and `timeline`. Above 256 ranks, `compacts` shortens
 * `per_rank`. */
void jb_add_measurements(const jb_timing *timing, const char *time_name, bool compacts,
                         json_t *record);
