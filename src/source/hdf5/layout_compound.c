/* One dataset of records, as NumPy's structured arrays and PyTables' tables are stored. */
#include "source/hdf5/file_layout.h"

/* h5py and MATLAB store complex numbers as records, which are columns rather than tables. */
static bool is_complex(hid_t type) {
    return H5Tget_nmembers(type) == 2 &&
           ((H5Tget_member_index(type, "r") == 0 && H5Tget_member_index(type, "i") == 1) ||
            (H5Tget_member_index(type, "real") == 0 && H5Tget_member_index(type, "imag") == 1));
}

static bool recognises(jb_listing *listing, const char *path, jb_object_kind kind) {
    if (kind != JB_DATASET)
        return false;
    hid_t dataset = H5Dopen2(listing->file.handle, path, H5P_DEFAULT), type = H5Dget_type(dataset);
    bool records = H5Tget_class(type) == H5T_COMPOUND && !is_complex(type);
    jb_hdf5_close(type);
    jb_hdf5_close(dataset);
    return records;
}

static jb_status list_columns(jb_listing *listing, const char *path) {
    jb_dataset *records = NULL;
    JB_TRY(jb_find_dataset(&listing->file, path, &records));
    if (jb_orient_vector(records) != JB_OK)
        return jb_fail(JB_FAILED, "it is %s, not a list of records", jb_message());
    for (int member = 0; member < H5Tget_nmembers(records->type); member++) {
        char *name = H5Tget_member_name(records->type, (unsigned)member);
        jb_stored_column *column = jb_add_column(listing, name);
        H5free_memory(name);
        column->rows = jb_dataset_rows(records);
        if (jb_values_per_row(records, member) != 1)
            jb_reject_on_failure(listing, column, JB_NOT_A_COLUMN, jb_fail(JB_FAILED, "a matrix"));
        else
            jb_reject_on_failure(listing, column, JB_UNREADABLE,
                                 jb_describe_field(listing, records, member, 0, &column->values));
        if (column->values.is_unix_time)
            jb_mark_times(listing, column, "datetime64[s]", NULL);
    }
    return JB_OK;
}

const jb_file_layout jb_compound_layout = {.recognises = recognises, .list_columns = list_columns};
