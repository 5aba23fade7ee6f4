/* HDF5's way to the bytes of input files: read-only, and through source/hdf5/shared_reads.h. */
#pragma once

#include "source/hdf5/hdf5_library.h"

/* New file access settings that use it. Linked files and virtual datasets' parts inherit them. */
hid_t jb_input_access(void);
