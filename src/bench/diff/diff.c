#include "bench/diff/diff.h"

#include "base/numbers.h"
#include "bench/diff/noise.h"
#include "bench/diff/pairing.h"
#include "bench/diff/runs.h"
#include "bench/machine.h"
#include "bench/plan_record.h"
#include "files/json_file.h"
#include "plan/planner.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A phase has moved where it changed by this share of the longer join time. */
static const double moved_share = 0.02;

typedef struct {
    const json_t *before, *after;
    size_t series, order; /* a series is the pairs that differ in dim's size and strategy alone */
    double ratio;         /* its logarithm; NaN where a run did not fit */
} pair;

typedef struct {
    pair *pairs;
    size_t count;
    size_t intervals; /* that are judged together */
    double limit;     /* the logarithm of the highest ratio that is tolerated */
    jb_noise scatter;
} judging;

typedef struct {
    double below, above;
} margins;

/* A simulated join on one rank can take no time at all. */
static double log_seconds(const json_t *seconds) {
    return json_is_number(seconds) ? log(fmax(json_number_value(seconds), 1e-9)) : NAN;
}

static int in_reading_order(const void *left, const void *right) {
    const pair *a = left, *b = right;
    uint64_t rows[] = {jb_count_field(a->after, "join.dim_rows"),
                       jb_count_field(b->after, "join.dim_rows")};
    if (a->series != b->series)
        return a->series < b->series ? -1 : 1;
    return rows[0] != rows[1] ? (rows[0] < rows[1] ? -1 : 1) : (a->order < b->order ? -1 : 1);
}

/* The number of `key` among those seen so far. Takes the reference. */
static size_t number_of(json_t *seen, json_t *key) {
    char *text = json_dumps(key, JSON_COMPACT);
    if (!json_object_get(seen, text))
        json_object_set_new(seen, text, jb_json_count(json_object_size(seen)));
    size_t number = (size_t)json_integer_value(json_object_get(seen, text));
    free(text);
    json_decref(key);
    return number;
}

static pair *ordered_pairs(const json_t *found) {
    pair *pairs = jb_new(json_array_size(found), sizeof *pairs);
    json_t *seen = json_object(), *item = NULL;
    size_t i = 0;
    json_array_foreach(found, i, item) {
        json_t *before = jb_field(item, "before"), *after = jb_field(item, "after");
        json_t *join = json_copy(jb_field(after, "join"));
        json_object_del(join, "dim_rows");
        json_t *series = json_pack("[o, O, O, O]", join, jb_field(after, "data"),
                                   jb_field(before, "setup"), jb_field(after, "setup"));
        pairs[i] = (pair){before, after, number_of(seen, series), i,
                          log_seconds(jb_field(after, "measured.seconds")) -
                              log_seconds(jb_field(before, "measured.seconds"))};
    }
    json_decref(seen);
    qsort(pairs, json_array_size(found), sizeof *pairs, in_reading_order);
    return pairs;
}

static bool is_timed_with(const pair *p, jb_strategy strategy) {
    return !isnan(p->ratio) &&
           strcmp(jb_text_field(p->after, "measured.strategy"), jb_strategy_names[strategy]) == 0;
}

static jb_noise scatter_of(const judging *all) {
    double *steps = jb_new(all->count, sizeof *steps), *ratios = jb_new(all->count, sizeof *ratios);
    size_t step_count = 0, ratio_count = 0;
    for (jb_strategy strategy = 0; strategy < JB_STRATEGIES; strategy++) {
        const pair *last = NULL;
        for (const pair *p = all->pairs; p < all->pairs + all->count; p++) {
            if (!is_timed_with(p, strategy))
                continue;
            if (last && last->series == p->series)
                steps[step_count++] = fabs(p->ratio - last->ratio);
            ratios[ratio_count++] = p->ratio;
            last = p;
        }
    }
    jb_noise scatter = jb_noise_of_scatter(steps, step_count, ratios, ratio_count, all->limit);
    free(steps);
    free(ratios);
    return scatter;
}

static double *log_samples(const json_t *run, size_t *count) {
    const json_t *samples = jb_field(run, "samples");
    *count = json_array_size(samples);
    double *logs = jb_new(*count, sizeof *logs);
    for (size_t i = 0; i < *count; i++)
        logs[i] = log_seconds(json_array_get(samples, i));
    return logs;
}

static bool repeats_exactly(const json_t *run) {
    return json_is_false(json_object_get(jb_field(run, "setup"), "machine.simulation.compute"));
}

static margins margins_of(const judging *all, const pair *p) {
    if (repeats_exactly(p->before) && repeats_exactly(p->after))
        return (margins){0, 0};
    size_t n = 0, m = 0;
    double *before = log_samples(p->before, &n), *after = log_samples(p->after, &m);
    double margin = jb_margin(jb_noise_of_repeats(before, n, after, m), all->intervals);
    margins found = {margin, margin};
    if (jb_extremes_bound(n, m, all->intervals))
        found = (margins){fmin(margin, p->ratio - (after[0] - before[n - 1])),
                          fmin(margin, after[m - 1] - before[0] - p->ratio)};
    free(before);
    free(after);
    /* The scatter alone is no ground for a verdict, since it is capped by the ratios themselves. */
    if (isnan(margin))
        return found;
    double scatter = jb_margin(all->scatter, all->intervals);
    return (margins){fmax(found.below, scatter), fmax(found.above, scatter)};
}

static json_t *ratio_json(const judging *all, double ratio, margins margin) {
    double low = ratio - margin.below, high = ratio + margin.above;
    const char *verdict = isnan(ratio)               ? "no_memory"
                          : isnan(low)               ? "unknown"
                          : low > all->limit         ? "slower"
                          : high < -all->limit       ? "faster"
                          : fabs(ratio) > all->limit ? "unclear"
                                                     : "same";
    return json_pack("{s:o, s:o, s:o, s:s}", "ratio", jb_json_real(exp(ratio)), "low",
                     jb_json_real(exp(low)), "high", jb_json_real(exp(high)), "verdict", verdict);
}

/* The largest change first. */
static json_t *moved_phases(const pair *p) {
    json_t *moved = json_array(), *seconds = NULL;
    double least = moved_share * fmax(jb_real_field(p->before, "measured.seconds"),
                                      jb_real_field(p->after, "measured.seconds"));
    const char *name = NULL;
    json_object_foreach(isnan(p->ratio) ? NULL : jb_field(p->after, "phases"), name, seconds) {
        double before = json_number_value(json_object_get(jb_field(p->before, "phases"), name));
        double after = json_number_value(seconds), change = after - before;
        size_t place = 0;
        while (fabs(jb_real_field(json_array_get(moved, place), "change")) > fabs(change))
            place++;
        if (fabs(change) > least)
            json_array_insert_new(moved, place,
                                  json_pack("{s:s, s:f, s:f, s:o}", "phase", name, "before", before,
                                            "after", after, "change", jb_json_real(change)));
    }
    return moved;
}

static json_t *subject_json(const json_t *run) {
    return json_pack("{s:O, s:O, s:O}", "join", jb_field(run, "join"), "data",
                     jb_field(run, "data"), "dim_bytes", jb_field(run, "dim_bytes"));
}

static json_t *pair_json(const judging *all, const pair *p) {
    json_t *item = subject_json(p->after);
    const json_t *was = jb_field(p->before, "measured.result"),
                 *is = jb_field(p->after, "measured.result");
    json_object_update_new(item, ratio_json(all, p->ratio, margins_of(all, p)));
    json_object_update_new(
        item, json_pack("{s:I, s:O, s:O, s:b, s:o}", "series", (json_int_t)p->series, "before",
                        jb_field(p->before, "measured"), "after", jb_field(p->after, "measured"),
                        "results_differ",
                        json_is_object(was) && json_is_object(is) && !json_equal(was, is), "phases",
                        moved_phases(p)));
    return item;
}

/* Many pairs together can show a change that none of them shows alone. The last mean is of all. */
static json_t *strategies_json(const judging *all) {
    json_t *strategies = json_object();
    double *ratios = jb_new(all->count, sizeof *ratios);
    for (jb_strategy strategy = 0; strategy <= JB_STRATEGIES; strategy++) {
        bool is_all = strategy == JB_STRATEGIES;
        size_t count = 0;
        for (const pair *p = all->pairs; p < all->pairs + all->count; p++)
            if (is_all ? !isnan(p->ratio) : is_timed_with(p, strategy))
                ratios[count++] = p->ratio;
        double mean = 0, margin = jb_margin(jb_noise_of_mean(ratios, count, &mean), all->intervals);
        if (isnan(margin))
            continue;
        json_t *item = ratio_json(all, mean, (margins){margin, margin});
        json_object_set_new(item, "pairs", jb_json_count(count));
        json_object_set_new(strategies, is_all ? "all" : jb_strategy_names[strategy], item);
    }
    free(ratios);
    return strategies;
}

static void count_one(json_t *object, const char *name) {
    json_object_set_new(object, name, jb_json_count(jb_count_field(object, name) + 1));
}

static json_t *differences_json(const judging *all) {
    json_t *list = json_array(), *seen = json_object(), *values = NULL;
    for (const pair *p = all->pairs; p < all->pairs + all->count; p++) {
        json_t *found =
            jb_setup_differences(jb_field(p->before, "setup"), jb_field(p->after, "setup"));
        const char *field = NULL;
        json_object_foreach(found, field, values) {
            size_t number = number_of(seen, json_pack("[s, O]", field, values));
            if (number == json_array_size(list))
                json_array_append_new(list, json_pack("{s:s, s:O, s:O}", "field", field, "before",
                                                      json_array_get(values, 0), "after",
                                                      json_array_get(values, 1)));
            count_one(json_array_get(list, number), "pairs");
        }
        json_decref(found);
    }
    json_decref(seen);
    return list;
}

static json_t *side_json(const json_t *runs) {
    json_t *unpaired = json_array(), *run = NULL;
    const char *latest = "";
    bool has_settings = true, is_simulated = false;
    size_t i = 0;
    json_array_foreach(runs, i, run) {
        if (strcmp(jb_text_field(run, "measured.date"), latest) > 0)
            latest = jb_text_field(run, "measured.date");
        has_settings &= json_object_get(jb_field(run, "setup"), "machine.mpi_settings") != NULL;
        is_simulated |= json_is_true(jb_field(run, "setup.simulated"));
        if (jb_field(run, "is_paired"))
            continue;
        json_t *item = subject_json(run);
        json_object_update(item, jb_field(run, "measured"));
        json_array_append_new(unpaired, item);
    }
    return json_pack("{s:I, s:s?, s:b, s:b, s:o}", "runs", (json_int_t)json_array_size(runs),
                     "date", *latest ? latest : NULL, "simulated", is_simulated, "has_mpi_settings",
                     has_settings, "unpaired", unpaired);
}

static void add_verdict(json_t *record) {
    json_t *counts = json_pack("{s:i, s:i, s:i, s:i, s:i, s:i, s:i, s:i}", "slower", 0, "faster", 0,
                               "same", 0, "unclear", 0, "unknown", 0, "no_memory", 0,
                               "no_longer_fits", 0, "results_differ", 0);
    json_t *item = NULL;
    size_t i = 0;
    json_array_foreach(jb_field(record, "pairs"), i, item) {
        count_one(counts, jb_text_field(item, "verdict"));
        if (json_is_true(jb_field(item, "results_differ")))
            count_one(counts, "results_differ");
        if (json_is_number(jb_field(item, "before.seconds")) &&
            !json_is_number(jb_field(item, "after.seconds")))
            count_one(counts, "no_longer_fits");
    }
    bool is_slower = jb_count_field(counts, "slower") > 0;
    const char *name = NULL;
    json_object_foreach(jb_field(record, "strategies"), name, item) {
        is_slower |= strcmp(jb_text_field(item, "verdict"), "slower") == 0;
    }
    json_object_set_new(record, "counts", counts);
    json_object_set_new(record, "slower", json_boolean(is_slower));
}

jb_status jb_diff_record(json_t *before, json_t *after, double tolerance, json_t *config,
                         json_t **record) {
    json_t *found = jb_pair_runs(before, after);
    size_t count = json_array_size(found);
    if (count == 0) {
        json_decref(found);
        return jb_fail(
            JB_FAILED,
            "nothing pairs: %s and %s have no join of the same data in common (their "
            "first runs differ in %s); measure both with the same tables, sizes and join",
            jb_text_field(config, "before"), jb_text_field(config, "after"),
            jb_why_unpaired(json_array_get(before, 0), json_array_get(after, 0)));
    }
    judging all = {.pairs = ordered_pairs(found),
                   .count = count,
                   .intervals = count + jb_min(count / 3, JB_STRATEGIES + 1),
                   .limit = log1p(tolerance)};
    all.scatter = scatter_of(&all);
    json_t *pairs = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(pairs, pair_json(&all, &all.pairs[i]));
    *record =
        json_pack("{s:i, s:s, s:o, s:O, s:f, s:o, s:o, s:o, s:o, s:o}", "format", JB_RECORD_FORMAT,
                  "kind", "diff", "date", jb_date_json(), "config", config, "tolerance", tolerance,
                  "before", side_json(before), "after", side_json(after), "differences",
                  differences_json(&all), "pairs", pairs, "strategies", strategies_json(&all));
    add_verdict(*record);
    free(all.pairs);
    json_decref(found);
    return JB_OK;
}
