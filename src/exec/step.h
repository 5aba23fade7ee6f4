/* A join of two relations: how it is to be planned, and what its latest run did. */
#pragma once

#include "exec/relation.h"
#include "plan/policy.h"

enum { JB_NAMED_HOT_KEYS = 8, JB_KEY_TEXT_SIZE = 64 };

typedef struct {
    size_t count;
    struct {
        jb_side side;
        double share; /* of that side's sampled rows */
        char text[JB_KEY_TEXT_SIZE];
    } hottest[JB_NAMED_HOT_KEYS];
    uint64_t filter_bytes, held_back_rows; /* see shuffle/cold_filter.h */
} jb_hot_keys;

/* The same on all ranks. */
typedef struct {
    const char *reason; /* NULL where none was considered */
    bool is_used;
    jb_side pruned;
    uint64_t bytes, dropped_rows;
    double match_rate; /* of a sample of the pruned side's rows; NAN where none was taken */
    double false_positive_rate;
} jb_bloom_outcome;

/* What the planner saw, and what it chose. */
typedef struct {
    jb_workload workload;
    jb_plan plan;
} jb_decision;

/* Owns nothing, and so can be copied to run the same join under another policy. */
typedef struct {
    jb_session *session;
    const jb_join *join;
    jb_relation *inputs[JB_SIDES];
    jb_policy policy;
    jb_decision initial; /* on estimates */

    jb_decision final; /* on the sizes measured after the filters */
    jb_situation measured;
    jb_hot_keys hot_keys;
    jb_bloom_outcome bloom;
    jb_exchange_kind exchange; /* JB_EXCHANGE_AUTO where nothing was shuffled */
    bool has_run;
} jb_step;

/* Collective. Plans on the inputs' whole sizes. Of `policy`, the sizes and ranks do not count. */
jb_step jb_step_of(const jb_join *join, jb_relation *left, jb_relation *right,
                   const jb_policy *policy);
/* Makes the initial plan again, after a change to the policy or the initial workload. */
void jb_step_replan(jb_step *step);
void jb_step_force(jb_step *step, jb_strategy strategy, jb_side build_side);

/* Collective. Filters, settles the plan before any row has moved, and runs it. A forced broadcast
 * that does not fit fails with JB_NO_MEMORY. The caller starts and reads the session's meter. */
jb_status jb_step_run(jb_step *step, jb_sink sink);

/* Collective. Only filters and plans. */
jb_status jb_step_measure(jb_step *step);
