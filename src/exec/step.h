/* One run of a join, from the filters to the last result row. */
#pragma once

#include "exec/joins/strategy.h"
#include "plan/policy.h"

typedef struct {
    const jb_policy *policy;
    jb_plan initial;
    jb_workload workload;         /* its rows and memory are replaced by what is measured */
    uint64_t row_bytes[JB_SIDES]; /* of the carried columns, as loaded */
    bool warns;                   /* of a nested loop that will take very long */
} jb_order;

typedef struct {
    jb_plan plan;
    jb_situation measured;
    jb_workload workload;
    jb_hot_keys hot_keys;
} jb_outcome;

/* Collective. Filters, settles the plan before any row has moved, and runs it. A forced broadcast
 * that does not fit fails with JB_NO_MEMORY. The caller resets and reads `engine->meter`. */
jb_status jb_execute(jb_engine *engine, const jb_order *order, jb_sink sink, jb_outcome *outcome);

/* Collective. Only filters and plans. */
jb_status jb_plan_on_data(jb_engine *engine, const jb_order *order, jb_outcome *outcome);
