/* Makes the file that the writer fills: every dataset in place, and the disk space set aside.
 *
 * One process does this before MPI-IO sees the file. A disk that fills inside a collective HDF5
 * call can hang the other ranks, and a file that HDF5 fails to close can crash it at exit. */
#pragma once

#include "source/hdf5/hdf5_library.h"
#include "source/hdf5/writer.h"

/* The datasets of a column: NAME, _valid/NAME and _exact/NAME. */
typedef enum { JB_VALUES, JB_VALIDITY, JB_EXACT_VALUES, JB_COLUMN_PARTS } jb_column_part;

bool jb_writes_part(const jb_written_table *table, const jb_column *column, jb_column_part part);

/* A variable-length string ends at its first zero byte, and so cannot hold one. */
static inline bool jb_writes_variable_length(const jb_column *column, uint64_t rows) {
    return jb_pads_wastefully(column, rows) && !column->has_zero_bytes;
}

/* The caller frees it. */
char *jb_written_path(const jb_written_table *table, const jb_column *column, jb_column_part part);

typedef struct {
    const char *name;      /* for messages */
    const char *temporary; /* an empty file */
    int descriptor;        /* of that file, open for writing */
    const jb_written_table *tables;
    const uint64_t *total_rows; /* by table */
    size_t count;
} jb_blank_file;

/* HDF5's metadata cache would grow with the columns, and takes many times the bytes it counts. */
void jb_keep_cache_small(hid_t access);

/* `*reserved` is false where the file system cannot promise space, so that writes may yet fail. */
jb_status jb_create_blank_file(const jb_blank_file *blank, bool *reserved);
/* Sets space aside for `bytes` more, once the file is closed. */
jb_status jb_reserve_more(const jb_blank_file *blank, uint64_t bytes);

/* Fills some rows of a dataset with values of its own type. `name` is the file's, for messages. */
jb_status jb_write_range(const char *name, hid_t dataset, hsize_t first, hsize_t count,
                         const void *values);
