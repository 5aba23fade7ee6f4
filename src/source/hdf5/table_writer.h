/* Buffers one rank's rows of one table, and writes them to their place in the blank file. Its
 * datasets are contiguous, so that takes no more of HDF5 than their addresses. */
#pragma once

#include "source/hdf5/blank_file.h"
#include "source/hdf5/text_writer.h"

/* What the tables of one file share. */
typedef struct {
    char *name;
    hid_t file;
    void *handle; /* MPI's for the same file, and owned by it */
    jb_written_table *descriptions;
    size_t count;
    jb_text_stage stage;
} jb_shared_output;

typedef struct {
    jb_written_table table;
    jb_shared_output *shared;
    size_t number;             /* among the file's tables */
    uint64_t next_row;         /* in the file, of the first buffered row */
    uint64_t total_rows;       /* of all ranks */
    uint64_t appended;         /* by this rank */
    size_t buffered, capacity; /* rows */
    struct jb_column_buffer *columns;
} jb_table_writer;

/* The fields up to `total_rows` must be set. Free it even on failure. */
jb_status jb_table_writer_open(jb_table_writer *output);
jb_sink jb_table_writer_sink(jb_table_writer *output);
/* Writes the last rows. */
jb_status jb_table_writer_finish(jb_table_writer *output);
void jb_table_writer_free(jb_table_writer *output);
