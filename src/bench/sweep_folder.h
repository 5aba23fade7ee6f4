/* A sweep's folder, for rank 0. runs.jsonl is the truth, and sweep.csv and summary.json follow from
 * it. Each is replaced whole, under a lock, so that neither a kill nor another job loses a point.
 */
#pragma once

#include "base/status.h"

#include <jansson.h>

/* Creates the folder if need be, adds `new_records` (which may be NULL) unless their point is there
 * already, and brings the three files up to date. `*records` is then all of them; free it. */
jb_status jb_update_sweep_folder(const char *folder, const json_t *new_records, json_t **records);

bool jb_has_point(const json_t *records, const char *point_id);
