#include "source/hdf5/listing.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "source/hdf5/objects.h"
#include "source/hdf5/storage.h"

#include <stdlib.h>
#include <string.h>

void jb_listing_free(jb_listing *listing) {
    jb_free_datasets(&listing->file);
    jb_words_free(&listing->file.files);
    for (size_t i = 0; i < listing->kept_count; i++)
        free(listing->kept[i]);
    free(listing->kept);
    free(listing->columns);
}

/* Doubles the room whenever `count` reaches a power of two. */
static void *room_for_one_more(void *items, size_t count, size_t size) {
    return count & (count - 1) ? items : jb_resize(items, 2 * count, size);
}

void *jb_listing_keep(jb_listing *listing, void *memory) {
    listing->kept = room_for_one_more(listing->kept, listing->kept_count, sizeof memory);
    return listing->kept[listing->kept_count++] = memory;
}

const char *jb_child_path(jb_listing *listing, const char *group, const char *name) {
    return jb_listing_keep(listing, jb_format("%s/%s", strcmp(group, "/") ? group : "", name));
}

jb_stored_column *jb_add_column(jb_listing *listing, const char *name) {
    listing->columns =
        room_for_one_more(listing->columns, listing->count, sizeof(jb_stored_column));
    jb_stored_column *column = &listing->columns[listing->count++];
    *column = (jb_stored_column){.name = jb_listing_keep(listing, jb_format("%s", name))};
    return column;
}

void jb_reject_on_failure(jb_listing *listing, jb_stored_column *column, jb_standing standing,
                          jb_status status) {
    if (status == JB_OK)
        return;
    column->standing = standing;
    column->reason = jb_listing_keep(listing, jb_format("%s", jb_message()));
}

typedef struct {
    const char *name;
    size_t place, column;
} ranked_name;

static int by_name(const void *a, const void *b) {
    return strcmp(((const ranked_name *)a)->name, ((const ranked_name *)b)->name);
}

static int by_place(const void *a, const void *b) {
    const ranked_name *first = a, *second = b;
    if (first->place != second->place)
        return first->place < second->place ? -1 : 1;
    return (first->column > second->column) - (first->column < second->column);
}

void jb_order_columns(jb_listing *listing, const jb_words *names) {
    size_t count = listing->count;
    ranked_name *wanted = jb_new(names->count, sizeof *wanted),
                *order = jb_new(count, sizeof *order);
    jb_stored_column *before = jb_new(count, sizeof *before);
    for (size_t i = 0; i < names->count; i++)
        wanted[i] = (ranked_name){.name = names->items[i], .place = i + 1};
    qsort(wanted, names->count, sizeof *wanted, by_name);
    for (size_t i = 0; i < count; i++) {
        before[i] = listing->columns[i];
        order[i] = (ranked_name){.name = before[i].name, .column = i};
        const ranked_name *found =
            bsearch(&order[i], wanted, names->count, sizeof *wanted, by_name);
        order[i].place = found ? found->place : 0;
    }
    qsort(order, count, sizeof *order, by_place);
    for (size_t i = 0; i < count; i++)
        listing->columns[i] = before[order[i].column];
    free(before);
    free(order);
    free(wanted);
}

jb_status jb_orient_vector(jb_dataset *dataset) {
    int long_axes = 0;
    for (int axis = 0; axis < dataset->rank; axis++) {
        if (dataset->shape[axis] != 1) {
            dataset->row_axis = axis;
            long_axes++;
        }
    }
    if (dataset->rank == 0)
        return jb_fail(JB_FAILED, "a scalar");
    if (long_axes <= 1)
        return JB_OK;
    if (dataset->rank > 2)
        return jb_fail(JB_FAILED, "an array of %d dimensions", dataset->rank);
    return jb_fail(JB_FAILED, "a %s x %s matrix", jb_count_text(dataset->shape[0]).text,
                   jb_count_text(dataset->shape[1]).text);
}

/* The type of a member or of the whole dataset, or of the elements where that is an array. */
static hid_t open_value_type(const jb_dataset *dataset, int member, uint64_t *bytes_in_row) {
    hid_t whole =
        member < 0 ? H5Tcopy(dataset->type) : H5Tget_member_type(dataset->type, (unsigned)member);
    *bytes_in_row = member < 0 ? jb_dataset_row_bytes(dataset) : H5Tget_size(whole);
    if (H5Tget_class(whole) != H5T_ARRAY)
        return whole;
    hid_t element = H5Tget_super(whole);
    jb_hdf5_close(whole);
    return element;
}

uint64_t jb_values_per_row(const jb_dataset *dataset, int member) {
    uint64_t bytes = 0;
    hid_t type = open_value_type(dataset, member, &bytes);
    uint64_t count = bytes / jb_max(1, H5Tget_size(type));
    jb_hdf5_close(type);
    return count;
}

static bool is_from_pytables(jb_listing *listing, const jb_dataset *dataset) {
    const char *class = jb_text_attribute(listing, dataset->path, "CLASS");
    return class && (strcmp(class, "TABLE") == 0 || strstr(class, "ARRAY"));
}

jb_status jb_describe_field(jb_listing *listing, jb_dataset *dataset, int member, size_t index,
                            jb_field *field) {
    *field = (jb_field){.dataset = dataset, .member = member};
    uint64_t bytes = 0;
    hid_t type = open_value_type(dataset, member, &bytes);
    jb_status status = jb_describe_type(type, &field->type);
    H5T_class_t class = H5Tget_class(type);
    jb_hdf5_close(type);
    JB_TRY(status);
    if (class == H5T_BITFIELD && field->type.width == 1 && is_from_pytables(listing, dataset))
        field->type = jb_type_by_name("bool");
    field->is_unix_time = class == H5T_TIME;
    if (field->type.enum_members)
        jb_listing_keep(listing, field->type.enum_members);
    size_t width = field->type.stored_width;
    field->offset =
        (member < 0 ? 0 : H5Tget_member_offset(dataset->type, (unsigned)member)) + index * width;
    uint64_t row_bytes = jb_dataset_row_bytes(dataset);
    if (index >= bytes / width || width > row_bytes || field->offset > row_bytes - width)
        return jb_fail(JB_FAILED, "%s has fewer values in a row than it should", dataset->path);
    if (field->type.encoding == JB_ON_HEAP && bytes != width)
        return jb_fail(JB_FAILED, "it is one of several variable-length strings in a row");
    return JB_OK;
}

jb_status jb_describe_vector(jb_listing *listing, const char *path, jb_field *field) {
    jb_dataset *dataset = NULL;
    JB_TRY(jb_find_dataset(&listing->file, path, &dataset));
    if (jb_orient_vector(dataset) != JB_OK)
        return jb_fail(JB_FAILED, "%s is %s", path, jb_message());
    if (jb_values_per_row(dataset, -1) != 1)
        return jb_fail(JB_FAILED, "%s holds a list in each row", path);
    return jb_describe_field(listing, dataset, -1, 0, field);
}

jb_status jb_describe_mask(jb_listing *listing, const char *path, jb_mask_kind kind,
                           jb_stored_column *column) {
    column->mask_kind = kind;
    if (jb_describe_vector(listing, path, &column->mask) != JB_OK)
        return jb_fail(JB_FAILED, "its null mask cannot be read, as %s", jb_message());
    if (column->mask.type.kind == JB_STRING || column->mask.type.width != 1)
        return jb_fail(JB_FAILED, "its null mask %s is neither uint8 nor bool", path);
    uint64_t rows = jb_dataset_rows(column->mask.dataset);
    if (kind == JB_ZERO_BIT_IS_NULL ? rows < jb_divide_up(column->rows, 8) : rows != column->rows)
        return jb_fail(JB_FAILED, "its null mask %s has %s entries for %s rows", path,
                       jb_count_text(rows).text, jb_count_text(column->rows).text);
    return JB_OK;
}

void jb_add_null_numbers(jb_listing *listing, jb_stored_column *column, const long double *numbers,
                         size_t count) {
    if (count == 0)
        return;
    jb_null_numbers *nulls = &column->nulls;
    long double *all = jb_listing_keep(listing, jb_new(nulls->count + count, sizeof *all));
    for (size_t i = 0; i < nulls->count + count; i++)
        all[i] = i < nulls->count ? nulls->values[i] : numbers[i - nulls->count];
    nulls->values = all;
    nulls->count += count;
}

void jb_set_label(char *label, size_t size, const char *text) {
    if (text && strlen(text) < size)
        memcpy(label, text, strlen(text) + 1);
}

void jb_mark_times(jb_listing *listing, jb_stored_column *column, const char *numpy_type,
                   const char *zone) {
    const jb_value_type *type = jb_type_of_values(column);
    if (!numpy_type || type->kind == JB_STRING ||
        !jb_interpret_numpy_type(numpy_type, &column->meaning))
        return;
    if (type->width == sizeof(int64_t))
        jb_add_null_numbers(listing, column, &(long double){INT64_MIN}, 1);
    jb_set_label(column->meaning.time_zone, sizeof column->meaning.time_zone, zone);
}
