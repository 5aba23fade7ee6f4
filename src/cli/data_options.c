#include "cli/data_options.h"

#include "base/numbers.h"
#include "cli/values.h"

enum { USUAL_FACT_ROWS = 8 << 20, USUAL_DIM_ROWS = 64 << 10, MOST_COMBINATIONS = 1000 };

static jb_status at_most_one(const json_t *options, const char *a, const char *b) {
    return jb_is_given(options, a) && jb_is_given(options, b)
               ? jb_fail(JB_USAGE, "give --%s or --%s, not both", a, b)
               : JB_OK;
}

static jb_status read_rows(const json_t *options, int ranks, jb_data_spec *spec) {
    JB_TRY(at_most_one(options, "fact-rows", "fact-rows-per-rank"));
    JB_TRY(at_most_one(options, "dim-rows", "dim-size"));
    JB_TRY(jb_count_option(options, "fact-rows", 0, JB_MAX_ROWS, &spec->rows[JB_FACT]));
    JB_TRY(jb_count_option(options, "fact-rows-per-rank", 0, JB_MAX_ROWS / (uint64_t)ranks,
                           &spec->rows[JB_FACT]));
    spec->rows[JB_FACT] *= jb_is_given(options, "fact-rows-per-rank") ? (uint64_t)ranks : 1;
    JB_TRY(jb_count_option(options, "dim-rows", 0, JB_MAX_ROWS, &spec->rows[JB_DIM]));
    int64_t dim_bytes = -1;
    JB_TRY(jb_size_option(options, "dim-size", &dim_bytes));
    if (dim_bytes >= 0)
        spec->rows[JB_DIM] = (uint64_t)dim_bytes / jb_generated_row_bytes(spec, JB_DIM);
    return JB_OK;
}

jb_status jb_read_data_spec(const json_t *options, int ranks, jb_data_spec *spec) {
    *spec = (jb_data_spec){.rows = {USUAL_FACT_ROWS, USUAL_DIM_ROWS}};
    int keys = JB_SPARSE_KEYS;
    JB_TRY(jb_choice_option(options, "keys", jb_key_style_names, JB_KEY_STYLES, &keys));
    spec->keys = (jb_key_style)keys;
    JB_TRY(jb_count_option(options, "fact-columns", 0, JB_MAX_COLUMNS - 1,
                           &spec->payload_columns[JB_FACT]));
    JB_TRY(jb_count_option(options, "dim-columns", 0, JB_MAX_COLUMNS - 1,
                           &spec->payload_columns[JB_DIM]));
    JB_TRY(jb_real_option(options, "zipf", &spec->zipf));
    JB_TRY(jb_real_option(options, "match-rate", &spec->match_rate));
    JB_TRY(jb_count_option(options, "dim-duplicates", 1, JB_MAX_ROWS, &spec->dim_duplicates));
    JB_TRY(jb_count_option(options, "seed", 0, INT64_MAX, &spec->seed));
    JB_TRY(read_rows(options, ranks, spec));
    return jb_check_data_spec(spec);
}

jb_status jb_read_data_specs(const json_t *options, int ranks, jb_data_spec **specs,
                             size_t *count) {
    static const char *const listed[] = {"seed",           "zipf",        "match-rate",
                                         "dim-duplicates", "dim-columns", "fact-columns"};
    jb_words lists[JB_COUNT_OF(listed)];
    *count = 1;
    for (size_t i = 0; i < JB_COUNT_OF(listed); i++) {
        lists[i] = jb_list_option(options, listed[i]);
        *count = jb_min(*count * lists[i].count, MOST_COMBINATIONS + 1);
    }
    *specs = jb_new(*count, sizeof **specs);
    jb_status status =
        *count > MOST_COMBINATIONS
            ? jb_fail(JB_USAGE, "the lists of data options make more than %d combinations",
                      MOST_COMBINATIONS)
            : JB_OK;
    json_t *single = json_copy((json_t *)options);
    for (size_t number = 0; status == JB_OK && number < *count; number++) {
        for (size_t i = 0, rest = number; i < JB_COUNT_OF(listed); rest /= lists[i++].count)
            json_object_set_new(single, listed[i],
                                json_string_nocheck(lists[i].items[rest % lists[i].count]));
        status = jb_read_data_spec(single, ranks, &(*specs)[number]);
    }
    json_decref(single);
    for (size_t i = 0; i < JB_COUNT_OF(listed); i++)
        jb_words_free(&lists[i]);
    return status;
}
