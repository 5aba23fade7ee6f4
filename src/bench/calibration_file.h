/* A machine's costs as JSON; docs/predictions.md gives the format. */
#pragma once

#include "plan/cost.h"

#include <jansson.h>

json_t *jb_calibration_json(const jb_calibration *calibration);
/* Checks every field. The message of a failure says what is wrong, but not with which file. */
jb_status jb_calibration_from_json(const json_t *json, jb_calibration *calibration);
