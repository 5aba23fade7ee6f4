/* The plans that a query takes at different thresholds, and the hints that ask for one of them.
 * Joins are planned again on what a run measures, so only a run can tell the plan. */
#pragma once

#include "bench/query/trial.h"

jb_policy jb_policy_at(const jb_settings *settings, int64_t threshold);

/* Collective, and the same on all ranks. A list of {from_threshold, choices, plan}, from -1 up:
 * `choices` is equal for equal plans, and `plan` is for people. Fails if two results differ. */
jb_status jb_find_plans(jb_query_subject *subject, json_t **ranges);

/* Collective. The SQL, changed so that at the threshold in force its joins are those of `trial`,
 * which has run at `threshold`. It is tried in a run. The caller frees it. */
jb_status jb_hinted_sql(const jb_query_trial *trial, int64_t threshold, char **sql);
