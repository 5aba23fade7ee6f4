/* A table in an HDF5 file, in any layout that we read. Each rank opens the file read-only for
 * itself. */
#pragma once

#include "source/source.h"

/* As `open` in jb_table_format. */
jb_status jb_open_hdf5_table(const char *table, const char *side, jb_source **source);
