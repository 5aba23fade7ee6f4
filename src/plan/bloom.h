/* Whether a shuffle first drops the rows of one side that a Bloom filter of the other's keys rules
 * out. Pure. */
#pragma once

#include "plan/cost.h"

typedef enum { JB_BLOOM_AUTO, JB_BLOOM_ON, JB_BLOOM_OFF, JB_BLOOM_MODES } jb_bloom_mode;
extern const char *const jb_bloom_mode_names[JB_BLOOM_MODES];

/* Spark's rule. `is_filtered` says which sides have a filter, and `scanned` is their bytes before
 * it. Returns the side to prune, or JB_SIDES. */
jb_side jb_pruned_by_rules(const jb_situation *situation, const bool is_filtered[JB_SIDES],
                           const uint64_t scanned[JB_SIDES]);

/* 0 where a share of the memory holds none that is of use. */
uint64_t jb_bloom_filter_bytes(uint64_t keys, uint64_t memory_limit);

/* Of a filter of the probe side's `keys` that are not hot, for the build side. 0 where it would
 * hold few rows back, weigh more on a rank's link than they do, or not fit `room`. */
uint64_t jb_cold_filter_bytes(uint64_t keys, uint64_t build_rows, uint64_t row_bytes,
                              uint64_t ranks, uint64_t room);

/* Of a shuffle in which that share of the pruned side's rows passes the filter. */
double jb_predict_with_bloom(const jb_calibration *calibration, const jb_workload *workload,
                             jb_strategy strategy, jb_side pruned, double passing_share);
