#include "stats/column_summary.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_HEAVY_HITTERS = 128, HISTOGRAM_BUCKETS = 128 };

/* Equal values in the sorted sample. */
typedef struct {
    size_t first, count;
} run;

static const unsigned char *sampled_value(const jb_column_sketch *sketch, size_t index) {
    return sketch->sample + index * sketch->sortable_bytes;
}

static size_t find_runs(const jb_column_sketch *sketch, run *runs) {
    size_t count = 0;
    for (size_t i = 0; i < sketch->sampled; i++) {
        if (i == 0 || memcmp(sampled_value(sketch, i - 1), sampled_value(sketch, i),
                             sketch->sortable_bytes) != 0)
            runs[count++] = (run){.first = i};
        runs[count - 1].count++;
    }
    return count;
}

static int by_value(const void *a, const void *b) {
    const run *left = a, *right = b;
    return (left->first > right->first) - (left->first < right->first);
}

static int longest_first(const void *a, const void *b) {
    const run *left = a, *right = b;
    if (left->count == right->count)
        return by_value(a, b);
    return left->count > right->count ? -1 : 1;
}

/* A value is heavy if it fills half a bucket, or is more frequent than chance would explain. */
static double least_heavy_count(size_t sampled, size_t runs) {
    double mean = (double)sampled / (double)jb_max(runs, 1);
    return fmax(2, fmin((double)sampled / (2 * HISTOGRAM_BUCKETS), 1.25 * mean + 6 * sqrt(mean)));
}

/* Sorts `runs` so that the heavy hitters come first. */
static void pick_heavy_hitters(const jb_column_sketch *sketch, run *runs, size_t count,
                               jb_column_statistics *column) {
    qsort(runs, count, sizeof *runs, longest_first);
    double least = least_heavy_count(sketch->sampled, count);
    size_t heavy = 0;
    while (heavy < jb_min(count, MOST_HEAVY_HITTERS) && (double)runs[heavy].count >= least)
        heavy++;
    column->heavy_hitter_count = heavy;
    column->heavy_hitters = jb_new(heavy, sizeof(jb_heavy_hitter));
    for (size_t i = 0; i < heavy; i++)
        column->heavy_hitters[i] =
            (jb_heavy_hitter){.value = jb_datum_of(sketch, sampled_value(sketch, runs[i].first)),
                              .rows = runs[i].count * sketch->values / sketch->sampled};
}

static void draw_histogram(const jb_column_sketch *sketch, run *runs, size_t count,
                           jb_column_statistics *column) {
    qsort(runs, count, sizeof *runs, by_value);
    size_t values = 0;
    for (size_t i = 0; i < count; i++)
        values += runs[i].count;
    /* A sample may miss a column that is nearly all null. Its range is still known. */
    bool range_only = sketch->sampled < sketch->values && values < 2 &&
                      column->distinct > column->heavy_hitter_count;
    size_t bounds = range_only ? 2 : jb_min(values, HISTOGRAM_BUCKETS + 1);
    column->bound_count = bounds;
    column->bounds = jb_new(bounds, sizeof(jb_datum));
    for (size_t i = 0, passed = 0; !range_only && i < bounds; i++) {
        size_t place = i * (values - 1) / jb_max(bounds - 1, 1);
        for (; passed + runs->count <= place; runs++)
            passed += runs->count;
        column->bounds[i] = jb_datum_of(sketch, sampled_value(sketch, runs->first));
    }
    if (range_only) {
        column->bounds[0] = column->min;
        column->bounds[1] = column->max;
    }
}

static bool was_sampled(const jb_column_sketch *sketch, const unsigned char *sortable,
                        size_t index) {
    return memcmp(sampled_value(sketch, index), sortable, sketch->sortable_bytes) == 0;
}

/* The sample seldom holds the extremes, which a filter near either end should still find. */
static void stretch_histogram(const jb_column_sketch *sketch, jb_column_statistics *column) {
    if (column->bound_count < 2 || sketch->sampled == 0)
        return;
    if (!was_sampled(sketch, sketch->min, 0))
        column->bounds[0] = column->min;
    if (!was_sampled(sketch, sketch->max, sketch->sampled - 1))
        column->bounds[column->bound_count - 1] = column->max;
}

static uint64_t count_distinct(const jb_column_sketch *sketch, size_t runs) {
    if (sketch->sampled == sketch->values)
        return runs;
    return jb_clamp(jb_distinct_estimate(&sketch->distinct), jb_max(runs, 1), sketch->values);
}

jb_column_statistics jb_summarize_column(const jb_column_sketch *sketch, uint64_t rows) {
    jb_column_statistics column = {.name = jb_format("%s", sketch->column->name),
                                   .kind = sketch->kind,
                                   .analyzed = sketch->column,
                                   .nulls = rows - sketch->values};
    if (sketch->values == 0)
        return column;
    column.min = jb_datum_of(sketch, sketch->min);
    column.max = jb_datum_of(sketch, sketch->max);
    column.mean_bytes = (double)sketch->text_bytes / (double)sketch->values;

    run *runs = jb_new(sketch->sampled, sizeof *runs);
    size_t count = find_runs(sketch, runs);
    column.distinct = count_distinct(sketch, count);
    pick_heavy_hitters(sketch, runs, count, &column);
    size_t heavy = column.heavy_hitter_count;
    draw_histogram(sketch, runs + heavy, count - heavy, &column);
    stretch_histogram(sketch, &column);
    free(runs);
    return column;
}
