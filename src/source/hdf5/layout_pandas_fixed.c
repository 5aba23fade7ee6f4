/* pandas' fixed format: the columns of one type share a matrix `blockN_values`, and are named in
 * `blockN_items`. `axis0` has their order and `axis1` is the index. A series has just `index` and
 * `values`. */
#include "source/hdf5/file_layout.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "source/hdf5/pandas_names.h"
#include "source/hdf5/pandas_types.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NAME_BYTES = 16 * 1024 * 1024, MOST_BLOCKS = 1 << 20 };

static bool has_type(jb_listing *listing, const char *path, const char *type) {
    const char *stored = jb_text_attribute(listing, path, "pandas_type");
    return stored && strcmp(stored, type) == 0;
}

static bool recognises(jb_listing *listing, const char *path, jb_object_kind kind) {
    return kind == JB_GROUP &&
           (has_type(listing, path, "frame") || has_type(listing, path, "series"));
}

/* An array without values is stored as one element, with its true shape in an attribute. */
static bool is_placeholder(jb_listing *listing, const char *path) {
    return jb_text_attribute(listing, path, "shape") != NULL;
}

static char *number_as_name(long double number, jb_kind kind) {
    return jb_format(kind == JB_FLOAT ? "%.15Lg" : "%.0Lf", number);
}

/* That of the frame or series of which `path` is a part. */
static const char *encoding_of(jb_listing *listing, const char *path) {
    char *group = jb_format("%.*s", (int)(strrchr(path, '/') + 1 - path), path);
    const char *encoding = jb_text_attribute(listing, group, "encoding");
    free(group);
    return encoding;
}

static bool is_ascii(const char *text) {
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

static jb_status read_names(jb_listing *listing, const char *path, jb_words *names) {
    jb_field field;
    if (is_placeholder(listing, path))
        return JB_OK;
    if (jb_describe_vector(listing, path, &field) != JB_OK || field.type.encoding == JB_ON_HEAP)
        return jb_fail(JB_FAILED, "it holds columns whose names are tuples or Python objects");
    const char *encoding = field.type.kind == JB_STRING ? encoding_of(listing, path) : NULL;
    bool foreign = jb_apply_encoding(&field.type, encoding) != JB_OK;
    size_t count = jb_dataset_rows(field.dataset), width = field.type.width;
    if (count > MOST_NAME_BYTES / jb_max(width, 16))
        return jb_fail(JB_FAILED, "%s claims %zu names", path, count);
    JB_TRY(jb_inspect_dataset(field.dataset));
    char *values = jb_new(count, width);
    jb_status status = jb_read_field(&field, 0, count, values);
    for (size_t i = 0; status == JB_OK && i < count; i++) {
        const char *value = values + i * width;
        char *name = field.type.kind == JB_STRING
                         ? jb_format("%.*s", (int)width, value)
                         : number_as_name(jb_number_value(&field.type, value), field.type.kind);
        if (foreign && !is_ascii(name))
            status = jb_fail(JB_FAILED, "it holds columns whose names are encoded in %s", encoding);
        else
            jb_words_add(names, name, strlen(name));
        free(name);
    }
    free(values);
    jb_close_dataset(field.dataset);
    return status;
}

/* The `name` attribute of an index or series, or NULL where it has none. */
static const char *read_label(jb_listing *listing, const char *path) {
    long double number = 0;
    if (jb_number_attribute(listing, path, "name", &number))
        return jb_listing_keep(listing, number_as_name(number, JB_FLOAT));
    const char *name = jb_text_attribute(listing, path, "name");
    return name && strcmp(name, "N.") != 0 ? name : NULL; /* None, pickled */
}

static jb_pandas_type type_of(jb_listing *listing, const char *path) {
    const char *kind = jb_text_attribute(listing, path, "value_type");
    const char *zone = jb_text_attribute(listing, path, "tz");
    if (zone && zone[0] && zone[strlen(zone) - 1] == '.') /* a pickle, and not a name */
        zone = jb_listing_keep(listing, jb_parse_pandas_zone(zone, strlen(zone), NULL));
    jb_pandas_type type = {.kind = kind ? kind : jb_text_attribute(listing, path, "kind"),
                           .zone = zone,
                           .encoding = encoding_of(listing, path)};
    if (jb_attribute_starts(listing, path, "index_class", "period")) {
        const char *frequency = jb_text_attribute(listing, path, "freq");
        type.frequency = frequency ? frequency : "";
    }
    return type;
}

/* Column `index` of the array at `path`. `*array` is NULL, or that array from an earlier call. */
static jb_status describe_values(jb_listing *listing, const char *path, bool empty, size_t index,
                                 jb_dataset **array, jb_stored_column *column) {
    jb_pandas_type type = type_of(listing, path);
    if (empty) {
        const char *name = jb_text_attribute(listing, path, "value_type");
        column->values.type = jb_type_by_name(name ? name : "object");
        const char *kind = jb_text_attribute(listing, path, "kind"); /* of an index */
        type.kind = kind ? kind : name;
        type.encoding = NULL;
        return jb_apply_pandas_type(listing, type, column);
    }
    if (jb_attribute_starts(listing, path, "PSEUDOATOM", "object"))
        return jb_fail(JB_FAILED, "pandas' fixed format keeps strings and other objects in a "
                                  "Python pickle");
    if (!*array)
        JB_TRY(jb_find_dataset(&listing->file, path, array));
    column->rows = jb_dataset_rows(*array);
    JB_TRY(jb_describe_field(listing, *array, -1, index, &column->values));
    return jb_apply_pandas_type(listing, type, column);
}

static void list_array(jb_listing *listing, const char *path, bool empty, const char *const *names,
                       size_t count) {
    jb_dataset *array = NULL;
    for (size_t i = 0; i < count; i++) {
        jb_stored_column *column = jb_add_column(listing, names[i]);
        jb_reject_on_failure(listing, column, JB_UNREADABLE,
                             describe_values(listing, path, empty, i, &array, column));
    }
}

static const char *numbered(jb_listing *listing, const char *path, const char *part, size_t number,
                            const char *suffix) {
    return jb_listing_keep(listing, jb_format("%s%s%zu%s", path, part, number, suffix));
}

/* A level of a MultiIndex is stored as codes into its distinct values. */
static jb_status describe_level(jb_listing *listing, const char *codes, const char *level,
                                jb_stored_column *column) {
    jb_dataset *array = NULL;
    JB_TRY(describe_values(listing, level, is_placeholder(listing, level), 0, &array, column));
    column->rows = 0;
    if (is_placeholder(listing, codes)) {
        column->values.dataset = NULL;
        return JB_OK;
    }
    column->categories = column->values;
    JB_TRY(jb_describe_vector(listing, codes, &column->values));
    column->rows = jb_dataset_rows(column->values.dataset);
    if (!column->categories.dataset) /* no values, so every index is -1 */
        jb_add_null_numbers(listing, column, &(long double){-1}, 1);
    return JB_OK;
}

/* An index that is unnamed, or named after a column, is no column. Returns whether it is empty. */
static bool list_index(jb_listing *listing, const char *path, const jb_words *column_names) {
    const char *name = read_label(listing, path);
    bool empty = is_placeholder(listing, path);
    if (name && !jb_words_contain(column_names, name))
        list_array(listing, path, empty, &name, 1);
    for (size_t n = 0;; n++) {
        const char *codes = numbered(listing, path, "_label", n, "");
        const char *level = numbered(listing, path, "_level", n, "");
        if (jb_kind_of(listing, codes) != JB_DATASET)
            return empty;
        empty = is_placeholder(listing, codes);
        name = read_label(listing, level);
        if (name && !jb_words_contain(column_names, name)) {
            jb_stored_column *column = jb_add_column(listing, name);
            jb_reject_on_failure(listing, column, JB_UNREADABLE,
                                 describe_level(listing, codes, level, column));
        }
    }
}

static jb_status list_block(jb_listing *listing, const char *prefix, size_t block, bool empty) {
    const char *values = numbered(listing, prefix, "", block, "_values");
    if (jb_kind_of(listing, values) == JB_ABSENT)
        return jb_fail(JB_FAILED, "%s is missing, so pandas did not finish saving it", values);
    jb_words names = {0};
    jb_status status = read_names(listing, numbered(listing, prefix, "", block, "_items"), &names);
    if (status != JB_OK)
        jb_reject_on_failure(listing, jb_add_column(listing, strrchr(values, '/') + 1),
                             JB_UNREADABLE, status);
    list_array(listing, values, empty, (const char *const *)names.items, names.count);
    jb_words_free(&names);
    return JB_OK;
}

static jb_status list_frame(jb_listing *listing, const char *path) {
    long double blocks = 0;
    if (!jb_number_attribute(listing, path, "nblocks", &blocks) ||
        !(blocks >= 0 && blocks <= MOST_BLOCKS))
        return jb_fail(JB_FAILED, "it is marked as a pandas frame, but has no count of blocks");
    jb_words order = {0};
    read_names(listing, jb_child_path(listing, path, "axis0"), &order); /* else in block order */
    bool empty = list_index(listing, jb_child_path(listing, path, "axis1"), &order);
    jb_status status = JB_OK;
    for (size_t block = 0; status == JB_OK && block < (size_t)blocks; block++)
        status = list_block(listing, jb_child_path(listing, path, "block"), block, empty);
    jb_order_columns(listing, &order);
    jb_words_free(&order);
    return status;
}

static void list_series(jb_listing *listing, const char *path) {
    const char *label = read_label(listing, path), *name = label ? label : "values";
    jb_words names = {0};
    jb_words_add(&names, name, strlen(name));
    bool empty = list_index(listing, jb_child_path(listing, path, "index"), &names);
    list_array(listing, jb_child_path(listing, path, "values"), empty, &name, 1);
    jb_words_free(&names);
}

static jb_status list_columns(jb_listing *listing, const char *path) {
    if (has_type(listing, path, "frame"))
        return list_frame(listing, path);
    list_series(listing, path);
    return JB_OK;
}

const jb_file_layout jb_pandas_fixed_layout = {
    .recognises = recognises, .list_columns = list_columns, .importable = true};
