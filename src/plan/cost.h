/* Predicts a strategy's time from a machine's measured costs. docs/planner.md gives the formulas.
 */
#pragma once

#include "plan/footprint.h"

enum { JB_MOST_COST_POINTS = 16, JB_COSTED_WIDTHS = 2, JB_COSTED_STRATEGIES = JB_SHUFFLE_HASH + 1 };

/* Seconds per row, without communication, where one rank's build side has `table_bytes`. */
typedef struct {
    double table_bytes, per_build_row, per_probe_row;
} jb_cost_point;

typedef struct {
    jb_cost_point points[JB_MOST_COST_POINTS]; /* by rising size */
    size_t count;
} jb_cost_curve;

typedef struct {
    double latency, per_byte; /* seconds: for a call, and for each byte that one rank receives */
} jb_link_cost;

typedef struct {
    uint64_t ranks, nodes;
    jb_link_cost broadcast, all_to_all;
    uint64_t row_bytes[JB_COSTED_WIDTHS]; /* rising */
    jb_cost_curve curves[JB_COSTED_STRATEGIES][JB_COSTED_WIDTHS];
} jb_calibration;

/* For the strategies that need an equality. */
double jb_predict_seconds(const jb_calibration *calibration, const jb_workload *workload,
                          jb_strategy strategy, jb_side build_side);
