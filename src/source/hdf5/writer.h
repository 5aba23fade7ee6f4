/* Writes tables in the native layout, from all ranks into one HDF5 file that appears under its name
 * whole or not at all. jb_table_format describes the functions. */
#pragma once

#include "source/format.h"

/* A writer's buffers, of about this size or one row if that is more, are outside the budget. */
enum { JB_WRITER_BUFFER_BYTES = 8 * 1024 * 1024 };

jb_status jb_writer_open(const jb_comm *comm, const char *path, bool force,
                         const jb_written_table *tables, size_t count, jb_writer **writer);
jb_sink jb_writer_sink(jb_writer *writer, size_t table);
jb_status jb_writer_close(jb_writer *writer, jb_status status);
