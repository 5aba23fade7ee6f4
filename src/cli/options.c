#include "cli/options.h"

#include "base/memory.h"
#include "base/rates.h"
#include "cli/option_table.h"
#include "files/json_file.h"
#include "join/request.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

jb_status jb_require(const char *text, const char *shown_as) {
    return text && *text ? JB_OK
                         : jb_fail(JB_USAGE, "%s is missing; --help shows an example", shown_as);
}

static jb_status refuse_range(const char *option, const char *text, uint64_t least, uint64_t most) {
    return jb_fail(JB_USAGE, "--%s must be from %s to the limit of %s, not %s", option,
                   jb_count_text(least).text, jb_count_text(most).text, text);
}

jb_status jb_check_range(const char *option, int64_t value, uint64_t least, uint64_t most) {
    if (value == JB_UNSET || ((uint64_t)value >= least && (uint64_t)value <= most))
        return JB_OK;
    jb_label digits;
    snprintf(digits.text, sizeof digits.text, "%lld", (long long)value);
    return refuse_range(option, digits.text, least, most);
}

static jb_status read_count(const jb_option *option, const char *text, int64_t *value) {
    uint64_t count = 0;
    if (!jb_parse_count(text, &count))
        return jb_fail(JB_USAGE, "--%s takes a whole number such as 1000, 1e8 or 64Mi, not '%s'",
                       option->name, text);
    if (count < option->least || count > option->most)
        return refuse_range(option->name, text, option->least, option->most);
    *value = (int64_t)count;
    return JB_OK;
}

static jb_status read_real(const jb_option *option, const char *text, double *value) {
    return jb_parse_real(text, value)
               ? JB_OK
               : jb_fail(JB_USAGE, "--%s takes a number, not '%s'", option->name, text);
}

static jb_status read_size(const jb_option *option, const char *text, int64_t *value) {
    const char *word = option->word;
    uint64_t bytes = 0;
    if (word && strcmp(text, word) == 0)
        *value = -1;
    else if (jb_parse_size(text, &bytes))
        *value = (int64_t)bytes;
    else
        return jb_fail(JB_USAGE, "--%s takes a size such as 4096, 64KiB or 10MiB%s%s, not '%s'",
                       option->name, word ? ", or " : "", word ? word : "", text);
    return JB_OK;
}

static jb_status read_choice(const jb_option *option, const char *text, void *field) {
    char what[64];
    snprintf(what, sizeof what, "--%s", option->name);
    jb_choice choice = 0;
    JB_TRY(jb_choose_word(what, text, option->choices, option->choice_count, &choice));
    if (option->type == JB_SWITCH_VALUE)
        *(bool *)field = choice;
    else
        *(jb_choice *)field = choice;
    return JB_OK;
}

static void add_items(const char *text, jb_words *items) {
    while (text) {
        text += strspn(text, " ");
        size_t length = strcspn(text, ",");
        jb_words_add(items, text, length);
        text = text[length] ? text + length + 1 : NULL;
    }
}

static jb_status read_numbers(const jb_option *option, const char *text, bool is_list,
                              void *field) {
    jb_words items = {0};
    if (is_list)
        add_items(text, &items);
    else
        jb_words_add(&items, text, strlen(text));
    jb_counts *counts = option->type == JB_COUNTS_VALUE ? field : NULL;
    jb_reals *reals = field;
    if (counts)
        *counts = (jb_counts){jb_new(items.count, sizeof(int64_t)), items.count};
    else
        *reals = (jb_reals){jb_new(items.count, sizeof(double)), items.count};
    jb_status status = JB_OK;
    for (size_t i = 0; status == JB_OK && i < items.count; i++)
        status = counts ? read_count(option, items.items[i], &counts->items[i])
                        : read_real(option, items.items[i], &reals->items[i]);
    jb_words_free(&items);
    return status;
}

static jb_status read_text(const jb_option *option, const char *text, unsigned command,
                           void *field) {
    switch (option->type) {
    case JB_COUNT_VALUE:
        return read_count(option, text, field);
    case JB_SIZE_VALUE:
        return read_size(option, text, field);
    case JB_RATE_VALUE:
        return jb_parse_rate(text, field)
                   ? JB_OK
                   : jb_fail(JB_USAGE,
                             "--%s takes a rate from 1kbit to 1000tbit, such as 100gbit, not '%s'",
                             option->name, text);
    case JB_TIME_VALUE:
        return jb_parse_time(text, field)
                   ? JB_OK
                   : jb_fail(JB_USAGE,
                             "--%s takes a time up to 100s, such as 800ns or 2us, not '%s'",
                             option->name, text);
    case JB_COUNTS_VALUE:
    case JB_REALS_VALUE:
        return read_numbers(option, text, command == JB_FOR_SWEEP, field);
    case JB_CHOICE_VALUE:
    case JB_SWITCH_VALUE:
        return read_choice(option, text, field);
    case JB_WORDS_VALUE:
        add_items(text, field);
        return JB_OK;
    default:
        *(const char **)field = text;
        return JB_OK;
    }
}

static jb_status read_value(const jb_option *option, const json_t *value, unsigned command,
                            void *field) {
    if (option->type == JB_FLAG_VALUE)
        *(bool *)field = json_is_true(value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        const json_t *item = json_array_get(value, i);
        jb_words_add(field, json_string_value(item), json_string_length(item));
    }
    if (json_is_string(value))
        return read_text(option, json_string_value(value), command, field);
    if (!json_is_number(value))
        return JB_OK;
    jb_label digits = {{0}};
    json_dumpb(value, digits.text, sizeof digits.text - 1, JSON_ENCODE_ANY);
    return read_text(option, digits.text, command, field);
}

/* A copy that can be written as JSON, whatever bytes the command line held. */
static json_t *for_record(const json_t *merged) {
    json_t *copy = json_object(), *value = NULL;
    const char *name = NULL;
    json_object_foreach((json_t *)merged, name, value) {
        json_object_set_new(copy, name,
                            json_is_string(value) ? jb_json_text(json_string_value(value))
                                                  : json_deep_copy(value));
    }
    return copy;
}

static const char *operand(const json_t *merged, const char *name) {
    return json_string_value(json_object_get(merged, name));
}

jb_status jb_read_options(unsigned command, const json_t *merged, jb_options *options) {
    *options = (jb_options){.config = for_record(merged),
                            .network_bandwidth = -1,
                            .network_latency = -1,
                            .file = operand(merged, "file"),
                            .results = operand(merged, "results"),
                            .output = operand(merged, "output"),
                            .before = operand(merged, "before"),
                            .after = operand(merged, "after"),
                            .sql = operand(merged, "sql"),
                            .table = operand(merged, "table"),
                            .tables = {operand(merged, "fact"), operand(merged, "dim")}};
    options->generates =
        json_object_get(merged, "keys") && !options->tables[JB_FACT] && !options->tables[JB_DIM];
    const jb_option *end = jb_option_table + jb_option_count;
    for (const jb_option *option = jb_option_table; option < end; option++)
        if (option->type == JB_COUNT_VALUE || option->type == JB_SIZE_VALUE)
            *(int64_t *)((char *)options + option->field) = JB_UNSET;
    for (const jb_option *option = jb_option_table; option < end; option++)
        if (option->commands & command)
            JB_TRY(read_value(option, json_object_get(merged, option->name), command,
                              (char *)options + option->field));
    if (json_object_get(merged, "how")) /* so that records in Spark's spelling pair with others */
        json_object_set_new(options->config, "how", json_string(jb_join_type_names[options->how]));
    return JB_OK;
}

void jb_options_free(jb_options *options) {
    for (const jb_option *option = jb_option_table; option < jb_option_table + jb_option_count;
         option++) {
        void *field = (char *)options + option->field;
        if (option->type == JB_WORDS_VALUE)
            jb_words_free(field);
        else if (option->type == JB_COUNTS_VALUE)
            free(((jb_counts *)field)->items);
        else if (option->type == JB_REALS_VALUE)
            free(((jb_reals *)field)->items);
    }
    json_decref(options->config);
    *options = (jb_options){0};
}
