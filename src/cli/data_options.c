#include "cli/data_options.h"

#include "base/numbers.h"
#include "base/units.h"
#include "cli/option_table.h"

#include <string.h>

enum { USUAL_FACT_ROWS = 8 << 20, USUAL_DIM_ROWS = 64 << 10, MOST_COMBINATIONS = 1000 };

static jb_status check_rows(const jb_options *options, int ranks) {
    if (options->fact_rows != JB_UNSET && options->fact_rows_per_rank != JB_UNSET)
        return jb_fail(JB_USAGE, "give --fact-rows or --fact-rows-per-rank, not both");
    if (options->dim_rows != JB_UNSET && options->dim_size != JB_UNSET)
        return jb_fail(JB_USAGE, "give --dim-rows or --dim-size, not both");
    return jb_check_range("fact-rows-per-rank", options->fact_rows_per_rank, 0,
                          JB_MAX_ROWS / (uint64_t)ranks);
}

/* The next digit of a combination's number, which picks one of `count` values. */
static size_t pick(size_t *rest, size_t count) {
    size_t digit = *rest % count;
    *rest /= count;
    return digit;
}

static uint64_t pick_count(size_t *rest, const jb_counts *counts) {
    return (uint64_t)counts->items[pick(rest, counts->count)];
}

static jb_status read_combination(const jb_options *options, int ranks, size_t number,
                                  jb_data_spec *spec) {
    JB_TRY(check_rows(options, ranks));
    *spec = (jb_data_spec){.keys = (jb_key_style)options->keys};
    spec->seed = pick_count(&number, &options->seed);
    spec->zipf = options->zipf.items[pick(&number, options->zipf.count)];
    spec->match_rate = options->match_rate.items[pick(&number, options->match_rate.count)];
    spec->dim_duplicates = pick_count(&number, &options->dim_duplicates);
    spec->payload_columns[JB_DIM] = pick_count(&number, &options->payload_columns[JB_DIM]);
    spec->payload_columns[JB_FACT] = pick_count(&number, &options->payload_columns[JB_FACT]);
    spec->rows[JB_FACT] = options->fact_rows_per_rank == JB_UNSET
                              ? jb_given_or(options->fact_rows, USUAL_FACT_ROWS)
                              : (uint64_t)(options->fact_rows_per_rank * ranks);
    spec->rows[JB_DIM] = options->dim_size == JB_UNSET
                             ? jb_given_or(options->dim_rows, USUAL_DIM_ROWS)
                             : (uint64_t)options->dim_size / jb_generated_row_bytes(spec, JB_DIM);
    return jb_check_data_spec(spec);
}

jb_status jb_read_data_spec(const jb_options *options, int ranks, jb_data_spec *spec) {
    return read_combination(options, ranks, 0, spec);
}

jb_status jb_read_data_specs(const jb_options *options, int ranks, jb_data_spec **specs,
                             size_t *count) {
    const size_t lengths[] = {options->seed.count,
                              options->zipf.count,
                              options->match_rate.count,
                              options->dim_duplicates.count,
                              options->payload_columns[JB_DIM].count,
                              options->payload_columns[JB_FACT].count};
    *count = 1;
    for (size_t i = 0; i < JB_COUNT_OF(lengths); i++)
        *count = jb_min(*count * lengths[i], MOST_COMBINATIONS + 1);
    *specs = jb_new(*count, sizeof **specs);
    if (*count > MOST_COMBINATIONS)
        return jb_fail(JB_USAGE, "the lists of data options make more than %d combinations",
                       MOST_COMBINATIONS);
    for (size_t number = 0; number < *count; number++)
        JB_TRY(read_combination(options, ranks, number, &(*specs)[number]));
    return JB_OK;
}

static bool is_left_alone(const jb_option *option, const json_t *value) {
    if (!value || json_is_null(value) || !option->usual)
        return !value || json_is_null(value);
    double usual = 0;
    if (json_is_number(value))
        return jb_parse_real(option->usual, &usual) && usual == json_number_value(value);
    return json_is_string(value) && strcmp(json_string_value(value), option->usual) == 0;
}

jb_status jb_read_ssb_spec(const jb_options *options, jb_ssb_spec *spec) {
    static const char *const schemas[] = {"ssb"};
    if (!options->schema)
        return jb_fail(JB_USAGE, "--scale needs --schema ssb");
    jb_choice schema = 0;
    JB_TRY(jb_choose_word("--schema", options->schema, schemas, JB_COUNT_OF(schemas), &schema));
    for (const jb_option *option = jb_option_table; option < jb_option_table + jb_option_count;
         option++)
        if (option->describes_data && option->field != offsetof(jb_options, seed) &&
            !is_left_alone(option, json_object_get(options->config, option->name)))
            return jb_fail(JB_USAGE, "--%s does not go with --schema, whose tables --scale sizes",
                           option->name);
    *spec = (jb_ssb_spec){.scale = options->scale.count ? options->scale.items[0] : 1,
                          .seed = options->seed.count ? (uint64_t)options->seed.items[0] : 1};
    return jb_check_ssb_spec(spec);
}
