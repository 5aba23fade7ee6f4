/* Heavy hitters are tested against a column's terms one by one. The column's other values are
 * pictured in order along a line from 0 to 1, each taking an equal stretch of it, placed by the
 * histogram. Every term cuts that line, so bounds on one column form a range. Columns are taken to
 * be independent. */
#include "stats/statistics.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    jb_operator op;
    jb_datum literal;
} comparison;

typedef struct {
    double start, end;
} stretch;

jb_table_statistics *jb_table_statistics_new(uint64_t rows, size_t columns) {
    jb_table_statistics *statistics = jb_new(1, sizeof *statistics);
    *statistics = (jb_table_statistics){
        .rows = rows, .columns = jb_new(columns, sizeof(jb_column_statistics)), .count = columns};
    return statistics;
}

void jb_table_statistics_free(jb_table_statistics *statistics) {
    if (!statistics)
        return;
    for (size_t i = 0; i < statistics->count; i++) {
        free(statistics->columns[i].name);
        free(statistics->columns[i].heavy_hitters);
        free(statistics->columns[i].bounds);
    }
    free(statistics->columns);
    free(statistics);
}

static bool passes(const jb_datum *value, const comparison *terms, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int order = jb_compare_data(value, &terms[i].literal);
        if (!(terms[i].op & (order < 0 ? JB_LESS : order > 0 ? JB_GREATER : JB_EQUAL)))
            return false;
    }
    return true;
}

static bool is_heavy_hitter(const jb_column_statistics *column, const jb_datum *value) {
    for (size_t i = 0; i < column->heavy_hitter_count; i++)
        if (jb_compare_data(&column->heavy_hitters[i].value, value) == 0)
            return true;
    return false;
}

/* From 0 at the first bound to 1 at the last, for a value between them. */
static double place_in_histogram(const jb_column_statistics *column, const jb_datum *value) {
    const jb_datum *bounds = column->bounds;
    size_t buckets = column->bound_count - 1;
    for (size_t i = 0; i < buckets; i++)
        if (jb_compare_data(value, &bounds[i + 1]) < 0)
            return ((double)i + jb_interpolate(&bounds[i], value, &bounds[i + 1])) /
                   (double)buckets;
    return 1;
}

/* The stretch has no length where the histogram cannot hold the value. */
static stretch stretch_of(const jb_column_statistics *column, jb_datum value) {
    if (jb_compare_data(&value, &column->bounds[0]) < 0)
        return (stretch){0, 0};
    if (jb_compare_data(&value, &column->bounds[column->bound_count - 1]) > 0)
        return (stretch){1, 1};
    bool between_integers = column->kind != JB_FLOAT && value.number != floorl(value.number);
    if (between_integers)
        value.number = floorl(value.number);
    double length = 1 / fmax(1, (double)column->distinct - (double)column->heavy_hitter_count);
    double start = place_in_histogram(column, &value) * (1 - length);
    if (is_heavy_hitter(column, &value))
        return (stretch){start + length / 2, start + length / 2};
    return (stretch){between_integers ? start + length : start, start + length};
}

static double overlap(stretch a, stretch b) {
    return fmax(0, fmin(a.end, b.end) - fmax(a.start, b.start));
}

static double share_of_histogram(const jb_column_statistics *column, const comparison *terms,
                                 size_t count) {
    if (column->bound_count == 0)
        return 0;
    stretch kept = {0, 1};
    for (size_t i = 0; i < count; i++) {
        jb_operator op = terms[i].op;
        stretch literal = stretch_of(column, terms[i].literal);
        if (!(op & JB_LESS))
            kept.start = fmax(kept.start, op & JB_EQUAL ? literal.start : literal.end);
        if (!(op & JB_GREATER))
            kept.end = fmin(kept.end, op & JB_EQUAL ? literal.end : literal.start);
    }
    double share = kept.end - kept.start;
    for (size_t i = 0; i < count; i++)
        if (terms[i].op == JB_NOT_EQUAL)
            share -= overlap(kept, stretch_of(column, terms[i].literal));
    return fmax(0, share);
}

static double rows_passing(const jb_column_statistics *column, uint64_t rows,
                           const comparison *terms, size_t count) {
    double passing = 0, in_histogram = (double)(rows - column->nulls);
    for (size_t i = 0; i < column->heavy_hitter_count; i++) {
        const jb_heavy_hitter *hitter = &column->heavy_hitters[i];
        in_histogram -= (double)hitter->rows;
        if (passes(&hitter->value, terms, count))
            passing += (double)hitter->rows;
    }
    return passing + in_histogram * share_of_histogram(column, terms, count);
}

static size_t terms_on(const jb_column_statistics *column, const jb_condition *filter,
                       comparison *terms) {
    size_t count = 0;
    for (size_t i = 0; i < filter->count; i++) {
        const jb_term *term = &filter->terms[i];
        if (strcmp(term->left, column->name) == 0 &&
            jb_literal_datum(term->right, column->kind, &terms[count].literal))
            terms[count++].op = term->op;
    }
    return count;
}

double jb_filter_selectivity(const jb_table_statistics *statistics, const jb_condition *filter) {
    if (statistics->rows == 0)
        return 1;
    comparison *terms = jb_new(filter->count, sizeof *terms);
    double share = 1;
    for (size_t i = 0; i < statistics->count; i++) {
        const jb_column_statistics *column = &statistics->columns[i];
        size_t count = terms_on(column, filter, terms);
        if (count > 0)
            share *=
                rows_passing(column, statistics->rows, terms, count) / (double)statistics->rows;
    }
    free(terms);
    return fmin(1, share);
}

double jb_mean_string_bytes(const jb_table_statistics *statistics, const char *column) {
    for (size_t i = 0; i < statistics->count; i++) {
        const jb_column_statistics *candidate = &statistics->columns[i];
        if (candidate->kind == JB_STRING && strcmp(candidate->name, column) == 0)
            return candidate->mean_bytes;
    }
    return -1;
}
