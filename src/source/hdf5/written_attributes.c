#include "source/hdf5/written_attributes.h"

#include "source/hdf5/decimals.h"
#include "table/decimal.h"

#include <string.h>

static bool write_scalar(hid_t dataset, const char *name, hid_t stored_type, hid_t type,
                         const void *value) {
    hid_t space = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Acreate2(dataset, name, stored_type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool written = attribute >= 0 && H5Awrite(attribute, type, value) >= 0;
    jb_hdf5_close(attribute);
    jb_hdf5_close(space);
    return written;
}

static bool write_text(hid_t dataset, const char *name, const char *text) {
    if (!*text)
        return true;
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, strlen(text) + 1);
    H5Tset_cset(type, H5T_CSET_UTF8);
    bool written = write_scalar(dataset, name, type, type, text);
    jb_hdf5_close(type);
    return written;
}

static bool write_term(hid_t dataset, const char *name, jb_packing_term term) {
    return !term.width ||
           write_scalar(dataset, name, term.width == 4 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE,
                        H5T_NATIVE_DOUBLE, &term.value);
}

bool jb_write_meaning(hid_t dataset, const jb_meaning *meaning) {
    return write_text(dataset, "units", meaning->units) &&
           write_text(dataset, "calendar", meaning->calendar) &&
           write_text(dataset, "time_zone", meaning->time_zone) &&
           write_text(dataset, "logical_type", meaning->logical_type) &&
           write_term(dataset, "scale_factor", meaning->scale_factor) &&
           write_term(dataset, "add_offset", meaning->add_offset);
}

bool jb_write_digits(hid_t dataset, const jb_column *column) {
    const jb_meaning *meaning = &column->meaning;
    return (!jb_is_wide(column) || write_scalar(dataset, "format", H5T_STD_I64LE, H5T_NATIVE_INT,
                                                &(int){JB_WIDE_EXACT_FORMAT})) &&
           write_scalar(dataset, "precision", H5T_STD_I64LE, H5T_NATIVE_UINT8,
                        &meaning->precision) &&
           write_scalar(dataset, "scale", H5T_STD_I64LE, H5T_NATIVE_UINT8, &meaning->scale);
}

bool jb_write_bucketing(hid_t group, const jb_bucketing *buckets) {
    bool written =
        write_scalar(group, "bucket_format", H5T_STD_I64LE, H5T_NATIVE_INT,
                     &(int){JB_BUCKET_FORMAT}) &&
        write_scalar(group, "bucket_count", H5T_STD_I64LE, H5T_NATIVE_UINT64, &buckets->count) &&
        write_scalar(group, "bucket_seconds", H5T_IEEE_F64LE, H5T_NATIVE_DOUBLE, &buckets->seconds);
    for (size_t i = 0; written && i < buckets->key_count; i++) {
        char name[] = "bucket_key_0";
        name[sizeof name - 2] = (char)('0' + i);
        written = write_text(group, name, buckets->keys[i]);
    }
    return written;
}
