#include "stats/statistics_json.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "table/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT = 1, OPENING_BYTES = 100, LONGEST_NAME = 64 * 1024 };

static const char signature[] = "joinbench statistics";
static const char *const kind_names[] = {[JB_SIGNED] = "signed",
                                         [JB_UNSIGNED] = "unsigned",
                                         [JB_FLOAT] = "float",
                                         [JB_STRING] = "string"};

/* Writing */

/* A JSON string must be UTF-8; other bytes become {"hex": "..."}. */
static json_t *bytes_json(const void *bytes, size_t length) {
    json_t *text = memchr(bytes, 0, length) ? NULL : json_stringn(bytes, length);
    if (text)
        return text;
    char *digits = jb_new(2 * length + 1, 1);
    for (size_t i = 0; i < length; i++)
        snprintf(digits + 2 * i, 3, "%02x", ((const unsigned char *)bytes)[i]);
    text = json_pack("{s:s}", "hex", digits);
    free(digits);
    return text;
}

static json_t *name_json(const char *name) {
    return bytes_json(name, strlen(name));
}

/* Numbers that jansson cannot hold are written as strings. */
static json_t *datum_json(const jb_datum *datum, jb_kind kind) {
    long double number = datum->number;
    if (kind == JB_STRING)
        return bytes_json(datum->text, jb_unpadded_length(datum->text, sizeof datum->text));
    if (kind == JB_FLOAT)
        return isinf(number) ? json_string(number < 0 ? "-inf" : "inf") : json_real((double)number);
    return number > INT64_MAX ? json_sprintf("%" PRIu64, (uint64_t)number)
                              : json_integer((json_int_t)number);
}

/* NULL where there is nothing to say. */
static json_t *text_json(jb_value_text text) {
    return *text.text ? name_json(text.text) : NULL;
}

static json_t *meaning_json(const jb_column_statistics *column, const jb_datum *datum) {
    if (!column->analyzed || column->kind == JB_STRING || !column->distinct ||
        column->kind != column->analyzed->kind)
        return NULL;
    return text_json(jb_meaning_text(column->analyzed, datum->number));
}

static json_t *column_json(const jb_column_statistics *column) {
    json_t *hitters = json_array(), *histogram = json_array();
    for (size_t i = 0; i < column->heavy_hitter_count; i++) {
        const jb_heavy_hitter *hitter = &column->heavy_hitters[i];
        json_array_append_new(hitters, json_pack("{s:o, s:o*, s:I}", "value",
                                                 datum_json(&hitter->value, column->kind),
                                                 "value_text", meaning_json(column, &hitter->value),
                                                 "rows", (json_int_t)hitter->rows));
    }
    for (size_t i = 0; i < column->bound_count; i++)
        json_array_append_new(histogram, datum_json(&column->bounds[i], column->kind));
    json_t *min = column->distinct ? datum_json(&column->min, column->kind) : json_null();
    json_t *max = column->distinct ? datum_json(&column->max, column->kind) : json_null();
    json_t *mean_bytes = column->kind == JB_STRING ? json_real(column->mean_bytes) : NULL;
    json_t *type = column->analyzed ? text_json(jb_logical_type_text(column->analyzed)) : NULL;
    return json_pack("{s:o, s:s, s:o*, s:I, s:I, s:o, s:o, s:o*, s:o*, s:o*, s:o, s:o}", "name",
                     name_json(column->name), "kind", kind_names[column->kind], "type", type,
                     "nulls", (json_int_t)column->nulls, "distinct", (json_int_t)column->distinct,
                     "min", min, "max", max, "min_text", meaning_json(column, &column->min),
                     "max_text", meaning_json(column, &column->max), "mean_bytes", mean_bytes,
                     "heavy_hitters", hitters, "histogram", histogram);
}

json_t *jb_statistics_entry_json(const jb_statistics_entry *entry) {
    json_t *stamps = json_array(), *columns = json_array();
    for (size_t i = 0; i < entry->stamp_count; i++)
        json_array_append_new(stamps,
                              json_pack("{s:I, s:I}", "bytes", (json_int_t)entry->stamps[i].bytes,
                                        "modified_ns", (json_int_t)entry->stamps[i].modified_ns));
    for (size_t i = 0; i < entry->statistics->count; i++)
        json_array_append_new(columns, column_json(&entry->statistics->columns[i]));
    return json_pack("{s:o, s:o, s:b, s:o, s:I, s:o}", "file", name_json(entry->file), "path",
                     name_json(entry->path), "beside_file", entry->beside_file, "stamps", stamps,
                     "rows", (json_int_t)entry->statistics->rows, "columns", columns);
}

char *jb_statistics_text(const json_t *entries) {
    json_t *root =
        json_pack("{s:s, s:i, s:O}", "content", signature, "format", FORMAT, "tables", entries);
    char *dumped = json_dumps(root, JSON_INDENT(1)), *text = jb_format("%s\n", dumped);
    free(dumped);
    json_decref(root);
    return text;
}

/* Reading */

bool jb_opens_as_statistics(const char *text, size_t length) {
    return length > 0 && text[0] == '{' &&
           memmem(text, jb_min(length, OPENING_BYTES), signature, strlen(signature));
}

static jb_status require(bool holds, const char *field) {
    return holds ? JB_OK : jb_fail(JB_FAILED, "'%s' is missing or wrong", field);
}

static jb_status read_count(const json_t *object, const char *field, uint64_t most,
                            uint64_t *count) {
    const json_t *json = json_object_get(object, field);
    *count = (uint64_t)json_integer_value(json);
    return require(json_is_integer(json) && *count <= most, field);
}

static jb_status read_array(const json_t *object, const char *field, const json_t **array) {
    *array = json_object_get(object, field);
    return require(json_is_array(*array), field);
}

/* `bytes` comes zeroed. */
static bool read_bytes(const json_t *json, unsigned char *bytes, size_t capacity) {
    if (json_is_string(json)) {
        memcpy(bytes, json_string_value(json), jb_min(capacity, json_string_length(json)));
        return json_string_length(json) <= capacity;
    }
    const char *digits = json_string_value(json_object_get(json, "hex"));
    for (size_t i = 0; digits && *digits; i++, digits += 2) {
        char pair[] = {digits[0], digits[1], '\0'};
        if (i == capacity || strspn(pair, "0123456789abcdef") != 2)
            return false;
        bytes[i] = (unsigned char)strtoul(pair, NULL, 16);
    }
    return digits != NULL;
}

static jb_status read_name(const json_t *object, const char *field, char **name) {
    unsigned char *bytes = jb_new(LONGEST_NAME + 1, 1);
    bool valid = read_bytes(json_object_get(object, field), bytes, LONGEST_NAME);
    *name = jb_format("%s", (char *)bytes);
    free(bytes);
    return require(valid, field);
}

static bool read_datum(const json_t *json, jb_kind kind, jb_datum *datum) {
    *datum = (jb_datum){0};
    if (kind == JB_STRING)
        return read_bytes(json, datum->text, sizeof datum->text);
    if (json_is_integer(json))
        datum->number = (long double)json_integer_value(json);
    else if (json_is_real(json))
        datum->number = json_real_value(json);
    else if (!json_is_string(json) || !jb_literal_datum(json_string_value(json), kind, datum))
        return false;
    long double number = datum->number;
    if (kind == JB_FLOAT)
        return true;
    return number == floorl(number) &&
           (kind == JB_SIGNED ? number >= INT64_MIN && number <= INT64_MAX
                              : number >= 0 && number <= UINT64_MAX);
}

static bool read_datum_in_range(const json_t *json, const jb_column_statistics *column,
                                const jb_datum *lowest, jb_datum *datum) {
    return column->distinct > 0 && read_datum(json, column->kind, datum) &&
           jb_compare_data(lowest, datum) <= 0 && jb_compare_data(datum, &column->max) <= 0;
}

static jb_status read_kind(const json_t *json, jb_kind *kind) {
    const char *name = json_string_value(json_object_get(json, "kind"));
    for (*kind = JB_SIGNED; name && *kind < JB_COUNT_OF(kind_names); (*kind)++)
        if (strcmp(name, kind_names[*kind]) == 0)
            return JB_OK;
    return require(false, "kind");
}

static jb_status read_heavy_hitters(const json_t *json, uint64_t rows_left,
                                    jb_column_statistics *column) {
    const json_t *hitters = NULL;
    JB_TRY(read_array(json, "heavy_hitters", &hitters));
    column->heavy_hitter_count = json_array_size(hitters);
    column->heavy_hitters = jb_new(column->heavy_hitter_count, sizeof(jb_heavy_hitter));
    for (size_t i = 0; i < column->heavy_hitter_count; i++) {
        jb_heavy_hitter *hitter = &column->heavy_hitters[i];
        const json_t *item = json_array_get(hitters, i), *value = json_object_get(item, "value");
        JB_TRY(require(read_datum_in_range(value, column, &column->min, &hitter->value), "value"));
        JB_TRY(read_count(item, "rows", rows_left, &hitter->rows));
        rows_left -= hitter->rows;
    }
    return JB_OK;
}

static jb_status read_histogram(const json_t *json, jb_column_statistics *column) {
    const json_t *bounds = NULL;
    JB_TRY(read_array(json, "histogram", &bounds));
    column->bound_count = json_array_size(bounds);
    column->bounds = jb_new(column->bound_count, sizeof(jb_datum));
    const jb_datum *lowest = &column->min;
    for (size_t i = 0; i < column->bound_count; i++) {
        jb_datum *bound = &column->bounds[i];
        JB_TRY(require(read_datum_in_range(json_array_get(bounds, i), column, lowest, bound),
                       "histogram"));
        lowest = bound;
    }
    return JB_OK;
}

static jb_status read_column(const json_t *json, uint64_t rows, jb_column_statistics *column) {
    JB_TRY(read_name(json, "name", &column->name));
    JB_TRY(read_kind(json, &column->kind));
    JB_TRY(read_count(json, "nulls", rows, &column->nulls));
    JB_TRY(read_count(json, "distinct", rows - column->nulls, &column->distinct));
    if (column->nulls < rows) {
        JB_TRY(require(column->distinct > 0, "distinct"));
        const json_t *min = json_object_get(json, "min"), *max = json_object_get(json, "max");
        JB_TRY(require(read_datum(min, column->kind, &column->min), "min"));
        JB_TRY(require(read_datum(max, column->kind, &column->max) &&
                           jb_compare_data(&column->min, &column->max) <= 0,
                       "max"));
    }
    if (column->kind == JB_STRING) {
        const json_t *mean = json_object_get(json, "mean_bytes");
        column->mean_bytes = json_number_value(mean);
        JB_TRY(require(json_is_number(mean) && column->mean_bytes >= 0 &&
                           column->mean_bytes <= JB_MAX_STRING_BYTES,
                       "mean_bytes"));
    }
    JB_TRY(read_heavy_hitters(json, rows - column->nulls, column));
    return read_histogram(json, column);
}

static jb_status read_stamps(const json_t *json, jb_statistics_entry *entry) {
    const json_t *stamps = NULL;
    JB_TRY(read_array(json, "stamps", &stamps));
    entry->stamp_count = json_array_size(stamps);
    entry->stamps = jb_new(entry->stamp_count, sizeof(jb_file_stamp));
    for (size_t i = 0; i < entry->stamp_count; i++) {
        json_int_t bytes = 0, modified_ns = 0;
        JB_TRY(require(json_unpack(json_array_get(stamps, i), "{s:I, s:I}", "bytes", &bytes,
                                   "modified_ns", &modified_ns) == 0,
                       "stamps"));
        entry->stamps[i] = (jb_file_stamp){bytes, modified_ns};
    }
    return JB_OK;
}

static jb_status read_entry(const json_t *json, jb_statistics_entry *entry) {
    JB_TRY(read_name(json, "file", &entry->file));
    JB_TRY(read_name(json, "path", &entry->path));
    const json_t *beside_file = json_object_get(json, "beside_file"), *columns = NULL;
    JB_TRY(require(json_is_boolean(beside_file), "beside_file"));
    entry->beside_file = json_is_true(beside_file);
    JB_TRY(read_stamps(json, entry));
    uint64_t rows = 0;
    JB_TRY(read_count(json, "rows", JB_MAX_ROWS, &rows));
    JB_TRY(read_array(json, "columns", &columns));
    JB_TRY(require(json_array_size(columns) <= JB_MAX_COLUMNS, "columns"));
    entry->statistics = jb_table_statistics_new(rows, json_array_size(columns));
    for (size_t i = 0; i < entry->statistics->count; i++)
        JB_TRY(read_column(json_array_get(columns, i), rows, &entry->statistics->columns[i]));
    return JB_OK;
}

static jb_status read_catalog(const json_t *root, jb_statistics_catalog *catalog) {
    const char *content = json_string_value(json_object_get(root, "content"));
    if (!content || strcmp(content, signature) != 0)
        return jb_fail(JB_FAILED, "it is not a statistics file");
    uint64_t format = 0;
    JB_TRY(read_count(root, "format", INT64_MAX, &format));
    if (format != FORMAT)
        return jb_fail(JB_FAILED, "it has format %" PRIu64 ", and this version reads format %d",
                       format, FORMAT);
    const json_t *tables = NULL;
    JB_TRY(read_array(root, "tables", &tables));
    catalog->count = json_array_size(tables);
    catalog->entries = jb_new(catalog->count, sizeof(jb_statistics_entry));
    for (size_t i = 0; i < catalog->count; i++)
        JB_TRY(read_entry(json_array_get(tables, i), &catalog->entries[i]));
    return JB_OK;
}

jb_status jb_parse_statistics(const char *text, size_t length, jb_statistics_catalog *catalog) {
    *catalog = (jb_statistics_catalog){0};
    json_error_t error;
    json_t *root = json_loadb(text, length, JSON_REJECT_DUPLICATES, &error);
    if (!root)
        return jb_fail(JB_FAILED, "it is not valid JSON at line %d", error.line);
    jb_status status = read_catalog(root, catalog);
    json_decref(root);
    if (status != JB_OK)
        jb_statistics_catalog_free(catalog);
    return status;
}

void jb_statistics_entry_free(jb_statistics_entry *entry) {
    free(entry->file);
    free(entry->path);
    free(entry->stamps);
    jb_table_statistics_free(entry->statistics);
    *entry = (jb_statistics_entry){0};
}

void jb_statistics_catalog_free(jb_statistics_catalog *catalog) {
    for (size_t i = 0; i < catalog->count; i++)
        jb_statistics_entry_free(&catalog->entries[i]);
    free(catalog->entries);
    *catalog = (jb_statistics_catalog){0};
}
