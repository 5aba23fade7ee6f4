/* Runs the strategies that suit a join side by side on the same loaded data. */
#pragma once

#include "bench/subject.h"

/* Collective. On rank 0, `*records` gets one record per strategy, in which `chosen` marks the one
 * that `run` would take. With `broadcasts_dim`, broadcasts send dim even where fact is smaller. */
jb_status jb_compare_strategies(jb_subject *subject, bool broadcasts_dim, json_t **records);
