#include "source/hdf5/objects.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "source/hdf5/storage.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NUMBERS = 64 * 1024 }; /* in an attribute */

/* A soft link to nothing loses no data, but a link to a file that is gone may be a lost column. */
static jb_object_kind explain_unopenable(hid_t file, const char *path) {
    jb_set_message("%s", jb_hdf5_cause());
    H5L_info_t link;
    if (H5Lget_info(file, path, &link, H5P_DEFAULT) < 0)
        return JB_ABSENT;
    if (link.type == H5L_TYPE_HARD) {
        jb_set_message("it is damaged, or in a format too new for HDF5 %s (%s)",
                       jb_hdf5_version().text, jb_message());
        return JB_UNOPENABLE;
    }
    char *value = jb_new(link.u.val_size + 1, 1);
    const char *other_file = "another file", *object = "";
    H5Lget_val(file, path, value, link.u.val_size, H5P_DEFAULT);
    if (link.type == H5L_TYPE_SOFT) {
        jb_set_message("a dangling link to %s", value);
    } else {
        H5Lunpack_elink_val(value, link.u.val_size, NULL, &other_file, &object);
        jb_set_message("it is a link to %s:%s, which is missing or does not open", other_file,
                       object);
    }
    free(value);
    return link.type == H5L_TYPE_SOFT ? JB_OTHER_OBJECT : JB_UNOPENABLE;
}

jb_object_kind jb_kind_of(jb_listing *listing, const char *path) {
    hid_t object = H5Oopen(listing->file.handle, path, H5P_DEFAULT);
    if (object < 0)
        return explain_unopenable(listing->file.handle, path);
    H5I_type_t type = H5Iget_type(object);
    jb_note_file_of(object, &listing->file.files);
    jb_hdf5_close(object);
    if (type == H5I_GROUP || type == H5I_DATASET)
        return type == H5I_GROUP ? JB_GROUP : JB_DATASET;
    jb_set_message("a named datatype");
    return JB_OTHER_OBJECT;
}

static herr_t add_member(hid_t group, const char *name, const H5L_info_t *link, void *members) {
    (void)group;
    (void)link;
    jb_words_add(members, name, strlen(name));
    return 0;
}

jb_status jb_group_members(const jb_listing *listing, const char *path, jb_words *members) {
    hid_t group = H5Gopen2(listing->file.handle, path, H5P_DEFAULT);
    hid_t creation = H5Gget_create_plist(group);
    unsigned order = 0;
    H5Pget_link_creation_order(creation, &order);
    H5_index_t index = order & H5P_CRT_ORDER_TRACKED ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME;
    jb_status status = JB_OK;
    if (H5Literate(group, index, H5_ITER_INC, NULL, add_member, members) < 0)
        status = jb_fail(JB_FAILED, "%s may be damaged (HDF5: %s)", path, jb_hdf5_cause());
    jb_hdf5_close(creation);
    jb_hdf5_close(group);
    return status;
}

/* The decoded values and a zero byte, or NULL. PyTables writes "" as an attribute of no values. */
static char *read_values(hid_t attribute, hid_t type, hssize_t count,
                         const jb_value_type *described) {
    if (count == 0 && described->kind == JB_STRING)
        return jb_new(1, 1);
    if (count < 1 || count > (described->kind == JB_STRING ? 1 : MOST_NUMBERS))
        return NULL;
    void *stored = jb_new((size_t)count, described->stored_width);
    char *value = NULL;
    if (H5Aread(attribute, type, stored) >= 0) {
        if (described->encoding == JB_ON_HEAP) {
            char *text = *(char **)stored;
            value = jb_format("%s", text ? text : "");
            H5free_memory(text);
        } else {
            value = jb_new((size_t)count * described->width + 1, 1);
            jb_decode_values(described, stored, described->stored_width, (size_t)count, value);
        }
    }
    free(stored);
    return value;
}

static const char *read_attribute(jb_listing *listing, const char *path, const char *name,
                                  jb_value_type *described, hssize_t *count) {
    hid_t file = listing->file.handle;
    if (H5Aexists_by_name(file, path, name, H5P_DEFAULT) <= 0)
        return NULL;
    hid_t attribute = H5Aopen_by_name(file, path, name, H5P_DEFAULT, H5P_DEFAULT);
    hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    char *value = NULL;
    *count = H5Sget_simple_extent_npoints(space);
    if (jb_describe_type(type, described) == JB_OK)
        value = read_values(attribute, type, *count, described);
    free(described->enum_members);
    described->enum_members = NULL;
    jb_hdf5_close(space);
    jb_hdf5_close(type);
    jb_hdf5_close(attribute);
    return value ? jb_listing_keep(listing, value) : NULL;
}

const char *jb_text_attribute(jb_listing *listing, const char *path, const char *name) {
    jb_value_type type;
    hssize_t count = 0;
    const char *value = read_attribute(listing, path, name, &type, &count);
    return value && type.kind == JB_STRING ? value : NULL;
}

jb_numbers jb_numbers_attribute(jb_listing *listing, const char *path, const char *name) {
    jb_value_type type;
    hssize_t count = 0;
    const char *values = read_attribute(listing, path, name, &type, &count);
    if (!values || type.kind == JB_STRING)
        return (jb_numbers){0};
    jb_numbers numbers = {jb_listing_keep(listing, jb_new((size_t)count, sizeof(long double))),
                          (size_t)count, type.kind == JB_FLOAT, type.width};
    for (size_t i = 0; i < numbers.count; i++)
        numbers.values[i] = jb_number_value(&type, values + i * type.width);
    return numbers;
}

bool jb_number_attribute(jb_listing *listing, const char *path, const char *name,
                         long double *number) {
    jb_numbers numbers = jb_numbers_attribute(listing, path, name);
    if (numbers.count == 1)
        *number = numbers.values[0];
    return numbers.count == 1;
}

bool jb_attribute_starts(jb_listing *listing, const char *path, const char *name,
                         const char *prefix) {
    const char *text = jb_text_attribute(listing, path, name);
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}
