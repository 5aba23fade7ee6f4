/* pandas' table format: a dataset of records, `table`. Its member `index` is the frame's index, and
 * each other member holds one or several columns, named in the attribute `<member>_kind`. */
#include "source/hdf5/file_layout.h"

#include "base/memory.h"
#include "source/hdf5/pandas_names.h"
#include "source/hdf5/pandas_types.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    jb_listing *listing;
    const char *group;
    jb_dataset *records;
} frame;

static bool recognises(jb_listing *listing, const char *path, jb_object_kind kind) {
    return kind == JB_GROUP && (jb_attribute_starts(listing, path, "pandas_type", "frame_table") ||
                                jb_attribute_starts(listing, path, "pandas_type", "series_table"));
}

static const char *member_attribute(const frame *f, const char *member, const char *suffix) {
    char *name = jb_format("%s_%s", member, suffix);
    const char *text = jb_text_attribute(f->listing, f->records->path, name);
    free(name);
    return text;
}

static bool parse_names(const char *pickle, jb_words *names) {
    return pickle && jb_parse_pandas_names(pickle, strlen(pickle), names);
}

static jb_status find_records(jb_listing *listing, const char *group, jb_dataset **records) {
    JB_TRY(jb_find_dataset(&listing->file, jb_child_path(listing, group, "table"), records));
    if ((*records)->rank != 1 || H5Tget_class((*records)->type) != H5T_COMPOUND)
        return jb_fail(JB_FAILED, "%s is not a list of records", (*records)->path);
    return JB_OK;
}

/* `suffix` is that of the attribute that names the member's type. */
static jb_pandas_type type_of(const frame *f, const char *member, const char *suffix) {
    jb_pandas_type type = {.kind = member_attribute(f, member, suffix),
                           .encoding = jb_text_attribute(f->listing, f->group, "encoding")};
    if (!type.kind || !strstr(type.kind, "datetime64"))
        return type;
    const char *info = jb_text_attribute(f->listing, f->group, "info");
    if (info)
        type.zone = jb_listing_keep(f->listing, jb_parse_pandas_zone(info, strlen(info), member));
    return type;
}

/* The categories are a series of their own, which pandas leaves out where there are none. */
static jb_status describe_categories(const frame *f, const char *member, jb_stored_column *column) {
    jb_listing *listing = f->listing;
    const char *series = jb_listing_keep(listing, jb_format("%s/meta/%s/meta", f->group, member));
    if (jb_kind_of(listing, series) == JB_ABSENT) {
        jb_add_null_numbers(listing, column, &(long double){-1}, 1);
        return JB_OK;
    }
    jb_dataset *records = NULL;
    JB_TRY(find_records(listing, series, &records));
    int values = H5Tget_member_index(records->type, "values");
    if (values < 0)
        return jb_fail(JB_FAILED, "%s does not hold its categories", records->path);
    JB_TRY(jb_describe_field(listing, records, values, 0, &column->categories));
    return jb_apply_pandas_type(
        listing, type_of(&(frame){listing, series, records}, "values", "dtype"), column);
}

static jb_status describe_column(const frame *f, int member, const char *member_name, size_t index,
                                 jb_stored_column *column) {
    column->rows = jb_dataset_rows(f->records);
    JB_TRY(jb_describe_field(f->listing, f->records, member, index, &column->values));
    const char *meta = member_attribute(f, member_name, "meta");
    if (meta && strcmp(meta, "category") == 0)
        return describe_categories(f, member_name, column);
    JB_TRY(jb_apply_pandas_type(f->listing, type_of(f, member_name, "dtype"), column));
    if (column->values.type.kind == JB_STRING) {
        const char *missing = jb_text_attribute(f->listing, f->group, "nan_rep");
        column->null_text = missing ? missing : "nan";
    }
    return JB_OK;
}

static void list_member(const frame *f, int member, const char *member_name) {
    jb_words names = {0};
    if (!parse_names(member_attribute(f, member_name, "kind"), &names) ||
        names.count != jb_values_per_row(f->records, member)) {
        jb_words_free(&names);
        jb_reject_on_failure(f->listing, jb_add_column(f->listing, member_name), JB_UNREADABLE,
                             jb_fail(JB_FAILED, "it holds columns whose names are Python objects"));
    }
    for (size_t i = 0; i < names.count; i++) {
        jb_stored_column *column = jb_add_column(f->listing, names.items[i]);
        jb_reject_on_failure(f->listing, column, JB_UNREADABLE,
                             describe_column(f, member, member_name, i, column));
    }
    jb_words_free(&names);
}

static jb_status describe_index(const frame *f, int member, const char *info,
                                jb_stored_column *column) {
    column->rows = jb_dataset_rows(f->records);
    JB_TRY(jb_describe_field(f->listing, f->records, member, 0, &column->values));
    jb_pandas_type type = type_of(f, "index", "kind");
    if (type.kind && strcmp(type.kind, "integer") == 0) /* with a frequency, they are periods */
        type.frequency = strstr(info, ".offsets\n");
    return jb_apply_pandas_type(f->listing, type, column);
}

/* An index that is unnamed, or named after a column, is no column. */
static void list_index(const frame *f, int member, const jb_words *column_names) {
    const char *info = jb_text_attribute(f->listing, f->group, "info");
    char *name = info ? jb_parse_pandas_entry(info, strlen(info), "index_name") : NULL;
    if (name && !jb_words_contain(column_names, name)) {
        jb_stored_column *column = jb_add_column(f->listing, name);
        jb_reject_on_failure(f->listing, column, JB_UNREADABLE,
                             describe_index(f, member, info, column));
    } else if (!name && info && strstr(info, "index_name") &&
               !jb_words_contain(column_names, "index")) {
        jb_reject_on_failure(
            f->listing, jb_add_column(f->listing, "index"), JB_NOT_A_COLUMN,
            jb_fail(JB_FAILED, "an index whose name only joinbench-import can read"));
    }
    free(name);
}

static jb_status list_columns(jb_listing *listing, const char *path) {
    frame f = {.listing = listing, .group = path};
    JB_TRY(find_records(listing, path, &f.records));
    jb_words axis = {0}; /* [(1, [names])]: the number of the axis, and then the columns */
    parse_names(jb_text_attribute(listing, path, "non_index_axes"), &axis);
    jb_words order = axis.count ? (jb_words){axis.items + 1, axis.count - 1} : axis;
    for (int member = 0; member < H5Tget_nmembers(f.records->type); member++) {
        char *name = H5Tget_member_name(f.records->type, (unsigned)member);
        if (strcmp(name, "index") == 0)
            list_index(&f, member, &order);
        else
            list_member(&f, member, name);
        H5free_memory(name);
    }
    jb_order_columns(listing, &order);
    jb_words_free(&axis);
    return JB_OK;
}

const jb_file_layout jb_pandas_table_layout = {
    .recognises = recognises, .list_columns = list_columns, .importable = true};
