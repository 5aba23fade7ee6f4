/* Who decides, and when: a forced strategy, Spark's rules or the cost model, first on estimates and
 * then again on what was measured. Pure, like the rules. */
#pragma once

#include "plan/bloom.h"
#include "plan/cost.h"

typedef struct {
    jb_situation estimated;
    bool forced;
    jb_strategy forced_strategy;
    jb_side forced_side;
    bool adaptive;
    int64_t adaptive_threshold;
    const jb_calibration *calibration; /* NULL for Spark's rules */
    jb_bloom_mode bloom;
} jb_policy;

/* Fails with JB_USAGE where a strategy cannot run the join at all. */
jb_status jb_check_strategy(const jb_situation *situation, jb_strategy strategy);

/* The plan from estimates, which like Spark's takes no account of memory. */
jb_plan jb_initial_plan(const jb_policy *policy, const jb_workload *estimated);

/* The situation after the filters have run: `bytes` are the measured sizes. */
jb_situation jb_measured_situation(const jb_policy *policy, const jb_workload *measured,
                                   const uint64_t bytes[JB_SIDES]);

/* Adapts to the measured sizes, and falls back from a broadcast that does not fit. A forced plan
 * stays as it is. */
jb_plan jb_final_plan(const jb_policy *policy, const jb_plan *initial, const jb_workload *measured,
                      const jb_situation *situation);

/* Where the cost planner's final plan is a broadcast, and a shuffle is clearly faster if only
 * `passing_share` of the larger side gets through a Bloom filter: changes the plan, and says so. */
bool jb_prefer_filtered_shuffle(const jb_policy *policy, const jb_workload *measured,
                                double passing_share, jb_plan *plan);

/* The strategy and side of the final plan under Spark's rules, which needs no workload. */
jb_plan jb_pick_by_rules(const jb_policy *policy, const jb_situation *measured);

/* The next threshold above the policy's at which that pick can change; INT64_MAX for none. */
int64_t jb_next_deciding_threshold(const jb_policy *policy, const jb_situation *measured);
