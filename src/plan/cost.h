/* Predicts a strategy's time from a machine's measured costs. docs/predictions.md gives the
 * formulas. */
#pragma once

#include "plan/traffic.h"

enum { JB_MOST_COST_POINTS = 16, JB_COSTED_WIDTHS = 2, JB_COSTED_STRATEGIES = JB_SHUFFLE_HASH + 1 };

/* Seconds per row, without communication, where one rank's build side has `table_bytes`. */
typedef struct {
    double table_bytes, per_build_row, per_probe_row;
} jb_cost_point;

typedef struct {
    jb_cost_point points[JB_MOST_COST_POINTS]; /* by rising size */
    size_t count;
} jb_cost_curve;

/* Seconds for a call, and for each byte that one rank receives. */
typedef struct {
    jb_link_cost broadcast, all_to_all;
} jb_collective_costs;

typedef struct {
    uint64_t ranks, nodes;
    bool is_simulated, leaves_out_computing;
    jb_collective_costs all_ranks;
    uint64_t row_bytes[JB_COSTED_WIDTHS]; /* rising */
    jb_cost_curve curves[JB_COSTED_STRATEGIES][JB_COSTED_WIDTHS];

    /* These are 0 where they were not measured. */
    jb_collective_costs within_node; /* in a job of several nodes */
    jb_link_cost network;            /* as in jb_links */
    uint64_t l2_bytes, l3_bytes;     /* a rank's share */
    jb_cost_curve dense;             /* of the broadcast; these two are for the narrower rows */
    jb_cost_curve unmatched[JB_COSTED_STRATEGIES];

    jb_links links; /* what predictions use: jb_calibrated_links, or another network */
} jb_calibration;

static inline uint64_t jb_calibrated_per_node(const jb_calibration *calibration) {
    return jb_divide_up(calibration->ranks, calibration->nodes);
}

/* Whether those within a node were measured. If not, jb_calibrated_links assumes them. */
bool jb_has_node_links(const jb_calibration *calibration);
jb_links jb_calibrated_links(const jb_calibration *calibration);
/* Leaves `machine` as it is where the calibration names none. */
void jb_use_calibrated_caches(const jb_calibration *calibration, jb_machine *machine);

typedef struct {
    double computing, communicating, spilling;
} jb_predicted_time;

/* For the strategies that need an equality: the parts, and their sum. */
jb_predicted_time jb_predict_time(const jb_calibration *calibration, const jb_workload *workload,
                                  jb_strategy strategy, jb_side build_side);
double jb_predict_seconds(const jb_calibration *calibration, const jb_workload *workload,
                          jb_strategy strategy, jb_side build_side);
/* For a row that finds nothing in a broadcast table of that size. */
double jb_seconds_per_miss(const jb_calibration *calibration, double table_bytes);
