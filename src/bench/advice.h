/* Which threshold the timings support. Pure: what each threshold picks at each size in, a threshold
 * out. At no measured size is the advised one slower than the one in force, beyond noise. */
#pragma once

#include "bench/crossing.h"

#include <stdint.h>

enum { JB_MOST_PICKS = 64 };

/* What the planner takes from this threshold up to the next pick's. */
typedef struct {
    int64_t from_threshold;
    int plan; /* equal for equal plans */
    bool broadcasts, is_timed;
    jb_interval seconds;
} jb_pick;

/* One size's picks, by rising threshold from -1. */
typedef struct {
    jb_pick picks[JB_MOST_PICKS];
    size_t count;
} jb_picks;

const jb_pick *jb_pick_at(const jb_picks *size, int64_t threshold);

typedef enum {
    JB_AT_THE_CROSSING,
    JB_NEAREST_THAT_AGREES, /* which may be the one in force */
    JB_EVIDENCE_CONFLICTS,  /* a change would gain at one size, and may lose at another */
    /* The rest give no threshold. */
    JB_THRESHOLD_IS_IDLE,
    JB_BROADCAST_NOT_TIMED,
    JB_RIVAL_NOT_TIMED,
    JB_TIE,
} jb_grounds;

typedef struct {
    jb_grounds grounds;
    int64_t threshold;
    double low, high; /* the interval of JB_AT_THE_CROSSING */
} jb_advice;

jb_advice jb_advise(const jb_picks *sizes, size_t count, int64_t in_force);

/* For a query, whose sizes have many plans each. Of the thresholds that gain, and lose nowhere, it
 * takes those that noise does not tell from the fastest, and of these the nearest to the one in
 * force, which it returns where there is none. */
int64_t jb_advise_among_plans(const jb_picks *sizes, size_t count, int64_t in_force);
