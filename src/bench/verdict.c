#include "bench/verdict.h"

#include "base/memory.h"
#include "bench/findings.h"
#include "files/json_file.h"

#include <float.h>
#include <stdlib.h>

static const char *why_idle(const jb_series *s) {
    const jb_situation *rules = &s->policy.estimated;
    bool ever_fitted = false, was_run = false;
    for (const jb_size_point *point = s->points; point < s->points + s->count; point++) {
        const json_t *run = point->runs[jb_plan_number(JB_BROADCAST_HASH, JB_DIM)];
        was_run |= run != NULL;
        ever_fitted |= jb_field(run, "seconds.join") != NULL;
    }
    if (s->policy.forced)
        return "--strategy bypasses the threshold";
    if (s->plans_by_cost)
        return "the cost planner does not use one";
    if (jb_plan_by_rules(rules).hinted)
        return "a hint decides the plan, whatever the threshold";
    if (rules->how == JB_FULL_OUTER && rules->has_equality)
        return "the rules broadcast neither side of a full join";
    if (was_run && !ever_fitted)
        return "a broadcast fitted in memory at none of these sizes";
    return "at these sizes, it does not decide whether a table is broadcast";
}

static bool is_timed_once(const jb_series *s) {
    for (size_t i = 0; i < s->picks->count; i++)
        if (s->picks->picks[i].seconds.high == DBL_MAX)
            return true;
    return false;
}

static bool lacks_sort_merge(const jb_series *s) {
    for (size_t i = 0; i < s->count; i++)
        if (s->points[i].runs[jb_plan_number(JB_SORT_MERGE, JB_DIM)])
            return false;
    return s->policy.estimated.has_equality;
}

/* NULL where there is advice to give. */
static const char *why_withheld(const jb_series *s, const json_t *entry, jb_grounds grounds) {
    if (jb_has_empty_table(entry))
        return "a table is empty, so there is no tipping point to find";
    if (s->policy.estimated.ranks == 1)
        return "on one rank no row moves; sweep on as many ranks as the real join will have";
    if (grounds != JB_THRESHOLD_IS_IDLE && lacks_sort_merge(s))
        return "sort-merge, which the rules take above the threshold, was not run";
    switch (grounds) {
    case JB_THRESHOLD_IS_IDLE:
        return why_idle(s);
    case JB_BROADCAST_NOT_TIMED:
        return "the broadcast that the rules would pick was not timed";
    case JB_RIVAL_NOT_TIMED:
        return "the plan that the rules take above the threshold was not run";
    case JB_TIE:
        return is_timed_once(s) ? "one repeat cannot tell a difference from noise; raise --repeat"
                                : "it is a tie within noise at every size; raise --repeat, or "
                                  "widen --dim-sizes";
    default:
        return NULL;
    }
}

static char *why_advised(const jb_advice *advice, int64_t in_force) {
    if (advice->grounds == JB_AT_THE_CROSSING) {
        bool is_inside = advice->threshold != in_force && (double)in_force >= advice->low &&
                         (double)in_force < advice->high;
        return jb_format("it is the crossing, which lies between %s and %s as the planner counts "
                         "bytes%s",
                         jb_size_text((uint64_t)advice->low).text,
                         jb_size_text((uint64_t)advice->high).text,
                         is_inside ? "; the threshold in force lies there too" : "");
    }
    if (advice->grounds == JB_EVIDENCE_CONFLICTS)
        return jb_format("%s would gain at one size, but lose or take an untimed plan at another",
                         advice->threshold == in_force ? "a change" : "a larger change");
    if (advice->threshold == in_force)
        return jb_format("nothing that was measured speaks against it");
    return jb_format("it is the nearest to %s that agrees with what was measured; sweep %s sizes "
                     "to find the crossing",
                     jb_exact_size_text(in_force).text,
                     advice->threshold > in_force ? "larger" : "smaller");
}

json_t *jb_verdict_json(const jb_series *series, const json_t *entry) {
    int64_t in_force = series->policy.estimated.threshold;
    jb_advice advice = jb_advise(series->picks, series->count, in_force);
    const char *withheld = why_withheld(series, entry, advice.grounds);
    bool sets = !withheld && advice.threshold != in_force;
    char *reason = withheld ? jb_format("%s", withheld) : why_advised(&advice, in_force);
    char *option = jb_format("--threshold %s", jb_exact_size_text(advice.threshold).text);

    json_t *sentences = json_array();
    jb_tell_crossings(series, entry, sentences);
    json_array_append_new(
        sentences, withheld ? json_sprintf("No threshold is advised: %s.", reason)
                            : json_sprintf("%s %s (%s).", sets ? "Use" : "Keep", option, reason));
    jb_tell_findings(series, entry, sentences);
    json_t *verdict =
        json_pack("{s:s, s:o?, s:s?, s:s, s:o}", "action",
                  withheld ? "withheld"
                  : sets   ? "set"
                           : "keep",
                  "threshold", withheld ? NULL : json_integer(advice.threshold), "option",
                  sets ? option : NULL, "reason", reason, "sentences", sentences);
    free(option);
    free(reason);
    return verdict;
}
