/* From a table's name, `FILE` or `FILE:/path`, to an open file. */
#pragma once

#include "base/status.h"
#include "source/hdf5/hdf5_library.h"

/* A colon belongs to the file's name if such a file exists. `*path` is absolute, without doubled
 * or closing slashes. The caller frees both. */
void jb_split_table_name(const char *table, char **file_name, char **path);

/* Opens it read-only, or says in a user's terms why it does not open. */
jb_status jb_open_input(const char *file_name, hid_t *file);
