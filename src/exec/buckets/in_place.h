/* Joins two tables whose rows already lie in the same buckets, without moving any.
 *
 * A bucket that is sorted by a simple key is cut, between two keys, into pieces that suit the
 * cache. Its keys serve as their own codes, and so a sort-merge join has only to merge. Any other
 * bucket is hashed whole. */
#pragma once

#include "exec/joins/strategy.h"

/* Whether the join's equalities are of these columns of that side, in this order, and give their
 * codes. */
bool jb_joins_by(const jb_join *join, jb_side side, const jb_column *const *keys, size_t count);

/* Sets `is_placed` and `joins_in_place`, from how the inputs lie. */
void jb_describe_placement(const jb_join *join, jb_relation *const inputs[JB_SIDES],
                           jb_workload *workload);

static inline bool jb_joins_in_place(const jb_step *step) {
    jb_strategy strategy = step->final.plan.strategy;
    return step->final.workload.joins_in_place && jb_needs_equality(strategy) &&
           !jb_broadcasts(strategy);
}

jb_strategy_function jb_join_in_place;
