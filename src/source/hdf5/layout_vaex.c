/* Vaex: a group `columns/NAME` for each column, with `data` and perhaps `indices` (where strings
 * start in `data`), `mask` or `null_bitmap`. */
#include "source/hdf5/file_layout.h"

#include <string.h>

static bool recognises(jb_listing *listing, const char *path, jb_object_kind kind) {
    const char *columns = jb_child_path(listing, path, "columns");
    return kind == JB_GROUP && jb_kind_of(listing, columns) == JB_GROUP &&
           (jb_attribute_starts(listing, path, "type", "table") ||
            jb_text_attribute(listing, columns, "column_order"));
}

static jb_status describe_offsets(jb_listing *listing, const char *path, jb_stored_column *column) {
    JB_TRY(jb_describe_vector(listing, path, &column->offsets));
    jb_kind kind = column->offsets.type.kind;
    uint64_t count = jb_dataset_rows(column->offsets.dataset);
    if ((kind != JB_SIGNED && kind != JB_UNSIGNED) || count == 0 || column->values.type.width != 1)
        return jb_fail(JB_FAILED, "%s does not hold offsets into bytes", path);
    column->rows = count - 1;
    return JB_OK;
}

static jb_status describe_column(jb_listing *listing, const char *path, jb_stored_column *column) {
    const char *data = jb_child_path(listing, path, "data");
    const char *offsets = jb_child_path(listing, path, "indices");
    const char *mask = jb_child_path(listing, path, "mask");
    const char *bitmap = jb_child_path(listing, path, "null_bitmap");
    if (jb_kind_of(listing, path) == JB_DATASET) /* as early versions wrote it */
        data = path;
    else if (jb_kind_of(listing, data) == JB_ABSENT)
        return jb_fail(JB_FAILED, "it is a sparse or dictionary-encoded Vaex column");
    JB_TRY(jb_describe_vector(listing, data, &column->values));
    column->rows = jb_dataset_rows(column->values.dataset);
    jb_mark_times(listing, column, jb_text_attribute(listing, data, "dtype"), NULL);
    if (jb_kind_of(listing, offsets) != JB_ABSENT)
        JB_TRY(describe_offsets(listing, offsets, column));
    if (jb_kind_of(listing, mask) != JB_ABSENT)
        return jb_describe_mask(listing, mask, JB_NONZERO_IS_NULL, column);
    if (jb_kind_of(listing, bitmap) != JB_ABSENT)
        return jb_describe_mask(listing, bitmap, JB_ZERO_BIT_IS_NULL, column);
    return JB_OK;
}

static void apply_column_order(jb_listing *listing, const char *order) {
    jb_words names = {0};
    while (order && *order) {
        size_t length = strcspn(order, ",");
        jb_words_add(&names, order, length);
        order += length + (order[length] == ',');
    }
    jb_order_columns(listing, &names);
    jb_words_free(&names);
}

static jb_status list_columns(jb_listing *listing, const char *path) {
    const char *columns = jb_child_path(listing, path, "columns");
    jb_words names = {0};
    jb_status status = jb_group_members(listing, columns, &names);
    for (size_t i = 0; i < names.count; i++) {
        jb_stored_column *column = jb_add_column(listing, names.items[i]);
        const char *group = jb_child_path(listing, columns, names.items[i]);
        jb_reject_on_failure(listing, column, JB_UNREADABLE,
                             describe_column(listing, group, column));
    }
    jb_words_free(&names);
    apply_column_order(listing, jb_text_attribute(listing, columns, "column_order"));
    return status;
}

const jb_file_layout jb_vaex_layout = {.recognises = recognises, .list_columns = list_columns};
