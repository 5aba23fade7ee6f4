/* Writes tables in the native layout, from all ranks into one HDF5 file that appears under its name
 * whole or not at all. */
#pragma once

#include "base/words.h"
#include "comm/comm.h"
#include "table/batch.h"

typedef struct {
    const char *group; /* such as "/result" */
    const jb_schema *schema;
    uint64_t local_rows; /* exactly how many this rank will append */
    bool mask_floats;    /* give floats a `_valid` dataset too, as masked columns get */
} jb_written_table;

typedef struct jb_writer jb_writer;

/* Collective. Refuses a `path` that cannot be written, is one of `inputs` (which may be NULL), or
 * exists unless `force`. jb_writer_open does not repeat the check against inputs. */
jb_status jb_writer_check(const jb_comm *comm, const char *path, bool force,
                          const jb_words *inputs);

/* Collective. Creates the file under a temporary name and reserves its space. Rows are stored in
 * rank order. The schemas must outlive the writer. Its buffers, of about JB_WRITER_BUFFER_BYTES or
 * one row if that is more, are outside the budget. On failure there is nothing to close. */
enum { JB_WRITER_BUFFER_BYTES = 8 * 1024 * 1024 };
jb_status jb_writer_open(const jb_comm *comm, const char *path, bool force,
                         const jb_written_table *tables, size_t count, jb_writer **writer);

/* A sink that appends this rank's rows to one of the tables. Consuming is not collective. */
jb_sink jb_writer_sink(jb_writer *writer, size_t table);

/* Collective. Gives the file its name if `status` is JB_OK on every rank and all rows were
 * written, and removes it otherwise. Frees the writer. Every rank returns the same status. */
jb_status jb_writer_close(jb_writer *writer, jb_status status);
