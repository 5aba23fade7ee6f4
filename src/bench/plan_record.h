/* The parts of a record that planning gives. */
#pragma once

#include "bench/loaded_join.h"

enum { JB_RECORD_FORMAT = 1 };

/* `format`, `config`, `ranks`, `nodes`, `tables` and `plan`. `outcome` is NULL before a run. */
json_t *jb_plan_record(const jb_loaded_join *join, const jb_order *order,
                       const jb_outcome *outcome);

/* What `explain` adds to that: what each strategy would cost, and whether a run would fall back. */
void jb_add_predictions(const jb_loaded_join *join, json_t *record);
