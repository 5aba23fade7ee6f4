/* A series of a sweep, read from its records: at each size, the plans' times and what the planner
 * would pick at any threshold. */
#pragma once

#include "base/units.h"
#include "bench/advice.h"
#include "plan/policy.h"

#include <jansson.h>

/* A plan is a strategy and its build side, which is dim for a strategy that has none. */
enum { JB_PLANS = JB_STRATEGIES * JB_SIDES };

static inline int jb_plan_number(jb_strategy strategy, jb_side side) {
    return (int)strategy * JB_SIDES + (int)(jb_has_build_side(strategy) ? side : JB_DIM);
}

jb_label jb_plan_name(int plan); /* broadcast_hash:dim */

typedef struct {
    const json_t *record; /* any one of the point's */
    uint64_t rows, bytes;
    uint64_t planner_bytes[JB_SIDES];
    const json_t *runs[JB_PLANS]; /* NULL for a plan that was not run */
} jb_size_point;

typedef struct {
    const json_t *example;
    jb_policy policy; /* without sizes or a calibration */
    bool plans_by_cost, has_own_adaptive_threshold;
    bool is_exact;         /* simulated without noise */
    jb_size_point *points; /* by rising size */
    jb_picks *picks;       /* of each point */
    size_t count;
} jb_series;

/* Adds to one series' `runs` the few fields of a record that are read here. */
void jb_keep_for_series(json_t *runs, const json_t *record);

/* Borrows `runs`. */
jb_series jb_read_series(const json_t *runs);
void jb_series_free(jb_series *series);

/* All infinite for a run that did not fit. A single repeat has an unbounded interval. */
jb_interval jb_interval_of(const jb_series *series, const json_t *run);

/* The fastest run of the strategies in the bit set `among`, as a plan; -1 where none was run. */
int jb_fastest_plan(const jb_series *series, const jb_size_point *point, unsigned among);
