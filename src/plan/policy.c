#include "plan/policy.h"

#include "base/units.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A search takes about as long as comparing a row with this many, in vectors. */
enum { FEWEST_INDEXED_ROWS = 256 };
/* Enough to pay for the sample that tells. */
static const double clearly_faster = 0.9;

jb_status jb_check_strategy(const jb_situation *situation, jb_strategy strategy) {
    if (jb_needs_equality(strategy) && !situation->has_equality)
        return jb_fail(JB_USAGE,
                       "%s needs an equality in --on; without one, use "
                       "broadcast_nested_loop or cartesian, or for ranges broadcast_range",
                       jb_strategy_names[strategy]);
    if (strategy == JB_CARTESIAN && situation->how != JB_INNER)
        return jb_fail(JB_USAGE,
                       "cartesian does only inner joins; for --how %s, use "
                       "broadcast_nested_loop",
                       jb_join_type_names[situation->how]);
    return JB_OK;
}

static jb_plan forced_plan(const jb_policy *policy) {
    jb_plan plan = {.strategy = policy->forced_strategy, .reason = "forced, bypassing the planner"};
    plan.build_side = jb_has_build_side(plan.strategy) ? policy->forced_side
                                                       : jb_smaller_side(&policy->estimated);
    return plan;
}

/* Replaces a plan that no hint chose with the one of the lowest predicted time. */
static void choose_by_cost(const jb_policy *policy, const jb_situation *situation,
                           const jb_workload *workload, jb_plan *plan) {
    if (!policy->calibration || plan->hinted)
        return;
    jb_side smaller = jb_smaller_side(situation);
    if (situation->has_inequality && !situation->has_equality &&
        workload->rows[smaller] >= FEWEST_INDEXED_ROWS)
        *plan = (jb_plan){JB_BROADCAST_RANGE, smaller,
                          .reason = "cost planner: searching ranges beats testing every pair"};
    if (!situation->has_equality)
        return;
    *plan = (jb_plan){.build_side = smaller};
    double least = INFINITY;
    for (jb_strategy strategy = 0; strategy < (jb_strategy)JB_COSTED_STRATEGIES; strategy++) {
        double seconds = jb_predict_seconds(policy->calibration, workload, strategy, smaller);
        if (seconds < least && !(jb_broadcasts(strategy) && situation->too_big[smaller])) {
            least = seconds;
            plan->strategy = strategy;
        }
    }
    snprintf(plan->reason, sizeof plan->reason, "cost planner: the lowest predicted time, %s",
             jb_seconds_text(least).text);
}

static jb_plan plan_for(const jb_policy *policy, const jb_situation *situation,
                        const jb_workload *workload) {
    jb_plan plan = jb_plan_by_rules(situation);
    choose_by_cost(policy, situation, workload, &plan);
    return plan;
}

jb_plan jb_initial_plan(const jb_policy *policy, const jb_workload *estimated) {
    return policy->forced ? forced_plan(policy) : plan_for(policy, &policy->estimated, estimated);
}

jb_situation jb_measured_situation(const jb_policy *policy, const jb_workload *measured,
                                   const uint64_t bytes[JB_SIDES]) {
    jb_situation situation = policy->estimated;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        situation.bytes[side] = bytes[side];
        situation.too_big[side] = !jb_predict_footprint(measured, JB_BROADCAST_HASH, side).fits;
    }
    return situation;
}

static jb_plan with_preface(jb_plan plan, const char *preface) {
    char *reason = jb_format("%s; then %s", preface, plan.reason);
    snprintf(plan.reason, sizeof plan.reason, "%s", reason);
    free(reason);
    return plan;
}

static bool same_choice(const jb_plan *a, const jb_plan *b) {
    return a->strategy == b->strategy &&
           (a->build_side == b->build_side || !jb_has_build_side(a->strategy));
}

static bool is_above(uint64_t bytes, int64_t threshold) {
    return threshold < 0 || bytes > (uint64_t)threshold;
}

static jb_plan adapt(const jb_policy *policy, const jb_plan *initial, const jb_workload *measured,
                     jb_situation situation) {
    if (policy->forced || !policy->adaptive || initial->hinted)
        return *initial;
    situation.threshold = policy->adaptive_threshold;
    jb_plan again = plan_for(policy, &situation, measured);
    uint64_t built = situation.bytes[initial->build_side];
    bool outgrown =
        is_above(built, policy->estimated.threshold) && is_above(built, situation.threshold);
    bool by_cost = policy->calibration && (situation.has_equality || situation.has_inequality);
    bool switches =
        by_cost || (jb_broadcasts(initial->strategy) ? outgrown : jb_broadcasts(again.strategy));
    return switches && !same_choice(initial, &again)
               ? with_preface(again, "adaptive: planned again on the measured sizes")
               : *initial;
}

static bool falls_back(const jb_policy *policy, const jb_plan *plan, const jb_situation *measured) {
    return !policy->forced && plan->strategy == JB_BROADCAST_HASH &&
           measured->too_big[plan->build_side];
}

jb_plan jb_final_plan(const jb_policy *policy, const jb_plan *initial, const jb_workload *measured,
                      const jb_situation *situation) {
    jb_plan plan = adapt(policy, initial, measured, *situation);
    if (!jb_has_build_side(plan.strategy))
        plan.build_side = jb_smaller_side(situation);
    if (!falls_back(policy, &plan, situation))
        return plan;
    char preface[JB_REASON_SIZE];
    snprintf(
        preface, sizeof preface,
        "fallback: a broadcast of %s needs %s per rank, which does not fit the %s",
        jb_name_of_side(situation, plan.build_side),
        jb_size_text(jb_predict_footprint(measured, plan.strategy, plan.build_side).memory).text,
        measured->per_node ? "memory limit or the node's shared memory" : "memory limit");
    return with_preface(plan_for(policy, situation, measured), preface);
}

bool jb_prefer_filtered_shuffle(const jb_policy *policy, const jb_workload *measured,
                                double passing_share, jb_plan *plan) {
    if (!policy->calibration || policy->forced || !policy->adaptive || plan->hinted ||
        policy->bloom == JB_BLOOM_OFF || plan->strategy != JB_BROADCAST_HASH ||
        measured->joins_in_place)
        return false;
    double least = clearly_faster * jb_predict_seconds(policy->calibration, measured,
                                                       plan->strategy, plan->build_side);
    for (jb_strategy shuffle = 0; shuffle < (jb_strategy)JB_COSTED_STRATEGIES; shuffle++) {
        if (jb_broadcasts(shuffle))
            continue;
        double seconds = jb_predict_with_bloom(policy->calibration, measured, shuffle,
                                               jb_other_side(plan->build_side), passing_share);
        plan->strategy = seconds < least ? shuffle : plan->strategy;
        least = fmin(least, seconds);
    }
    if (jb_broadcasts(plan->strategy))
        return false;
    snprintf(plan->reason, sizeof plan->reason,
             "adaptive: few sampled rows match; then cost planner: the lowest predicted time, %s "
             "with a Bloom filter",
             jb_seconds_text(least).text);
    return true;
}

jb_plan jb_pick_by_rules(const jb_policy *policy, const jb_situation *measured) {
    jb_policy by_rules = *policy;
    by_rules.calibration = NULL;
    jb_plan initial = jb_initial_plan(&by_rules, NULL);
    jb_plan plan = adapt(&by_rules, &initial, NULL, *measured);
    return falls_back(policy, &plan, measured) ? jb_plan_by_rules(measured) : plan;
}

int64_t jb_next_deciding_threshold(const jb_policy *policy, const jb_situation *measured) {
    const jb_situation *both[] = {&policy->estimated, measured};
    int64_t next = INT64_MAX;
    for (size_t i = 0; i < 2; i++) {
        for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
            /* From these up, the side is small enough to broadcast, and for shuffle hash. */
            uint64_t bytes = both[i]->bytes[side], edges[] = {bytes, bytes / measured->ranks + 1};
            for (size_t j = 0; j < (measured->prefer_sort_merge ? 1U : 2U); j++)
                if ((int64_t)edges[j] > policy->estimated.threshold && (int64_t)edges[j] < next)
                    next = (int64_t)edges[j];
        }
    }
    return next;
}
