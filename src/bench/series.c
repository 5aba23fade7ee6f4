#include "bench/series.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "files/json_file.h"
#include "plan/spelling.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void copy_field(const json_t *from, const char *path, json_t *to) {
    json_t *value = jb_field(from, path);
    for (const char *dot; value && (dot = strchr(path, '.')); path = dot + 1) {
        char *name = jb_format("%.*s", (int)(dot - path), path);
        if (!json_object_get(to, name))
            json_object_set_new(to, name, json_object());
        to = json_object_get(to, name);
        free(name);
    }
    if (value)
        json_object_set(to, path, value);
}

static json_t *kept_run(const json_t *record) {
    static const char *const fields[] = {"point.dim_rows",         "point.dim_bytes",
                                         "point.refined",          "point.measured_match_rate",
                                         "plan.strategy",          "plan.build_side",
                                         "plan.estimated_bytes",   "plan.measured_bytes",
                                         "planner.strategy",       "planner.build_side",
                                         "planner.too_big",        "seconds.join.median",
                                         "seconds.join.low",       "seconds.join.high",
                                         "seconds.join.confidence"};
    json_t *kept = json_object();
    for (size_t i = 0; i < JB_COUNT_OF(fields); i++)
        copy_field(record, fields[i], kept);
    return kept;
}

void jb_keep_for_series(json_t *runs, const json_t *record) {
    static const char *const of_the_series[] = {"point",
                                                "ranks",
                                                "nodes",
                                                "config.planner",
                                                "config.resize",
                                                "plan.threshold",
                                                "config.adaptive-threshold",
                                                "machine.oversubscribed"};
    json_t *kept = kept_run(record);
    for (size_t i = 0; json_array_size(runs) == 0 && i < JB_COUNT_OF(of_the_series); i++)
        copy_field(record, of_the_series[i], kept);
    if (jb_field(record, "other_side"))
        json_object_set_new(kept, "other_side", kept_run(jb_field(record, "other_side")));
    json_array_append_new(runs, kept);
}

jb_label jb_plan_name(int plan) {
    jb_strategy strategy = (jb_strategy)(plan / JB_SIDES);
    bool is_sided = jb_has_build_side(strategy);
    jb_label name;
    snprintf(name.text, sizeof name.text, "%s%s%s", jb_strategy_names[strategy],
             is_sided ? ":" : "", is_sided ? jb_side_names[plan % JB_SIDES] : "");
    return name;
}

static bool says(const json_t *object, const char *path, const char *text) {
    return strcmp(jb_text_field(object, path), text) == 0;
}

/* -1 for a strategy that this release does not know. */
static int plan_in(const json_t *plan) {
    for (jb_strategy strategy = 0; strategy < JB_STRATEGIES; strategy++)
        if (says(plan, "strategy", jb_strategy_names[strategy]))
            return jb_plan_number(strategy, says(plan, "build_side", "fact") ? JB_FACT : JB_DIM);
    return -1;
}

static jb_size_point *point_for(jb_series *s, const json_t *record) {
    uint64_t rows = jb_count_field(record, "point.dim_rows");
    size_t at = 0;
    while (at < s->count && s->points[at].rows < rows)
        at++;
    if (at == s->count || s->points[at].rows != rows) {
        s->points = jb_resize(s->points, s->count + 1, sizeof *s->points);
        memmove(s->points + at + 1, s->points + at, (s->count++ - at) * sizeof *s->points);
        s->points[at] = (jb_size_point){
            .record = record, .rows = rows, .bytes = jb_count_field(record, "point.dim_bytes")};
    }
    return &s->points[at];
}

jb_interval jb_interval_of(const jb_series *series, const json_t *run) {
    const json_t *join = jb_field(run, "seconds.join"), *confidence = jb_field(join, "confidence");
    if (!join)
        return (jb_interval){INFINITY, INFINITY, INFINITY};
    jb_interval timing = {jb_real_field(join, "median"), jb_real_field(join, "low"),
                          jb_real_field(join, "high")};
    bool is_single = confidence && json_number_value(confidence) < 0.25;
    if (is_single && timing.low == timing.high && !series->is_exact)
        return (jb_interval){timing.median, 0, DBL_MAX};
    return timing;
}

int jb_fastest_plan(const jb_series *series, const jb_size_point *point, unsigned among) {
    int best = -1;
    for (int plan = 0; plan < JB_PLANS; plan++)
        if (among >> (plan / JB_SIDES) & 1 && point->runs[plan] &&
            (best < 0 || jb_interval_of(series, point->runs[plan]).median <
                             jb_interval_of(series, point->runs[best]).median))
            best = plan;
    return best;
}

/* The options were accepted when the sweep ran, so reading them again cannot fail. */
static void read_policy(jb_series *s) {
    const json_t *options = jb_field(s->example, "point.options");
    const json_t *hints = jb_field(options, "hint"), *own = jb_field(options, "adaptive-threshold");
    jb_situation *rules = &s->policy.estimated;
    for (jb_join_type how = 0; how < JB_JOIN_TYPES; how++)
        if (says(s->example, "point.how", jb_join_type_names[how]))
            rules->how = how;
    const char *on = *jb_text_field(options, "on") ? jb_text_field(options, "on") : "key";
    jb_request request = {0};
    rules->has_equality =
        jb_parse_join_condition(on, &request.on) != JB_OK || jb_has_equality(&request.on);
    jb_request_free(&request);
    rules->threshold = json_integer_value(jb_field(s->example, "plan.threshold"));
    rules->prefer_sort_merge = !says(options, "prefer-sort-merge", "off");
    rules->ranks = jb_max(1, jb_count_field(s->example, "ranks"));
    for (size_t i = 0; i < json_array_size(hints); i++)
        if (json_is_string(json_array_get(hints, i)))
            (void)jb_add_hint(json_string_value(json_array_get(hints, i)), rules);
    if (*jb_text_field(options, "strategy"))
        (void)jb_force_strategy(jb_text_field(options, "strategy"), &s->policy);
    s->policy.adaptive = !says(options, "adaptive", "off");
    s->policy.adaptive_threshold = own ? json_integer_value(own) : rules->threshold;
    const json_t *given = jb_field(s->example, "config.adaptive-threshold");
    s->has_own_adaptive_threshold = own || (given && !json_is_null(given));
    s->plans_by_cost = says(s->example, "config.planner", "cost") && rules->has_equality;
    s->is_exact = json_is_false(jb_field(s->example, "point.simulated.compute"));
}

/* Older records do not say, and then a broadcast of dim that did not fit stands in. */
static bool is_too_big(const jb_size_point *point, const uint64_t bytes[JB_SIDES], jb_side side) {
    const json_t *stated = jb_field(point->record, "planner.too_big");
    const json_t *run = point->runs[jb_plan_number(JB_BROADCAST_HASH, JB_DIM)];
    if (stated)
        return json_is_true(json_object_get(stated, jb_side_names[side]));
    return run && !jb_field(run, "seconds.join") && bytes[side] >= bytes[JB_DIM];
}

static void add_pick(const jb_series *s, const jb_size_point *point, int64_t from, int plan,
                     jb_picks *picks) {
    if (picks->count == 0 || picks->picks[picks->count - 1].plan != plan)
        picks->picks[picks->count++] =
            (jb_pick){from, plan, jb_broadcasts((jb_strategy)(plan / JB_SIDES)),
                      point->runs[plan] != NULL, jb_interval_of(s, point->runs[plan])};
}

static void find_picks(const jb_series *s, jb_size_point *point, jb_picks *picks) {
    jb_policy policy = s->policy;
    jb_situation measured = policy.estimated;
    const json_t *plan = jb_field(point->record, "plan");
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        const char *name = jb_side_names[side];
        policy.estimated.bytes[side] = jb_count_field(jb_field(plan, "estimated_bytes"), name);
        measured.bytes[side] = jb_count_field(jb_field(plan, "measured_bytes"), name);
        bool adapts = policy.adaptive && !s->has_own_adaptive_threshold;
        point->planner_bytes[side] = adapts ? measured.bytes[side] : policy.estimated.bytes[side];
    }
    for (jb_side side = JB_FACT; side < JB_SIDES; side++)
        measured.too_big[side] = is_too_big(point, measured.bytes, side);
    int recorded = plan_in(jb_field(point->record, "planner"));
    if (s->plans_by_cost && recorded >= 0) {
        add_pick(s, point, -1, recorded, picks);
        return;
    }
    for (int64_t from = -1; from < INT64_MAX;
         from = jb_next_deciding_threshold(&policy, &measured)) {
        policy.estimated.threshold = measured.threshold = from;
        if (!s->has_own_adaptive_threshold)
            policy.adaptive_threshold = from;
        jb_plan pick = jb_pick_by_rules(&policy, &measured);
        add_pick(s, point, from, jb_plan_number(pick.strategy, pick.build_side), picks);
    }
}

jb_series jb_read_series(const json_t *runs) {
    jb_series s = {.example = json_array_get(runs, 0)};
    read_policy(&s);
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *record = json_array_get(runs, i);
        const json_t *both[] = {record, jb_field(record, "other_side")};
        for (size_t j = 0; j < JB_COUNT_OF(both); j++) {
            int plan = plan_in(jb_field(both[j], "plan"));
            if (plan >= 0)
                point_for(&s, record)->runs[plan] = both[j];
        }
    }
    s.picks = jb_new(s.count, sizeof *s.picks);
    for (size_t i = 0; i < s.count; i++)
        find_picks(&s, &s.points[i], &s.picks[i]);
    return s;
}

void jb_series_free(jb_series *series) {
    free(series->points);
    free(series->picks);
}
