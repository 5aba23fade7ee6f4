/* The parts of a record that planning gives. */
#pragma once

#include "bench/subject.h"

enum { JB_RECORD_FORMAT = 1 };

/* `format`, `config`, `ranks`, `nodes`, `tables` and `plan`. `step` is the subject's, or a trial's
 * copy. */
json_t *jb_plan_record(const jb_subject *subject, const jb_step *step, bool is_measured);

/* The time, bytes and memory of one plan, on the job that the subject is planned for. */
json_t *jb_strategy_prediction(const jb_subject *subject, const jb_plan *plan);

/* What `explain` adds to that: what each strategy would cost, and whether a run would fall back. */
void jb_add_predictions(const jb_subject *subject, json_t *record);

/* Whether a record is of a query, and not of a single join. */
bool jb_is_of_query(const json_t *record);
