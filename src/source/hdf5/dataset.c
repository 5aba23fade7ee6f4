#include "source/hdf5/dataset.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "source/hdf5/storage.h"

#include <stdlib.h>
#include <string.h>

enum {
    CACHE_ALLOWANCE = 12 * 1024 * 1024, /* for all the datasets of a table */
    LONGEST_READ = 64 * 1024 * 1024,
    WIDEST_ROW = JB_MAX_STRING_BYTES,
    CHUNKS_PER_READ = 256, /* HDF5 takes some KiB for each chunk that a read touches */
    CACHE_SLOTS = 521,
};

static herr_t stop_at_once(hid_t object, const char *name, const H5A_info_t *info, void *unused) {
    (void)object;
    (void)name;
    (void)info;
    (void)unused;
    return 1;
}

jb_status jb_find_dataset(jb_input_file *file, const char *path, jb_dataset **found) {
    hid_t handle = H5Dopen2(file->handle, path, H5P_DEFAULT);
    if (handle < 0)
        return jb_fail(JB_FAILED, "HDF5 cannot open %s: %s", path, jb_hdf5_cause());
    hid_t type = H5Dget_type(handle), space = H5Dget_space(handle);
    jb_dataset *dataset = jb_new(1, sizeof *dataset);
    *dataset = (jb_dataset){
        .file = file, .next = file->datasets, .path = jb_format("%s", path), .type = H5Tcopy(type)};
    int rank = H5Sget_simple_extent_dims(space, dataset->shape, NULL);
    dataset->rank = rank > 0 ? rank : 0;
    memcpy(dataset->stored_shape, dataset->shape, sizeof dataset->shape);
    dataset->has_attributes =
        H5Aiterate2(handle, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, stop_at_once, NULL) != 0;
    jb_note_storage_files(handle, &file->files);
    jb_hdf5_close(space);
    jb_hdf5_close(type);
    jb_hdf5_close(handle);
    *found = file->datasets = dataset;
    return JB_OK;
}

void jb_close_dataset(jb_dataset *dataset) {
    if (!dataset->handle)
        return;
    jb_hdf5_close(dataset->handle);
    dataset->handle = 0;
    if (dataset->file->oversized == dataset)
        dataset->file->oversized = NULL;
    else
        dataset->file->cache_bytes -= dataset->cache_bytes;
}

void jb_free_datasets(jb_input_file *file) {
    while (file->datasets) {
        jb_dataset *dataset = file->datasets;
        file->datasets = dataset->next;
        jb_close_dataset(dataset);
        jb_hdf5_close(dataset->fixed_type);
        jb_hdf5_close(dataset->type);
        free(dataset->path);
        free(dataset);
    }
}

uint64_t jb_dataset_stored_rows(const jb_dataset *dataset) {
    for (int axis = 0; axis < dataset->rank; axis++)
        if (dataset->stored_shape[axis] == 0)
            return 0;
    return dataset->stored_shape[dataset->row_axis];
}

uint64_t jb_dataset_row_bytes(const jb_dataset *dataset) {
    uint64_t bytes = H5Tget_size(dataset->type);
    for (int axis = 0; axis < dataset->rank; axis++)
        if (axis != dataset->row_axis)
            bytes = jb_saturating_product(bytes, dataset->shape[axis]);
    return bytes;
}

size_t jb_dataset_piece_rows(const jb_dataset *dataset) {
    return jb_max(1, JB_PIECE_BYTES / jb_max(1, jb_dataset_row_bytes(dataset)));
}

static bool holds_pointers(hid_t type) {
    H5T_class_t class = H5Tget_class(type);
    bool found = class == H5T_VLEN || class == H5T_REFERENCE || H5Tis_variable_str(type) > 0;
    int parts = class == H5T_COMPOUND ? H5Tget_nmembers(type) : class == H5T_ARRAY;
    for (int i = 0; i < parts && !found; i++) {
        hid_t part =
            class == H5T_ARRAY ? H5Tget_super(type) : H5Tget_member_type(type, (unsigned)i);
        found = holds_pointers(part);
        jb_hdf5_close(part);
    }
    return found;
}

/* The members that stay keep their offsets. */
static hid_t without_pointers(hid_t type) {
    if (H5Tget_class(type) != H5T_COMPOUND || !holds_pointers(type))
        return H5Tcopy(type);
    hid_t kept = H5Tcreate(H5T_COMPOUND, H5Tget_size(type));
    for (unsigned i = 0; (int)i < H5Tget_nmembers(type); i++) {
        hid_t member = H5Tget_member_type(type, i);
        char *name = H5Tget_member_name(type, i);
        if (!holds_pointers(member))
            H5Tinsert(kept, name, H5Tget_member_offset(type, i), member);
        H5free_memory(name);
        jb_hdf5_close(member);
    }
    return kept;
}

jb_status jb_inspect_dataset(jb_dataset *dataset) {
    if (dataset->inspected)
        return JB_OK;
    uint64_t row_bytes = jb_max(1, jb_dataset_row_bytes(dataset));
    if (row_bytes > WIDEST_ROW)
        return jb_fail(JB_FAILED, "it is stored in rows of %s, and the limit is %s",
                       jb_size_text(row_bytes).text, jb_size_text(WIDEST_ROW).text);
    hid_t handle = H5Dopen2(dataset->file->handle, dataset->path, H5P_DEFAULT);
    if (handle < 0)
        return jb_fail(JB_FAILED, "HDF5 cannot open %s: %s", dataset->path, jb_hdf5_cause());
    jb_storage storage;
    jb_status status =
        jb_inspect_storage(handle, dataset->row_axis, &dataset->file->files, &storage);
    jb_hdf5_close(handle);
    JB_TRY(status);

    dataset->rows_per_read = LONGEST_READ / row_bytes;
    if (storage.chunk_rows)
        dataset->rows_per_read = jb_min(dataset->rows_per_read,
                                        jb_saturating_product(storage.chunk_rows, CHUNKS_PER_READ));
    /* A string on the heap takes twice the bytes in a chunk that its pointer takes in memory. */
    dataset->cache_bytes =
        jb_saturating_product(storage.cache_bytes, holds_pointers(dataset->type) ? 2 : 1);
    dataset->part_bytes = storage.part_bytes;
    dataset->fixed_type = without_pointers(dataset->type);
    dataset->inspected = true;
    return JB_OK;
}

/* Datasets that fit the allowance stay open. The others take turns: HDF5 needs a whole chunk in
 * memory to read any of it, so keeping one such cache does not raise the peak. */
static jb_status open_dataset(jb_dataset *dataset) {
    if (dataset->handle)
        return JB_OK;
    jb_input_file *file = dataset->file;
    bool oversized = dataset->cache_bytes > CACHE_ALLOWANCE - file->cache_bytes;
    if (oversized && file->oversized)
        jb_close_dataset(file->oversized);
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, CACHE_SLOTS, dataset->cache_bytes, 1.0);
    hid_t handle = H5Dopen2(file->handle, dataset->path, access);
    jb_status status = handle < 0 ? jb_fail(JB_FAILED, "%s", jb_hdf5_cause()) : JB_OK;
    jb_hdf5_close(access);
    JB_TRY(status);
    dataset->handle = handle;
    if (oversized)
        file->oversized = dataset;
    else
        file->cache_bytes += dataset->cache_bytes;
    return JB_OK;
}

uint64_t jb_dataset_stored_bytes(jb_dataset *dataset) {
    if (open_dataset(dataset) != JB_OK)
        return 0;
    return dataset->part_bytes ? dataset->part_bytes : H5Dget_storage_size(dataset->handle);
}

static jb_status explain_failed_read(const jb_dataset *dataset, const char *cause) {
    /* HDF5, up to 2.1 at least, stores a string's fill value in the file before it reads it. */
    if (strstr(cause, "no write intent"))
        return jb_fail(JB_FAILED, "it has strings that were never written, whose fill value HDF5 "
                                  "cannot read without changing the file; write all of its rows");
    return jb_fail(JB_FAILED, "%s may be damaged (HDF5: %s)", dataset->path, cause);
}

static jb_status read_once(const jb_dataset *dataset, hid_t type, hid_t transfer, uint64_t first,
                           size_t count, void *rows) {
    hsize_t start[H5S_MAX_RANK] = {0}, shape[H5S_MAX_RANK];
    for (int axis = 0; axis < dataset->rank; axis++)
        shape[axis] = axis == dataset->row_axis ? count : dataset->shape[axis];
    start[dataset->row_axis] = first;
    /* Of the same rank as the file's, or HDF5 maps chunks one element at a time. */
    hid_t buffer = H5Screate_simple(dataset->rank, shape, NULL);
    hid_t range = H5Dget_space(dataset->handle);
    jb_status status = JB_OK;
    if (H5Sselect_hyperslab(range, H5S_SELECT_SET, start, NULL, shape, NULL) < 0 ||
        H5Dread(dataset->handle, type, buffer, range, transfer, rows) < 0)
        status = explain_failed_read(dataset, jb_hdf5_cause());
    jb_hdf5_close(range);
    jb_hdf5_close(buffer);
    return status;
}

jb_status jb_read_rows_as(jb_dataset *dataset, hid_t type, hid_t transfer, uint64_t first,
                          size_t count, void *rows) {
    JB_TRY(open_dataset(dataset));
    size_t row_bytes =
        jb_dataset_row_bytes(dataset) / H5Tget_size(dataset->type) * H5Tget_size(type);
    uint64_t stored = jb_dataset_stored_rows(dataset);
    size_t present = jb_min(count, stored - jb_min(first, stored));
    memset((char *)rows + present * row_bytes, 0, (count - present) * row_bytes);
    for (size_t done = 0; done < present; done += dataset->rows_per_read)
        JB_TRY(read_once(dataset, type, transfer, first + done,
                         jb_min(present - done, dataset->rows_per_read),
                         (char *)rows + done * row_bytes));
    return JB_OK;
}

jb_status jb_read_rows(jb_dataset *dataset, uint64_t first, size_t count, void *rows) {
    return jb_read_rows_as(dataset, dataset->fixed_type, H5P_DEFAULT, first, count, rows);
}

bool jb_field_is_plain(const jb_field *field) {
    return field->type.encoding == JB_PLAIN && !field->type.big_endian && !field->type.latin1 &&
           field->type.width == jb_dataset_row_bytes(field->dataset);
}

jb_status jb_read_field(const jb_field *field, uint64_t first, size_t count, void *values) {
    jb_dataset *dataset = field->dataset;
    if (jb_field_is_plain(field))
        return jb_read_rows(dataset, first, count, values);
    size_t row_bytes = jb_dataset_row_bytes(dataset), piece = jb_dataset_piece_rows(dataset);
    char *rows = jb_new(jb_min(count, piece), row_bytes);
    jb_status status = JB_OK;
    for (size_t done = 0; status == JB_OK && done < count; done += piece) {
        size_t taken = jb_min(count - done, piece);
        status = jb_read_rows(dataset, first + done, taken, rows);
        jb_decode_values(&field->type, rows + field->offset, row_bytes, taken,
                         (char *)values + done * field->type.width);
    }
    free(rows);
    return status;
}
