/* Small text files, such as records and CSV, that appear under their names whole or not at all. */
#pragma once

#include "comm/comm.h"

/* Writes `text` beside `path`, flushes it to disk and renames it. A `path` that is a device or a
 * pipe is written to directly, and a symbolic link is followed. */
jb_status jb_write_whole_file(const char *path, const char *text);

/* Fails, as jb_write_whole_file would, where `path` is a folder or its folder is not writable. */
jb_status jb_check_writable(const char *path);

/* Collective. The same for a data file, which must be a regular one, and new unless `force`. */
jb_status jb_check_new_file(const jb_comm *comm, const char *path, bool force);

/* Whether both names lead to one existing file. */
bool jb_same_file(const char *a, const char *b);
