/* A dimension is one of HDF5's dimension scales: a dataset that its variables refer to in the
 * attribute DIMENSION_LIST, and that refers back to them in REFERENCE_LIST. A variable that is
 * named after its first dimension is that dataset itself. */
#include "source/hdf5/netcdf.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct jb_dimension {
    jb_dimension *next;
    hobj_ref_t reference;
    const char *path; /* NULL for a scale that is not netCDF's */
    uint64_t length;
};

bool jb_is_bare_dimension(jb_listing *listing, const char *path) {
    return jb_attribute_starts(listing, path, "NAME", "This is a netCDF dimension");
}

/* Zeroed where it cannot be read. The caller frees it. */
static void *read_list(hid_t object, const char *name, hid_t type, size_t *count) {
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT), space = H5Aget_space(attribute);
    hssize_t found = H5Sget_simple_extent_npoints(space);
    *count = found > 0 ? (size_t)found : 0;
    void *items = jb_new(*count, H5Tget_size(type));
    if (*count && H5Aread(attribute, type, items) < 0)
        *count = 0;
    jb_hdf5_close(space);
    jb_hdf5_close(attribute);
    return items;
}

static uint64_t length_of(hid_t dataset, int axis, bool *unlimited) {
    hsize_t shape[H5S_MAX_RANK], most[H5S_MAX_RANK];
    hid_t space = H5Dget_space(dataset);
    bool found = H5Sget_simple_extent_dims(space, shape, most) > axis && axis >= 0;
    jb_hdf5_close(space);
    *unlimited = found && most[axis] == H5S_UNLIMITED;
    return found ? shape[axis] : 0;
}

/* An unlimited dimension is as long as the longest of its variables. */
static uint64_t measure_dimension(hid_t scale) {
    typedef struct {
        hobj_ref_t dataset;
        int axis;
    } use;
    bool unlimited = false;
    uint64_t length = length_of(scale, 0, &unlimited);
    if (!unlimited)
        return length;
    hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(use));
    H5Tinsert(type, "dataset", offsetof(use, dataset), H5T_STD_REF_OBJ);
    H5Tinsert(type, "dimension", offsetof(use, axis), H5T_NATIVE_INT);
    size_t count = 0;
    use *uses = read_list(scale, "REFERENCE_LIST", type, &count);
    for (size_t i = 0; i < count; i++) {
        hid_t variable = H5Rdereference2(scale, H5P_DEFAULT, H5R_OBJECT, &uses[i].dataset);
        length = jb_max(length, length_of(variable, uses[i].axis, &unlimited));
        jb_hdf5_close(variable);
    }
    free(uses);
    jb_hdf5_close(type);
    return length;
}

/* h5py makes dimension scales too, and no one mark is in the files of all versions of netCDF. */
static bool is_from_netcdf(jb_listing *listing, hid_t scale, const char *path) {
    return H5Aexists(scale, "_Netcdf4Dimid") > 0 || jb_is_bare_dimension(listing, path) ||
           H5Aexists_by_name(scale, "/", "_NCProperties", H5P_DEFAULT) > 0;
}

static const jb_dimension *find_dimension(jb_listing *listing, hid_t variable,
                                          hobj_ref_t reference) {
    for (const jb_dimension *known = listing->dimensions; known; known = known->next)
        if (known->reference == reference)
            return known;
    jb_dimension *found = jb_listing_keep(listing, jb_new(1, sizeof *found));
    *found = (jb_dimension){.next = listing->dimensions, .reference = reference};
    char path[PATH_MAX] = "";
    hid_t scale = H5Rdereference2(variable, H5P_DEFAULT, H5R_OBJECT, &reference);
    if (scale >= 0 && H5Rget_name(variable, H5R_OBJECT, &reference, path, sizeof path) > 0 &&
        is_from_netcdf(listing, scale, path)) {
        found->path = jb_listing_keep(listing, jb_format("%s", path));
        found->length = measure_dimension(scale);
    }
    jb_hdf5_close(scale);
    return listing->dimensions = found;
}

static void find_dimensions(jb_listing *listing, hid_t handle, const jb_dataset *dataset,
                            const jb_dimension *dimensions[H5S_MAX_RANK]) {
    hobj_ref_t self = 0;
    if (jb_attribute_starts(listing, dataset->path, "CLASS", "DIMENSION_SCALE") &&
        H5Rcreate(&self, handle, ".", H5R_OBJECT, H5I_INVALID_HID) >= 0)
        dimensions[0] = find_dimension(listing, handle, self);
    hid_t type = H5Tvlen_create(H5T_STD_REF_OBJ);
    size_t count = 0;
    hvl_t *scales = read_list(handle, "DIMENSION_LIST", type, &count);
    for (size_t axis = 0; axis < count; axis++) {
        if (axis < (size_t)dataset->rank && scales[axis].len)
            dimensions[axis] = find_dimension(listing, handle, *(hobj_ref_t *)scales[axis].p);
        H5free_memory(scales[axis].p);
    }
    free(scales);
    jb_hdf5_close(type);
}

static bool is_prefilled(hid_t dataset) {
    H5D_fill_value_t fill = H5D_FILL_VALUE_UNDEFINED;
    hid_t creation = H5Dget_create_plist(dataset);
    H5Pfill_value_defined(creation, &fill);
    jb_hdf5_close(creation);
    return fill == H5D_FILL_VALUE_USER_DEFINED;
}

bool jb_is_character_array(const jb_variable *variable, const jb_dataset *dataset) {
    return variable->paths[0] && dataset->rank == 2 && dataset->shape[1] > 0 &&
           H5Tget_class(dataset->type) == H5T_STRING && H5Tget_size(dataset->type) == 1;
}

jb_variable jb_inspect_variable(jb_listing *listing, jb_dataset *dataset) {
    jb_variable variable = {0};
    if (!dataset->has_attributes || dataset->rank == 0)
        return variable;
    const jb_dimension *dimensions[H5S_MAX_RANK] = {0};
    hid_t handle = H5Dopen2(listing->file.handle, dataset->path, H5P_DEFAULT);
    find_dimensions(listing, handle, dataset, dimensions);
    variable.prefilled = is_prefilled(handle);
    jb_hdf5_close(handle);
    for (int axis = 0; axis < dataset->rank && dimensions[axis] && dimensions[axis]->path; axis++) {
        variable.paths[axis] = dimensions[axis]->path;
        if (axis == 0 || !jb_is_character_array(&variable, dataset))
            dataset->shape[axis] = jb_max(dataset->shape[axis], dimensions[axis]->length);
    }
    return variable;
}

jb_status jb_join_characters(jb_listing *listing, jb_stored_column *column) {
    size_t length = column->values.dataset->shape[1];
    if (length > JB_MAX_STRING_BYTES)
        return jb_fail(JB_FAILED, "its strings are %s bytes wide, and the limit is %s",
                       jb_count_text(length).text, jb_size_text(JB_MAX_STRING_BYTES).text);
    column->values.type =
        (jb_value_type){.kind = JB_STRING, .width = length, .stored_width = length};
    if (column->null_text) { /* a character, with which an unwritten row is filled */
        char *row = jb_listing_keep(listing, jb_new(length + 1, 1));
        column->null_text = memset(row, column->null_text[0], length);
    }
    return JB_OK;
}

bool jb_default_fill(const jb_variable *variable, const jb_value_type *type, long double *fill) {
    /* All 256 values of a byte are too likely to be meant, unless netCDF filled it. */
    if (!variable->paths[0] || type->encoding != JB_PLAIN ||
        (type->width == 1 && !variable->prefilled))
        return false;
    long double span = ldexpl(1, 8 * (int)type->width), inset = type->width == 8 ? 2 : 1;
    *fill = type->kind == JB_FLOAT    ? 0x1.ep122L
            : type->kind == JB_SIGNED ? inset - span / 2
                                      : span - inset;
    return true;
}
