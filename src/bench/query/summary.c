#include "bench/query/summary.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "bench/advice.h"
#include "bench/query/verdict.h"
#include "files/json_file.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void jb_keep_for_query_series(json_t *runs, const json_t *record) {
    json_array_append_new(
        runs, json_pack("{s:O?, s:O?, s:O?, s:O?, s:O?}", "point", jb_field(record, "point"),
                        "ranks", jb_field(record, "ranks"), "nodes", jb_field(record, "nodes"),
                        "oversubscribed", jb_field(record, "machine.oversubscribed"), "seconds",
                        jb_field(record, "seconds.query")));
}

static int by_size(const void *left, const void *right) {
    uint64_t a = jb_count_field(*(const json_t *const *)left, "point.dim_rows"),
             b = jb_count_field(*(const json_t *const *)right, "point.dim_rows");
    return (a > b) - (a < b);
}

/* The runs of one size of the tables. */
typedef struct {
    const json_t **runs;
    size_t count;
} size_runs;

static const json_t *run_of(size_runs size, const json_t *range) {
    for (size_t i = 0; i < size.count; i++)
        if (json_equal(jb_field(size.runs[i], "point.id"), jb_field(range, "point_id")))
            return size.runs[i];
    return NULL;
}

/* The simulator without its compute repeats exactly, and otherwise one repeat says nothing of
 * noise. */
static jb_interval interval_of(const json_t *run) {
    const json_t *seconds = jb_field(run, "seconds");
    double median = fmax(jb_real_field(seconds, "median"), DBL_MIN);
    if (json_is_false(jb_field(run, "point.simulated.compute")))
        return (jb_interval){median, median, median};
    return json_array_size(jb_field(seconds, "samples")) < 2
               ? (jb_interval){median, 0, DBL_MAX}
               : (jb_interval){median, jb_real_field(seconds, "low"),
                               jb_real_field(seconds, "high")};
}

static void read_picks(size_runs size, jb_picks *picks) {
    const json_t *ranges = jb_field(size.runs[0], "point.ranges");
    picks->count = jb_clamp(json_array_size(ranges), 1, JB_MOST_PICKS);
    for (size_t i = 0; i < picks->count; i++) {
        const json_t *range = json_array_get(ranges, i), *run = run_of(size, range);
        size_t first = 0;
        while (first < i && !json_equal(jb_field(json_array_get(ranges, first), "point_id"),
                                        jb_field(range, "point_id")))
            first++;
        picks->picks[i] = (jb_pick){
            .from_threshold = json_integer_value(jb_field(range, "from_threshold")),
            .plan = (int)first,
            .is_timed = run != NULL,
            .seconds = run ? interval_of(run) : (jb_interval){INFINITY, INFINITY, INFINITY}};
    }
}

static json_t *range_label(const jb_pick *first, const jb_pick *last, const jb_picks *picks) {
    bool is_open = last + 1 == picks->picks + picks->count;
    if (first == picks->picks)
        return is_open ? json_string("any")
               : last[1].from_threshold == 0
                   ? json_string("-1")
                   : json_sprintf("below %s", jb_size_text((uint64_t)last[1].from_threshold).text);
    jb_label from = jb_size_text((uint64_t)first->from_threshold);
    return is_open ? json_sprintf("from %s", from.text)
                   : json_sprintf("%s to %s", from.text,
                                  jb_size_text((uint64_t)last[1].from_threshold).text);
}

static json_t *span_json(const jb_pick *first, const jb_pick *last, const jb_picks *picks) {
    bool is_open = last + 1 == picks->picks + picks->count;
    return json_pack("{s:I, s:o?, s:o}", "from_threshold", (json_int_t)first->from_threshold,
                     "to_threshold", is_open ? NULL : json_integer(last[1].from_threshold - 1),
                     "label", range_label(first, last, picks));
}

static bool is_near(const jb_pick *pick, const jb_pick *fastest) {
    return pick->is_timed && !jb_is_clearly_faster(fastest->seconds, pick->seconds);
}

static json_t *size_json(size_runs size, const jb_picks *picks) {
    const json_t *point = jb_field(size.runs[0], "point"), *stored = jb_field(point, "ranges");
    const jb_pick *start = picks->picks, *end = start + picks->count, *fastest = start;
    const jb_pick *in_force = jb_pick_at(picks, json_integer_value(jb_field(point, "threshold")));
    for (const jb_pick *pick = start; pick < end; pick++)
        fastest = pick->seconds.median < fastest->seconds.median ? pick : fastest;
    const jb_pick *first = fastest, *last = fastest;
    while (first > start && is_near(first - 1, fastest))
        first--;
    while (last + 1 < end && is_near(last + 1, fastest))
        last++;

    json_t *ranges = json_array();
    for (const jb_pick *pick = start; pick < end; pick++) {
        const json_t *range = json_array_get(stored, (size_t)(pick - start)),
                     *seconds = jb_field(run_of(size, range), "seconds");
        json_t *item = span_json(pick, pick, picks);
        json_object_update_new(
            item,
            json_pack("{s:O?, s:O?, s:b, s:b, s:o?}", "point_id", jb_field(range, "point_id"),
                      "plan", jb_field(range, "plan"), "is_best", pick >= first && pick <= last,
                      "is_in_force", pick == in_force, "seconds",
                      seconds
                          ? json_pack("{s:O?, s:O?, s:O?}", "median", jb_field(seconds, "median"),
                                      "low", jb_field(seconds, "low"), "high",
                                      jb_field(seconds, "high"))
                          : NULL));
        json_array_append_new(ranges, item);
    }
    const json_t *best_run = run_of(size, json_array_get(stored, (size_t)(fastest - start)));
    json_t *best = span_json(first, last, picks);
    json_object_update_new(best, json_pack("{s:O?, s:O?, s:o, s:O?}", "point_id",
                                           jb_field(best_run, "point.id"), "plan",
                                           jb_field(best_run, "point.plan"), "seconds",
                                           jb_json_real(fastest->seconds.median), "hinted_sql",
                                           jb_field(best_run, "point.hinted_sql")));
    json_t *loss =
        in_force->is_timed
            ? json_pack("{s:o, s:o, s:b}", "seconds",
                        jb_json_real(in_force->seconds.median - fastest->seconds.median), "ratio",
                        jb_json_real(in_force->seconds.median / fastest->seconds.median),
                        "is_clear", !is_near(in_force, fastest))
            : NULL;
    return json_pack("{s:O?, s:O?, s:o, s:o, s:o?}", "dim_rows", jb_field(point, "dim_rows"),
                     "dim_bytes", jb_field(point, "dim_bytes"), "ranges", ranges, "best", best,
                     "loss", loss);
}

static json_t *start_entry(const json_t *run) {
    static const char *const of_one_point[] = {"id",   "dim_rows",       "dim_bytes", "ranges",
                                               "plan", "from_threshold", "hinted_sql"};
    static const char *const of_the_job[] = {"ranks", "nodes", "oversubscribed"};
    json_t *entry = json_copy(jb_field(run, "point"));
    for (size_t i = 0; i < JB_COUNT_OF(of_one_point); i++)
        json_object_del(entry, of_one_point[i]);
    for (size_t i = 0; i < JB_COUNT_OF(of_the_job); i++)
        json_object_set(entry, of_the_job[i], jb_field(run, of_the_job[i]));
    return entry;
}

/* For a terminal, which is shown no control character. */
static json_t *lines_of(const char *text) {
    json_t *lines = json_array();
    for (const char *end; *text; text = end + (*end == '\n')) {
        end = text + strcspn(text, "\n");
        char *line = jb_format("%.*s", (int)(end - text), text);
        for (char *blank = line; (blank = strpbrk(blank, "\t\r"));)
            *blank = ' ';
        json_array_append_new(lines, jb_json_text(line));
        free(line);
    }
    return lines;
}

json_t *jb_summarise_query_series(const json_t *runs) {
    size_t count = json_array_size(runs), size_count = 0;
    if (count == 0)
        return NULL;
    const json_t **sorted = jb_new(count, sizeof(json_t *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = json_array_get(runs, i);
    qsort(sorted, count, sizeof(json_t *), by_size);
    jb_picks *picks = jb_new(count, sizeof *picks);
    json_t *entry = start_entry(sorted[0]), *points = json_array();
    for (size_runs size = {sorted, 0}; size.runs < sorted + count; size.runs += size.count) {
        for (size.count = 1; size.runs + size.count < sorted + count &&
                             by_size(size.runs, size.runs + size.count) == 0;)
            size.count++;
        read_picks(size, &picks[size_count]);
        json_array_append_new(points, size_json(size, &picks[size_count++]));
    }
    json_object_set_new(entry, "points", points);
    json_t *verdict = jb_query_verdict_json(entry, picks, size_count);
    json_object_set(entry, "recommended_threshold", json_object_get(verdict, "threshold"));
    json_object_set_new(entry, "verdict", verdict);
    const json_t *largest = json_array_get(points, size_count - 1);
    json_object_set(entry, "hinted_sql", jb_field(largest, "best.hinted_sql"));
    json_object_set_new(entry, "hinted_sql_lines", lines_of(jb_text_field(entry, "hinted_sql")));
    free(picks);
    free(sorted);
    return entry;
}
