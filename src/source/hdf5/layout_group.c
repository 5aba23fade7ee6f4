/* A group with a dataset for each column: our own layout, and that of h5py, netCDF-4 and MATLAB. */
#include "base/numbers.h"
#include "source/hdf5/conventions.h"
#include "source/hdf5/decimals.h"
#include "source/hdf5/file_layout.h"

#include <string.h>

/* The paths of a column's companions, or of the groups that hold them; NULL without such a group.
 */
typedef struct {
    const char *mask, *exact;
} companions;

static bool recognises(jb_listing *listing, const char *path, jb_object_kind kind) {
    (void)listing;
    (void)path;
    return kind == JB_GROUP;
}

static jb_status check_is_column(jb_listing *listing, const jb_variable *variable,
                                 jb_dataset *dataset) {
    if (jb_is_character_array(variable, dataset))
        return JB_OK;
    JB_TRY(jb_orient_vector(dataset));
    if (jb_compound_layout.recognises(listing, dataset->path, JB_DATASET))
        return jb_fail(JB_FAILED, "a table of its own");
    if (jb_values_per_row(dataset, -1) != 1)
        return jb_fail(JB_FAILED, "a matrix");
    return JB_OK;
}

static jb_status describe_column(jb_listing *listing, const jb_variable *variable,
                                 jb_dataset *dataset, companions beside, jb_stored_column *column) {
    column->dimension = variable->paths[dataset->row_axis];
    if (jb_attribute_starts(listing, dataset->path, "PSEUDOATOM", "object"))
        return jb_fail(JB_FAILED, "it is stored as a Python pickle");
    JB_TRY(jb_describe_field(listing, dataset, -1, 0, &column->values));
    column->rows = jb_dataset_rows(dataset);
    if (column->values.is_unix_time)
        jb_mark_times(listing, column, "datetime64[s]", NULL);
    JB_TRY(jb_apply_conventions(listing, variable, column));
    if (beside.exact)
        JB_TRY(jb_describe_decimal(listing, beside.exact, column));
    if (beside.mask && jb_kind_of(listing, beside.mask) != JB_ABSENT)
        return jb_describe_mask(listing, beside.mask, JB_ZERO_IS_NULL, column);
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

static void describe_dataset(jb_listing *listing, const char *path, companions beside,
                             jb_stored_column *column) {
    jb_dataset *dataset = NULL;
    jb_reject_on_failure(listing, column, JB_UNREADABLE,
                         jb_find_dataset(&listing->file, path, &dataset));
    if (!dataset)
        return;
    jb_variable variable = jb_inspect_variable(listing, dataset);
    jb_reject_on_failure(listing, column, JB_NOT_A_COLUMN,
                         check_is_column(listing, &variable, dataset));
    if (column->standing == JB_READABLE)
        jb_reject_on_failure(listing, column, JB_UNREADABLE,
                             describe_column(listing, &variable, dataset, beside, column));
    apply_matlab_class(listing, path, column);
}

static void list_member(jb_listing *listing, const char *group, companions groups,
                        const char *name) {
    /* netCDF's name for a variable that shares its name with a dimension of another. */
    static const char renamed[] = "_nc4_non_coord_";
    const char *path = jb_child_path(listing, group, name);
    if (jb_is_bare_dimension(listing, path))
        return;
    size_t skipped = strncmp(name, renamed, strlen(renamed)) == 0 ? strlen(renamed) : 0;
    jb_stored_column *column = jb_add_column(listing, name + skipped);
    jb_object_kind kind = jb_kind_of(listing, path);
    companions beside = {groups.mask ? jb_child_path(listing, groups.mask, name) : NULL,
                         groups.exact ? jb_child_path(listing, groups.exact, name) : NULL};
    if (kind == JB_DATASET)
        describe_dataset(listing, path, beside, column);
    else if (kind == JB_GROUP)
        jb_reject_on_failure(listing, column, JB_NOT_A_COLUMN, jb_fail(JB_FAILED, "a group"));
    else
        jb_reject_on_failure(listing, column,
                             kind == JB_OTHER_OBJECT ? JB_NOT_A_COLUMN : JB_UNREADABLE, JB_FAILED);
}

static bool is_matlab_scalar(jb_listing *listing, const jb_dataset *dataset) {
    return dataset && jb_dataset_rows(dataset) == 1 &&
           jb_text_attribute(listing, dataset->path, "MATLAB_class");
}

/* MATLAB's [] is a column only in a table without rows, and its 1x1 only in a table of one. */
static void reject_strays(jb_listing *listing) {
    uint64_t rows = 0;
    for (size_t i = 0; i < listing->count; i++)
        if (listing->columns[i].standing == JB_READABLE)
            rows = jb_max(rows, listing->columns[i].rows);
    for (size_t i = 0; rows && i < listing->count; i++) {
        jb_stored_column *column = &listing->columns[i];
        if (column->standing == JB_READABLE && !column->values.dataset)
            jb_reject_on_failure(listing, column, JB_NOT_A_COLUMN,
                                 jb_fail(JB_FAILED, "an empty array"));
        else if (rows > 1 && column->standing != JB_NOT_A_COLUMN &&
                 is_matlab_scalar(listing, column->values.dataset))
            jb_reject_on_failure(listing, column, JB_NOT_A_COLUMN, jb_fail(JB_FAILED, "a scalar"));
    }
}

static jb_status find_companions(jb_listing *listing, const char *table, const char *name,
                                 const char **group) {
    const char *path = jb_child_path(listing, table, name);
    jb_object_kind kind = jb_kind_of(listing, path);
    *group = kind == JB_GROUP ? path : NULL;
    return kind == JB_UNOPENABLE
               ? jb_fail(JB_FAILED, "%s cannot be read, as %s", path, jb_message())
               : JB_OK;
}

static jb_status list_columns(jb_listing *listing, const char *path) {
    companions groups;
    JB_TRY(find_companions(listing, path, "_valid", &groups.mask));
    JB_TRY(find_companions(listing, path, "_exact", &groups.exact));
    jb_words members = {0};
    jb_status status = jb_group_members(listing, path, &members);
    for (size_t i = 0; status == JB_OK && i < members.count; i++) {
        const char *name = members.items[i];
        if (!jb_is_reserved_name(name) ||
            jb_kind_of(listing, jb_child_path(listing, path, name)) != JB_GROUP)
            list_member(listing, path, groups, name);
    }
    jb_words_free(&members);
    reject_strays(listing);
    return status;
}

const jb_file_layout jb_group_layout = {.recognises = recognises, .list_columns = list_columns};
