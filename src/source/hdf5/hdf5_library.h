/* The HDF5 library itself: starting it quietly, its errors, and its handles. */
#pragma once

#include "base/units.h"

#include <hdf5.h>

jb_label jb_hdf5_version(void);

/* Turns off HDF5's printing of errors and registers our filter and conversion. Call it first. */
void jb_hdf5_start(void);

/* Variable-length strings that are read as this type give their lengths, as uint32_t, without
 * being fetched. Do not close it. */
static inline hid_t jb_string_length_type(void) {
    return H5T_STD_U32LE;
}

/* The root cause of the HDF5 call that just failed. The next call to HDF5 forgets it. */
const char *jb_hdf5_cause(void);

/* Closes a handle of any kind. Takes the result of a failed call too. */
void jb_hdf5_close(hid_t handle);
