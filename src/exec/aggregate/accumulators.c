#include "exec/aggregate/accumulators.h"

#include "base/numbers.h"
#include "expr/evaluation.h"
#include "expr/type_facts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SUM_WORDS = 2 };

static bool is_extreme(jb_aggregate_function function) {
    return function == JB_MIN || function == JB_MAX;
}

static bool has_nulls(const jb_column *column) {
    return column->masked || column->kind == JB_FLOAT;
}

jb_column jb_argument_column(const jb_aggregate_call *call, const jb_column *given) {
    jb_column column = *given;
    column.masked |= is_extreme(call->function) && column.kind != JB_FLOAT;
    return column;
}

jb_column jb_result_column(const jb_aggregate_call *call, const jb_column *given, bool has_keys) {
    if (is_extreme(call->function))
        return jb_argument_column(call, given);
    return jb_column_of_type(call->result->type,
                             call->function != JB_COUNT && (!has_keys || has_nulls(given)));
}

static const jb_accumulator *find_or_add(jb_accumulators *all, const jb_schema *schema,
                                         jb_accumulator wanted) {
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].kind == wanted.kind && all->items[i].argument == wanted.argument &&
            all->items[i].distinct_of == wanted.distinct_of)
            return &all->items[i];
    wanted.offset = all->words;
    if (wanted.kind >= JB_KEEPING_LEAST) {
        wanted.format = jb_word_format_of(all->kernels, schema, 0);
        jb_add_word_column(&wanted.format,
                           (jb_word_column){.column = wanted.column,
                                            .is_ordered = true,
                                            .is_descending = wanted.kind == JB_KEEPING_LEAST,
                                            .has_nulls_first = true});
        all->words += wanted.format.words;
    } else {
        bool is_exact_sum = wanted.kind == JB_SUMMING && wanted.column->kind != JB_FLOAT;
        all->words += is_exact_sum ? SUM_WORDS * wanted.column->value_lanes : 1;
    }
    all->items[all->count] = wanted;
    return &all->items[all->count++];
}

void jb_accumulators_take(jb_arena *arena, const jb_word_format *keys,
                          const jb_aggregate_call *calls, const jb_column *const *arguments,
                          size_t call_count, size_t batch_rows, jb_accumulators *accumulators) {
    jb_accumulators *all = accumulators;
    *all = (jb_accumulators){.kernels = keys->kernels,
                             .calls = calls,
                             .items = jb_new(2 * call_count, sizeof *all->items),
                             .states = jb_new(call_count, sizeof *all->states),
                             .words = keys->words};
    size_t most_words = 1;
    for (size_t i = 0; i < call_count; i++) {
        jb_aggregate_function function = calls[i].function;
        jb_accumulator value = {function == JB_MIN   ? JB_KEEPING_LEAST
                                : function == JB_MAX ? JB_KEEPING_GREATEST
                                                     : JB_SUMMING,
                                calls[i].argument, calls[i].is_distinct ? calls[i].argument : NULL,
                                .column = arguments[i]};
        jb_accumulator count = {JB_COUNTING, .distinct_of = value.distinct_of};
        if (value.column && has_nulls(value.column)) {
            count.argument = value.argument;
            count.column = value.column;
        }
        bool is_never_empty = function == JB_SUM && keys->count > 0 && !count.column;
        if (!is_extreme(function) && !is_never_empty)
            all->states[i].count = find_or_add(all, keys->schema, count);
        if (function != JB_COUNT && value.column) {
            all->states[i].value = find_or_add(all, keys->schema, value);
            most_words = jb_max(most_words, all->states[i].value->format.words);
        }
    }
    all->lanes = jb_take_word_lanes(arena, most_words, batch_rows);
}

void jb_accumulators_free(jb_accumulators *accumulators) {
    for (size_t i = 0; i < accumulators->count; i++)
        jb_word_format_free(&accumulators->items[i].format);
    free(accumulators->items);
    free(accumulators->states);
    *accumulators = (jb_accumulators){0};
}

static jb_wide sum_at(const uint64_t *words) {
    jb_wide sum;
    memcpy(&sum, words, sizeof sum);
    return sum;
}

static void add_exact(uint64_t *words, jb_wide value) {
    value += sum_at(words);
    memcpy(words, &value, sizeof value);
}

static double real_at(const uint64_t *word) {
    double real;
    memcpy(&real, word, sizeof real);
    return real;
}

static void add_real(uint64_t *word, double value) {
    value += real_at(word);
    memcpy(word, &value, sizeof value);
}

static void count_rows(const jb_accumulator *a, const jb_batch *batch, uint64_t *const *groups) {
    uint8_t valid[JB_BATCH_ROWS];
    const size_t offset = a->offset, count = batch->rows;
    if (a->column)
        jb_batch_get_validity(a->column, batch, 0, count, valid);
    else
        memset(valid, 1, count);
    for (size_t i = 0; i < count; i++)
        groups[i][offset] += valid[i];
}

static void sum_rows(const jb_accumulators *all, const jb_accumulator *a, const jb_batch *batch,
                     uint64_t *const *groups) {
    const jb_column *column = a->column;
    const uint8_t *valid = column->masked ? batch->lanes[jb_validity_lane(column)] : NULL;
    const size_t count = batch->rows;
    for (size_t part = 0; part < column->value_lanes; part++) {
        const void *items = batch->lanes[column->first_lane + part];
        const size_t offset = a->offset + SUM_WORDS * part;
        if (!items)
            continue;
        if (column->kind == JB_FLOAT) {
            const double *reals = items;
            for (size_t i = 0; i < count; i++)
                add_real(groups[i] + offset, isnan(reals[i]) ? 0 : reals[i]);
            continue;
        }
        int64_t *values = (int64_t *)*all->lanes;
        all->kernels->widen(items, jb_min(column->width, sizeof *values), column->kind == JB_SIGNED,
                            NULL, count, values);
        for (size_t i = 0; valid && i < count; i++)
            values[i] = valid[i] ? values[i] : 0;
        for (size_t i = 0; column->kind == JB_SIGNED && i < count; i++)
            add_exact(groups[i] + offset, values[i]);
        for (size_t i = 0; column->kind != JB_SIGNED && i < count; i++)
            add_exact(groups[i] + offset, (uint64_t)values[i]);
    }
}

static void keep_greater(const jb_accumulator *a, const uint64_t *value, uint64_t *group) {
    if (jb_compare_word_rows(&a->format, value, group + a->offset) > 0)
        memcpy(group + a->offset, value, a->format.words * sizeof *value);
}

static void keep_extremes(const jb_accumulators *all, const jb_accumulator *a,
                          const jb_batch *batch, uint64_t *const *groups) {
    uint64_t value[JB_WIDEST_STRING / sizeof(uint64_t) + 1];
    jb_encode_words(&a->format, batch, all->lanes);
    for (size_t i = 0; i < batch->rows; i++) {
        for (size_t word = 0; word < a->format.words; word++)
            value[word] = all->lanes[word][i];
        keep_greater(a, value, groups[i]);
    }
}

void jb_accumulate(const jb_accumulators *accumulators, const jb_attribute *distinct_of,
                   const jb_batch *batch, uint64_t *const *groups) {
    for (size_t i = 0; i < accumulators->count; i++) {
        const jb_accumulator *a = &accumulators->items[i];
        if (a->distinct_of != distinct_of)
            continue;
        if (a->kind == JB_COUNTING)
            count_rows(a, batch, groups);
        else if (a->kind == JB_SUMMING)
            sum_rows(accumulators, a, batch, groups);
        else
            keep_extremes(accumulators, a, batch, groups);
    }
}

static void merge(const jb_accumulator *a, const uint64_t *row, uint64_t *group) {
    if (a->kind == JB_COUNTING)
        group[a->offset] += row[a->offset];
    else if (a->kind != JB_SUMMING)
        keep_greater(a, row + a->offset, group);
    else if (a->column->kind == JB_FLOAT)
        add_real(group + a->offset, real_at(row + a->offset));
    else
        for (size_t at = a->offset; at < a->offset + SUM_WORDS * a->column->value_lanes;
             at += SUM_WORDS)
            add_exact(group + at, sum_at(row + at));
}

void jb_merge_groups(const jb_accumulators *accumulators, const uint64_t *rows, size_t count,
                     uint64_t *const *groups) {
    for (size_t number = 0; number < accumulators->count; number++)
        for (size_t i = 0; i < count; i++)
            if (groups[i])
                merge(&accumulators->items[number], rows + i * accumulators->words, groups[i]);
}

/* False where it passes 128 bits. */
static bool exact_sum(const jb_accumulator *a, const uint64_t *group, jb_wide *sum) {
    *sum = sum_at(group + a->offset);
    if (!jb_is_wide(a->column))
        return true;
    jb_wide high = sum_at(group + a->offset + SUM_WORDS) + jb_high_of(*sum);
    *sum = jb_wide_of((int64_t)*sum, (int64_t)high);
    return jb_fits_int64(high) && high > INT64_MIN;
}

static bool finish_sum(const jb_aggregate_call *call, const jb_accumulator *a,
                       const jb_column *column, const uint64_t *group, uint64_t rows,
                       void *const *lanes, size_t i) {
    jb_wide sum = 0, bound = jb_wide_power_of_ten(call->result->type.precision);
    bool is_exact = a->column->kind != JB_FLOAT;
    if (is_exact && !exact_sum(a, group, &sum))
        return false;
    if (column->kind == JB_FLOAT) {
        double real = is_exact ? jb_decimal_as_double(sum, call->argument->type.scale)
                               : real_at(group + a->offset);
        ((double *)lanes[0])[i] = rows == 0                  ? NAN
                                  : call->function == JB_AVG ? real / (double)rows
                                                             : real;
        return true;
    }
    ((int64_t *)lanes[0])[i] = (int64_t)sum;
    if (jb_is_wide(column))
        ((int64_t *)lanes[1])[i] = jb_high_of(sum);
    if (column->masked)
        ((uint8_t *)lanes[column->value_lanes])[i] = rows > 0;
    return call->result->type.kind == JB_DECIMAL_TYPE ? sum < bound && sum > -bound
                                                      : jb_fits_int64(sum);
}

jb_status jb_finish_call(const jb_accumulators *accumulators, size_t call, const jb_column *column,
                         const uint64_t *groups, size_t count, void *const *lanes) {
    const jb_aggregate_call *own = &accumulators->calls[call];
    jb_call_state state = accumulators->states[call];
    if (is_extreme(own->function)) {
        jb_decode_words(&state.value->format, state.value->format.columns,
                        groups + state.value->offset, accumulators->words, count, lanes);
        return JB_OK;
    }
    for (size_t i = 0; i < count; i++, groups += accumulators->words) {
        uint64_t rows = state.count ? groups[state.count->offset] : 1;
        if (!state.value)
            ((uint64_t *)*lanes)[i] = rows;
        else if (!finish_sum(own, state.value, column, groups, rows, lanes, i))
            return jb_fail(
                JB_FAILED,
                "overflow: %s does not fit the type %s; CAST its argument to a wider one",
                own->result->name, jb_type_text(own->result->type).text);
    }
    return JB_OK;
}
