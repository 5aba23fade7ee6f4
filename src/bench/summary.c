#include "bench/summary.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "bench/crossing.h"
#include "files/json_file.h"
#include "plan/planner.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The runs at one dimension size. */
typedef struct {
    uint64_t rows, bytes;
    bool refined;
    const json_t *runs[JB_STRATEGIES];
} size_point;

typedef struct {
    const json_t *example;
    size_point *points; /* by rising size */
    size_t count;
} series;

static size_point *point_for(series *s, const json_t *record) {
    uint64_t rows = jb_count_field(record, "point.dim_rows");
    size_t at = 0;
    while (at < s->count && s->points[at].rows < rows)
        at++;
    if (at == s->count || s->points[at].rows != rows) {
        s->points = jb_resize(s->points, s->count + 1, sizeof *s->points);
        memmove(s->points + at + 1, s->points + at, (s->count++ - at) * sizeof *s->points);
        s->points[at] = (size_point){.rows = rows,
                                     .bytes = jb_count_field(record, "point.dim_bytes"),
                                     .refined = json_is_true(jb_field(record, "point.refined"))};
    }
    return &s->points[at];
}

static series collect(const json_t *records) {
    series s = {.example = json_array_get(records, 0)};
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        for (jb_strategy strategy = 0; strategy < JB_STRATEGIES; strategy++)
            if (strcmp(jb_text_field(record, "plan.strategy"), jb_strategy_names[strategy]) == 0)
                point_for(&s, record)->runs[strategy] = record;
    }
    return s;
}

static jb_timing timing_of(const json_t *record) {
    const json_t *join = jb_field(record, "seconds.join");
    if (!join)
        return (jb_timing){INFINITY, INFINITY, INFINITY};
    return (jb_timing){jb_real_field(join, "median"), jb_real_field(join, "low"),
                       jb_real_field(join, "high")};
}

/* The fastest of the strategies in the bit set `among`; JB_STRATEGIES where none of them ran. */
static jb_strategy fastest(const size_point *point, unsigned among) {
    jb_strategy best = JB_STRATEGIES;
    for (jb_strategy strategy = 0; strategy < JB_STRATEGIES; strategy++)
        if (among >> strategy & 1 && point->runs[strategy] &&
            (best == JB_STRATEGIES ||
             timing_of(point->runs[strategy]).median < timing_of(point->runs[best]).median))
            best = strategy;
    return best;
}

static json_t *bytes_json(double bytes) {
    return isnan(bytes) ? json_null() : json_integer((json_int_t)llround(bytes));
}

static json_t *crossing_json(const series *s, unsigned rivals) {
    jb_duel *duels = jb_new(s->count, sizeof *duels);
    uint64_t *rows = jb_new(s->count, sizeof *rows);
    size_t count = 0;
    for (const size_point *point = s->points; point < s->points + s->count; point++) {
        jb_strategy broadcast =
            fastest(point, 1U << JB_BROADCAST_HASH | 1U << JB_BROADCAST_NESTED_LOOP);
        jb_strategy rival = fastest(point, rivals);
        if (broadcast == JB_STRATEGIES || rival == JB_STRATEGIES)
            continue;
        rows[count] = point->rows;
        duels[count++] = (jb_duel){fmax(1, (double)point->bytes), timing_of(point->runs[broadcast]),
                                   timing_of(point->runs[rival])};
    }
    jb_crossing c = jb_find_crossing(duels, count);
    bool found = c.wins > 0 && c.wins < count;
    json_t *json = count == 0 ? json_null()
                              : json_pack("{s:s, s:o, s:o, s:o, s:o?}", "outcome",
                                          found    ? "crossing"
                                          : c.wins ? "broadcast_always_wins"
                                                   : "broadcast_never_wins",
                                          "bytes", bytes_json(c.bytes), "low", bytes_json(c.low),
                                          "high", bytes_json(c.high), "between_rows",
                                          found ? json_pack("[I, I]", (json_int_t)rows[c.wins - 1],
                                                            (json_int_t)rows[c.wins])
                                                : NULL);
    free(duels);
    free(rows);
    return json;
}

/* Above the threshold the planner takes sort-merge, so that is the rival that sets it. */
static json_t *threshold_json(const series *s, const json_t *crossing) {
    const char *outcome = jb_text_field(crossing, "outcome");
    if (strcmp(outcome, "crossing") == 0)
        return json_incref(jb_field(crossing, "bytes"));
    if (strcmp(outcome, "broadcast_always_wins") == 0)
        return jb_json_count(s->points[s->count - 1].bytes);
    return json_is_null(crossing) ? json_null() : json_integer(-1);
}

/* A sweep broadcasts dim, so it has no time for a pick that broadcasts fact. */
static bool is_the_pick(const json_t *record) {
    return json_is_true(jb_field(record, "chosen")) &&
           strcmp(jb_text_field(record, "plan.build_side"),
                  jb_text_field(record, "planner.build_side")) == 0;
}

static json_t *loss_json(const series *s) {
    double lost = 0, best_total = 0, worst = 1, worst_bytes = NAN;
    for (const size_point *point = s->points; point < s->points + s->count; point++) {
        double best = timing_of(point->runs[fastest(point, ~0U)]).median;
        for (jb_strategy strategy = 0; strategy < JB_STRATEGIES; strategy++) {
            double picked = timing_of(point->runs[strategy]).median;
            if (!is_the_pick(point->runs[strategy]) || !isfinite(picked))
                continue;
            lost += picked - best;
            best_total += best;
            worst_bytes = picked / best > worst ? (double)point->bytes : worst_bytes;
            worst = fmax(worst, picked / best);
        }
    }
    return json_pack("{s:O?, s:O?, s:f, s:f, s:f, s:o}", "planner",
                     jb_field(s->example, "config.planner"), "threshold",
                     jb_field(s->example, "plan.threshold"), "seconds", lost, "best_seconds",
                     best_total, "worst_ratio", worst, "worst_bytes", bytes_json(worst_bytes));
}

static json_t *series_json(const series *s) {
    json_t *json = json_deep_copy(jb_field(s->example, "point"));
    const char *const of_one_point[] = {"id", "dim_rows", "dim_bytes", "refined"};
    for (size_t i = 0; i < sizeof of_one_point / sizeof *of_one_point; i++)
        json_object_del(json, of_one_point[i]);
    size_t refined = 0;
    for (size_t i = 0; i < s->count; i++)
        refined += s->points[i].refined;
    bool has_merge = s->points[0].runs[JB_SORT_MERGE];
    json_t *merge = crossing_json(s, 1U << JB_SORT_MERGE);
    json_t *best =
        crossing_json(s, 1U << JB_SORT_MERGE | 1U << JB_SHUFFLE_HASH | 1U << JB_CARTESIAN);
    json_t *threshold = threshold_json(s, has_merge ? merge : best);
    json_t *answer = json_pack(
        "{s:O?, s:O?, s:O?, s:I, s:I, s:I, s:I, s:{s:o, s:o}, s:o, s:o}", "ranks",
        jb_field(s->example, "ranks"), "nodes", jb_field(s->example, "nodes"), "oversubscribed",
        jb_field(s->example, "machine.oversubscribed"), "sizes", (json_int_t)s->count,
        "refined_sizes", (json_int_t)refined, "smallest_bytes", (json_int_t)s->points[0].bytes,
        "largest_bytes", (json_int_t)s->points[s->count - 1].bytes, "crossings", "sort_merge",
        merge, "best_shuffle", best, "recommended_threshold", threshold, "planner_loss",
        loss_json(s));
    json_object_update(json, answer);
    json_decref(answer);
    return json;
}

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

void jb_keep_for_summary(json_t *runs, const json_t *record) {
    static const char *const of_the_series[] = {
        "point", "ranks", "nodes", "config.planner", "plan.threshold", "machine.oversubscribed"};
    static const char *const of_each_run[] = {
        "point.dim_rows",   "point.dim_bytes",  "point.refined",      "chosen",
        "plan.strategy",    "plan.build_side",  "planner.build_side", "seconds.join.median",
        "seconds.join.low", "seconds.join.high"};
    json_t *kept = json_object();
    for (size_t i = 0; i < JB_COUNT_OF(of_each_run); i++)
        copy_field(record, of_each_run[i], kept);
    for (size_t i = 0; json_array_size(runs) == 0 && i < JB_COUNT_OF(of_the_series); i++)
        copy_field(record, of_the_series[i], kept);
    json_array_append_new(runs, kept);
}

json_t *jb_summarise_series(const json_t *runs) {
    series s = collect(runs);
    json_t *answer = s.count > 0 ? series_json(&s) : NULL;
    free(s.points);
    return answer;
}
