#include "bench/summary.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "bench/verdict.h"
#include "files/json_file.h"

#include <math.h>
#include <stdlib.h>

static json_t *bytes_json(double bytes) {
    return isnan(bytes) ? json_null() : json_integer((json_int_t)llround(bytes));
}

/* `*clear` counts the sizes at which the two differ beyond noise. */
static json_t *crossing_json(const jb_series *s, unsigned rivals, json_int_t *clear) {
    jb_duel *duels = jb_new(s->count, sizeof *duels);
    uint64_t *rows = jb_new(s->count, sizeof *rows);
    size_t count = 0;
    for (const jb_size_point *point = s->points; point < s->points + s->count; point++) {
        const json_t *broadcast = point->runs[jb_plan_number(JB_BROADCAST_HASH, JB_DIM)];
        if (!broadcast)
            broadcast = point->runs[jb_plan_number(JB_BROADCAST_NESTED_LOOP, JB_DIM)];
        int rival = jb_fastest_plan(s, point, rivals);
        if (!broadcast || rival < 0)
            continue;
        jb_duel duel = {fmax(1, (double)point->bytes), jb_interval_of(s, broadcast),
                        jb_interval_of(s, point->runs[rival])};
        *clear += jb_is_clearly_faster(duel.broadcast, duel.rival) ||
                  jb_is_clearly_faster(duel.rival, duel.broadcast);
        rows[count] = point->rows;
        duels[count++] = duel;
    }
    jb_crossing c = jb_find_crossing(duels, count);
    bool found = c.wins > 0 && c.wins < count;
    const char *outcome = found    ? "crossing"
                          : c.wins ? "broadcast_always_wins"
                                   : "broadcast_never_wins";
    json_t *between =
        found ? json_pack("[I, I]", (json_int_t)rows[c.wins - 1], (json_int_t)rows[c.wins]) : NULL;
    free(duels);
    free(rows);
    if (count == 0)
        return json_null();
    return json_pack("{s:s, s:o, s:o, s:o, s:o?}", "outcome", outcome, "bytes", bytes_json(c.bytes),
                     "low", bytes_json(c.low), "high", bytes_json(c.high), "between_rows", between);
}

/* The fastest that was run of the plans other than `picked`: of those that some threshold selects,
 * or of all. False where there is none. */
static bool find_rival(const jb_series *s, size_t at, int picked, bool by_threshold,
                       jb_interval *rival) {
    const jb_picks *size = &s->picks[at];
    bool found = false;
    for (int plan = 0; plan < JB_PLANS; plan++) {
        bool counts = !by_threshold;
        for (size_t i = 0; i < size->count; i++)
            counts |= size->picks[i].plan == plan;
        if (plan == picked || !counts || !s->points[at].runs[plan])
            continue;
        jb_interval seconds = jb_interval_of(s, s->points[at].runs[plan]);
        if (!found || seconds.median < rival->median)
            *rival = seconds;
        found = true;
    }
    return found;
}

/* Where the threshold decides, it answers only for the plans that some threshold selects. */
static json_t *loss_json(const jb_series *s) {
    bool by_threshold = false;
    for (size_t i = 0; i < s->count; i++)
        by_threshold |= s->picks[i].count > 1;
    double lost = 0, best_total = 0, worst = 1, worst_bytes = NAN;
    int compared = 0, clear = 0;
    for (size_t i = 0; i < s->count; i++) {
        const jb_size_point *point = &s->points[i];
        const jb_pick *pick = jb_pick_at(&s->picks[i], s->policy.estimated.threshold);
        jb_interval rival = pick->seconds;
        bool has_rival = find_rival(s, i, pick->plan, by_threshold, &rival);
        double picked = pick->seconds.median, best = fmin(picked, rival.median);
        if (!isfinite(picked) || best <= 0)
            continue;
        compared += has_rival;
        clear += has_rival && jb_is_clearly_faster(rival, pick->seconds);
        lost += picked - best;
        best_total += best;
        worst_bytes = picked / best > worst ? (double)point->bytes : worst_bytes;
        worst = fmax(worst, picked / best);
    }
    return json_pack("{s:O?, s:O?, s:s, s:f, s:f, s:f, s:o, s:i, s:i}", "planner",
                     jb_field(s->example, "config.planner"), "threshold",
                     jb_field(s->example, "plan.threshold"), "against",
                     by_threshold ? "thresholds" : "strategies", "seconds", lost, "best_seconds",
                     best_total, "worst_ratio", worst, "worst_bytes", bytes_json(worst_bytes),
                     "compared_sizes", compared, "clear_sizes", clear);
}

static json_t *point_json(const jb_size_point *point, const jb_picks *size) {
    json_t *seconds = json_object(), *picks = json_array();
    for (int plan = 0; plan < JB_PLANS; plan++) {
        const json_t *join = jb_field(point->runs[plan], "seconds.join");
        if (point->runs[plan])
            json_object_set_new(
                seconds, jb_plan_name(plan).text,
                join ? json_pack("{s:O?, s:O?, s:O?}", "median", jb_field(join, "median"), "low",
                                 jb_field(join, "low"), "high", jb_field(join, "high"))
                     : json_null());
    }
    for (const jb_pick *pick = size->picks; pick < size->picks + size->count; pick++)
        json_array_append_new(picks, json_pack("{s:I, s:s}", "from_threshold",
                                               (json_int_t)pick->from_threshold, "plan",
                                               jb_plan_name(pick->plan).text));
    return json_pack("{s:I, s:I, s:{s:I, s:I}, s:O?, s:o, s:o}", "dim_rows",
                     (json_int_t)point->rows, "dim_bytes", (json_int_t)point->bytes,
                     "planner_bytes", "fact", (json_int_t)point->planner_bytes[JB_FACT], "dim",
                     (json_int_t)point->planner_bytes[JB_DIM], "match_rate",
                     jb_field(point->record, "point.measured_match_rate"), "seconds", seconds,
                     "picks", picks);
}

static json_t *series_json(const jb_series *s) {
    json_t *json = json_deep_copy(jb_field(s->example, "point")), *points = json_array();
    const char *const of_one_point[] = {"id", "dim_rows", "dim_bytes", "refined",
                                        "measured_match_rate"};
    for (size_t i = 0; i < JB_COUNT_OF(of_one_point); i++)
        json_object_del(json, of_one_point[i]);
    size_t refined = 0;
    for (size_t i = 0; i < s->count; i++) {
        refined += json_is_true(jb_field(s->points[i].record, "point.refined"));
        json_array_append_new(points, point_json(&s->points[i], &s->picks[i]));
    }
    json_int_t clear[2] = {0, 0};
    json_t *merge = crossing_json(s, 1U << JB_SORT_MERGE, &clear[0]);
    json_t *best = crossing_json(
        s, 1U << JB_SORT_MERGE | 1U << JB_SHUFFLE_HASH | 1U << JB_CARTESIAN, &clear[1]);
    json_t *answer = json_pack(
        "{s:O?, s:O?, s:O?, s:I, s:I, s:I, s:I, s:{s:o, s:o}, s:o}", "ranks",
        jb_field(s->example, "ranks"), "nodes", jb_field(s->example, "nodes"), "oversubscribed",
        jb_field(s->example, "machine.oversubscribed"), "sizes", (json_int_t)s->count,
        "refined_sizes", (json_int_t)refined, "smallest_bytes", (json_int_t)s->points[0].bytes,
        "largest_bytes", (json_int_t)s->points[s->count - 1].bytes, "crossings", "sort_merge",
        merge, "best_shuffle", best, "planner_loss", loss_json(s));
    json_object_update(json, answer);
    json_decref(answer);
    json_object_set_new(json, "clear_sizes",
                        json_pack("{s:I, s:I}", "sort_merge", clear[0], "best_shuffle", clear[1]));
    json_t *verdict = jb_verdict_json(s, json);
    json_object_set(json, "recommended_threshold", json_object_get(verdict, "threshold"));
    json_object_set_new(json, "verdict", verdict);
    json_object_set_new(json, "points", points);
    return json;
}

json_t *jb_summarise_series(const json_t *runs) {
    jb_series s = jb_read_series(runs);
    json_t *answer = s.count > 0 ? series_json(&s) : NULL;
    jb_series_free(&s);
    return answer;
}
