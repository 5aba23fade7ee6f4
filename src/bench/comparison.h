/* Runs the strategies that suit a join side by side on the same loaded data. */
#pragma once

#include "bench/subject.h"

/* Collective. On rank 0, `*records` gets one record per strategy, in which `chosen` marks the one
 * that `run` would take. With `in_sweep`, the records are compact. */
jb_status jb_compare_strategies(jb_subject *subject, bool in_sweep, json_t **records);

bool jb_is_compared(const jb_subject *subject, jb_strategy strategy);
/* The side that a strategy builds on. A sweep broadcasts dim even where fact is smaller. */
jb_side jb_compared_side(const jb_plan *pick, const jb_situation *sizes, jb_strategy strategy,
                         bool in_sweep);
/* Whether a sweep also times this strategy with fact broadcast, since the planner may pick that. */
bool jb_times_fact_broadcast(const jb_plan *pick, const jb_situation *sizes, jb_strategy strategy);
