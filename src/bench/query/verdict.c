#include "bench/query/verdict.h"

#include "base/region.h"
#include "base/units.h"
#include "files/json_file.h"

#include <float.h>
#include <string.h>

static const char *why_idle(const json_t *options) {
    if (*jb_text_field(options, "strategy"))
        return "--strategy bypasses the threshold";
    return strcmp(jb_text_field(options, "planner"), "cost") == 0
               ? "the cost planner does not use one"
               : "every threshold gives the same plan";
}

/* NULL where there is advice to give. */
static const char *why_withheld(const json_t *entry, const jb_picks *sizes, size_t count) {
    bool changes = false, is_whole = true, differs = false, is_timed_once = false;
    for (const jb_picks *size = sizes; size < sizes + count; size++) {
        const jb_pick *end = size->picks + size->count;
        changes |= size->count > 1;
        for (const jb_pick *pick = size->picks; pick < end; pick++) {
            is_whole &= pick->is_timed;
            is_timed_once |= pick->seconds.high == DBL_MAX;
            for (const jb_pick *other = size->picks; other < end; other++)
                differs |= jb_is_clearly_faster(pick->seconds, other->seconds);
        }
    }
    if (jb_count_field(entry, "ranks") == 1)
        return "on one rank no row moves; sweep on as many ranks as the real query will have";
    if (!changes)
        return why_idle(jb_field(entry, "options"));
    if (!is_whole)
        return "some plans have not been timed yet; run the sweep again to finish it";
    if (is_timed_once)
        return "one repeat cannot tell a difference from noise; raise --repeat";
    return differs ? NULL : "all plans tie within noise; raise --repeat";
}

static const char *loss_text(jb_region *region, const json_t *point, int64_t in_force) {
    const json_t *loss = jb_field(point, "loss");
    jb_label threshold = jb_exact_size_text(in_force);
    if (!json_is_object(loss))
        return jb_region_format(region, "The plan at %s has not been timed.", threshold.text);
    if (!json_is_true(jb_field(loss, "is_clear")))
        return jb_region_format(region, "At %s, nothing is lost beyond noise.", threshold.text);
    return jb_region_format(region, "At %s, the query takes %s more, or %.2f times as long.",
                            threshold.text, jb_seconds_text(jb_real_field(loss, "seconds")).text,
                            jb_real_field(loss, "ratio"));
}

/* Whether the best plan of one size is not among the best of the next. */
static bool best_changes(const json_t *before, const json_t *after) {
    const json_t *range = NULL;
    size_t i = 0;
    json_array_foreach(jb_field(after, "ranges"), i, range) {
        if (json_is_true(jb_field(range, "is_best")) &&
            json_equal(jb_field(range, "plan"), jb_field(before, "best.plan")))
            return false;
    }
    return true;
}

static void tell_sizes(jb_region *region, const json_t *entry, int64_t in_force,
                       json_t *sentences) {
    const char *grown = jb_text_field(entry, "grow");
    const json_t *point = NULL, *points = jb_field(entry, "points"),
                 *held = json_array_get(points, 0);
    size_t i = 0;
    json_array_foreach(points, i, point) {
        jb_label size = jb_size_text(jb_count_field(point, "dim_bytes"));
        json_array_append_new(
            sentences,
            json_sprintf("%s best thresholds: %s, at %s. %s",
                         *grown ? jb_region_format(region, "With %s at %s, the", grown, size.text)
                                : "The",
                         jb_text_field(point, "best.label"),
                         jb_seconds_text(jb_real_field(point, "best.seconds")).text,
                         loss_text(region, point, in_force)));
    }
    for (i = 1; i < json_array_size(points); i++) {
        point = json_array_get(points, i);
        if (!best_changes(held, point))
            continue;
        held = point;
        json_array_append_new(
            sentences,
            json_sprintf(
                "As %s grows from %s to %s, the best plan becomes: %s.", grown,
                jb_size_text(jb_count_field(json_array_get(points, i - 1), "dim_bytes")).text,
                jb_size_text(jb_count_field(point, "dim_bytes")).text,
                jb_text_field(point, "best.plan")));
    }
    if (json_array_size(points) > 1 && held == json_array_get(points, 0))
        json_array_append_new(
            sentences,
            json_sprintf("One plan stays among the best at all these sizes of %s.", grown));
}

static const char *why_kept(const json_t *entry) {
    const json_t *point = NULL;
    size_t i = 0;
    json_array_foreach(jb_field(entry, "points"), i, point) {
        if (json_is_true(jb_field(point, "loss.is_clear")))
            return "a change would gain at one size, but lose at another";
    }
    return "nothing that was measured speaks against it";
}

json_t *jb_query_verdict_json(const json_t *entry, const jb_picks *sizes, size_t count) {
    int64_t in_force = json_integer_value(jb_field(entry, "threshold"));
    const char *withheld = why_withheld(entry, sizes, count);
    int64_t threshold = withheld ? in_force : jb_advise_among_plans(sizes, count, in_force);
    bool sets = threshold != in_force;
    jb_region region = {0};
    const char *option =
        jb_region_format(&region, "--threshold %s", jb_exact_size_text(threshold).text);
    const char *reason =
        withheld ? withheld
        : !sets
            ? why_kept(entry)
            : jb_region_format(
                  &region, "of those that gain the most and lose nowhere, it is the nearest to %s",
                  jb_exact_size_text(in_force).text);
    json_t *sentences = json_array();
    tell_sizes(&region, entry, in_force, sentences);
    json_array_append_new(
        sentences, withheld ? json_sprintf("No threshold is advised: %s.", reason)
                            : json_sprintf("%s %s (%s).", sets ? "Use" : "Keep", option, reason));
    json_array_append_new(
        sentences,
        json_sprintf(
            "These are joinbench's %stimes on this machine. They do not transfer to Spark, "
            "which counts bytes and pays for a shuffle differently.",
            jb_field(entry, "simulated") ? "simulated " : ""));
    json_t *verdict = json_pack("{s:s, s:o?, s:s?, s:s, s:o}", "action",
                                withheld ? "withheld"
                                : sets   ? "set"
                                         : "keep",
                                "threshold", withheld ? NULL : json_integer(threshold), "option",
                                sets ? option : NULL, "reason", reason, "sentences", sentences);
    jb_region_free(&region);
    return verdict;
}
