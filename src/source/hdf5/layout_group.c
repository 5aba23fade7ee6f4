/* A group with a dataset for each column: our own layout, and that of h5py, netCDF-4 and MATLAB. */
#include "source/hdf5/file_layout.h"

#include <string.h>

static bool recognises(jb_listing *listing, const char *path, jb_object_kind kind) {
    (void)listing;
    (void)path;
    return kind == JB_GROUP;
}

static jb_status check_is_column(jb_listing *listing, jb_dataset *dataset) {
    JB_TRY(jb_orient_vector(dataset));
    if (jb_compound_layout.recognises(listing, dataset->path, JB_DATASET))
        return jb_fail(JB_FAILED, "a table of its own");
    if (jb_values_per_row(dataset, -1) != 1)
        return jb_fail(JB_FAILED, "a matrix");
    return JB_OK;
}

/* netCDF's units do not describe the stored numbers where those are scaled, or count the days of a
 * model's calendar. */
static void note_units(jb_listing *listing, const char *path, jb_stored_column *column) {
    const char *units = jb_text_attribute(listing, path, "units");
    if (!units || strlen(units) >= sizeof column->units)
        return;
    const char *calendar = jb_text_attribute(listing, path, "calendar");
    long double number = 0;
    if (!jb_number_attribute(listing, path, "scale_factor", &number) &&
        !jb_number_attribute(listing, path, "add_offset", &number) &&
        (!calendar || strstr(calendar, "gregorian") || strcmp(calendar, "standard") == 0))
        memcpy(column->units, units, strlen(units) + 1);
}

static jb_status describe_column(jb_listing *listing, jb_dataset *dataset, const char *mask,
                                 jb_stored_column *column) {
    const char *path = dataset->path;
    if (jb_attribute_starts(listing, path, "PSEUDOATOM", "object"))
        return jb_fail(JB_FAILED, "it is stored as a Python pickle");
    JB_TRY(jb_describe_field(listing, dataset, -1, 0, &column->values));
    column->rows = jb_dataset_rows(dataset);
    note_units(listing, path, column);
    if (column->values.type.kind == JB_STRING)
        column->null_text = jb_text_attribute(listing, path, "_FillValue");
    else
        column->has_null_number =
            jb_number_attribute(listing, path, "_FillValue", &column->null_number);
    if (mask && jb_kind_of(listing, mask) != JB_ABSENT)
        return jb_describe_mask(listing, mask, JB_ZERO_IS_NULL, column);
    return JB_OK;
}

/* MATLAB stores text, objects and empty arrays as integers that would pass for a column. */
static void apply_matlab_class(jb_listing *listing, const char *path, jb_stored_column *column) {
    const char *class = jb_text_attribute(listing, path, "MATLAB_class");
    long double flag = 0;
    if (!class)
        return;
    if (jb_number_attribute(listing, path, "MATLAB_empty", &flag) && flag != 0)
        *column = (jb_stored_column){.name = column->name, .values.type = jb_type_by_name(class)};
    else if (jb_number_attribute(listing, path, "MATLAB_object_decode", &flag))
        jb_reject_on_failure(listing, column, JB_UNREADABLE,
                             jb_fail(JB_FAILED, "it is a MATLAB %s object", class));
    else if (strcmp(class, "char") == 0)
        jb_reject_on_failure(listing, column, JB_NOT_A_COLUMN, jb_fail(JB_FAILED, "MATLAB text"));
    else if (strcmp(class, "logical") == 0 && column->values.type.width == 1)
        column->values.type = jb_type_by_name(class);
}

static void describe_dataset(jb_listing *listing, const char *path, const char *mask,
                             jb_stored_column *column) {
    jb_dataset *dataset = NULL;
    jb_reject_on_failure(listing, column, JB_UNREADABLE,
                         jb_find_dataset(&listing->file, path, &dataset));
    if (column->standing == JB_READABLE)
        jb_reject_on_failure(listing, column, JB_NOT_A_COLUMN, check_is_column(listing, dataset));
    if (column->standing == JB_READABLE)
        jb_reject_on_failure(listing, column, JB_UNREADABLE,
                             describe_column(listing, dataset, mask, column));
    apply_matlab_class(listing, path, column);
}

static void list_member(jb_listing *listing, const char *group, const char *masks,
                        const char *name) {
    /* netCDF's name for a variable that shares its name with a dimension of another. */
    static const char renamed[] = "_nc4_non_coord_";
    const char *path = jb_child_path(listing, group, name);
    if (jb_attribute_starts(listing, path, "NAME", "This is a netCDF dimension"))
        return;
    size_t skipped = strncmp(name, renamed, strlen(renamed)) == 0 ? strlen(renamed) : 0;
    jb_stored_column *column = jb_add_column(listing, name + skipped);
    jb_object_kind kind = jb_kind_of(listing, path);
    if (kind == JB_DATASET)
        describe_dataset(listing, path, masks ? jb_child_path(listing, masks, name) : NULL, column);
    else if (kind == JB_GROUP)
        jb_reject_on_failure(listing, column, JB_NOT_A_COLUMN, jb_fail(JB_FAILED, "a group"));
    else
        jb_reject_on_failure(listing, column,
                             kind == JB_OTHER_OBJECT ? JB_NOT_A_COLUMN : JB_UNREADABLE, JB_FAILED);
}

/* MATLAB's [] is a column only in a table without rows. */
static void reject_stray_empties(jb_listing *listing) {
    bool has_rows = false;
    for (size_t i = 0; i < listing->count; i++)
        has_rows |= listing->columns[i].standing == JB_READABLE && listing->columns[i].rows;
    for (size_t i = 0; has_rows && i < listing->count; i++) {
        jb_stored_column *column = &listing->columns[i];
        if (column->standing == JB_READABLE && !column->values.dataset)
            jb_reject_on_failure(listing, column, JB_NOT_A_COLUMN,
                                 jb_fail(JB_FAILED, "an empty array"));
    }
}

static jb_status list_columns(jb_listing *listing, const char *path) {
    const char *masks = jb_child_path(listing, path, "_valid");
    jb_object_kind masks_kind = jb_kind_of(listing, masks);
    if (masks_kind == JB_UNOPENABLE)
        return jb_fail(JB_FAILED, "%s cannot be read, as %s", masks, jb_message());
    jb_words members = {0};
    jb_status status = jb_group_members(listing, path, &members);
    for (size_t i = 0; status == JB_OK && i < members.count; i++) {
        const char *name = members.items[i];
        if (!jb_is_reserved_name(name) ||
            jb_kind_of(listing, jb_child_path(listing, path, name)) != JB_GROUP)
            list_member(listing, path, masks_kind == JB_GROUP ? masks : NULL, name);
    }
    jb_words_free(&members);
    reject_stray_empties(listing);
    return status;
}

const jb_file_layout jb_group_layout = {.recognises = recognises, .list_columns = list_columns};
