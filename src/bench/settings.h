/* A join and how to run it, as the options ask. */
#pragma once

#include "kernel/kernels.h"
#include "plan/policy.h"

#include <jansson.h>

typedef enum { JB_REUSE_NONE, JB_REUSE_ALL, JB_REUSE_QUICKLY_READ } jb_reuse;

typedef struct {
    json_t *config; /* the options as requested, for the record */
    const char *tables[JB_SIDES];
    jb_request request;
    jb_policy policy; /* without the sizes and the rank count */
    jb_calibration calibration;
    int64_t estimates[JB_SIDES]; /* negative where the planner makes its own */
    const char *statistics, *spill_folder;
    uint64_t memory_limit; /* 0 for the default */
    uint64_t round_bytes, repeat;
    const jb_kernels *kernels;
    jb_reuse reuse; /* the tables whose memory a shuffle may overwrite */
    bool handles_skew, broadcasts_per_node;
    bool strategies[JB_STRATEGIES]; /* those to compare; none for all that suit the condition */
} jb_settings;
