/* The HDF5 library itself: starting it quietly, its errors, and its handles. */
#pragma once

#include <hdf5.h>

/* Turns off HDF5's printing of errors and registers the LZF filter. Call it before any use. */
void jb_hdf5_start(void);

/* The root cause of the HDF5 call that just failed. The next call to HDF5 forgets it. */
const char *jb_hdf5_cause(void);

/* Closes a handle of any kind. Takes the result of a failed call too. */
void jb_hdf5_close(hid_t handle);
