/* A table in an HDF5 file, in any layout that we read. Each rank opens the file read-only, and
 * rank 0 reads its metadata for all. */
#pragma once

#include "source/source.h"

/* As `open` in jb_table_format. */
jb_status jb_open_hdf5_table(const jb_comm *comm, const char *table, const char *side,
                             jb_source **source);
/* As `list_tables` there. */
jb_status jb_list_hdf5_tables(const char *file_name, jb_words *paths);
