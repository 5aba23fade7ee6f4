/* The datasets of an input file, read by rows, and the fields that those rows hold.
 *
 * Rows are read as they are stored and decoded here, since HDF5's own conversions are slow. Where
 * a function fails, the message is a clause about the dataset, for the caller to put in context. */
#pragma once

#include "base/words.h"
#include "source/hdf5/value_type.h"

/* Of the buffers that rows pass through: within a core's cache, unless one value is more. */
enum { JB_PIECE_BYTES = 512 * 1024 };

typedef struct jb_dataset jb_dataset;

typedef struct {
    hid_t handle;
    jb_words files;        /* this one, and those that its datasets lead to */
    jb_dataset *datasets;  /* a list; owned */
    uint64_t cache_bytes;  /* in the chunk caches of open datasets, but for `oversized` */
    jb_dataset *oversized; /* the one open dataset whose cache is past the allowance, or NULL */
} jb_input_file;

struct jb_dataset {
    jb_input_file *file;
    jb_dataset *next;
    char *path;
    hid_t type;                  /* as stored */
    int rank;                    /* 0 for a scalar */
    hsize_t shape[H5S_MAX_RANK]; /* a layout may raise it: the added rows read as zeros */
    hsize_t stored_shape[H5S_MAX_RANK];
    bool has_attributes;
    int row_axis; /* a row is all that shares one index along this axis; 0 unless a layout says */

    bool inspected;
    uint64_t rows_per_read; /* the most that one call to HDF5 should take */
    uint64_t cache_bytes;   /* that keep a chunk from being decompressed twice */
    uint64_t part_bytes;    /* stored in the parts of a virtual dataset */
    hid_t handle;           /* 0 while closed */
    hid_t fixed_type;       /* `type` without the members that HDF5 would allocate memory for */
};

/* One value in each row of a dataset. */
typedef struct {
    jb_dataset *dataset; /* NULL where there is no such field */
    int member;          /* of a compound dataset, or -1 */
    size_t offset;       /* in the row */
    bool is_unix_time;   /* stored as HDF5's type for seconds since 1970 */
    jb_value_type type;  /* the listing owns its `enum_members` */
} jb_field;

/* Reads the type and shape, and leaves the dataset closed. `file` owns the result. */
jb_status jb_find_dataset(jb_input_file *file, const char *path, jb_dataset **found);
void jb_free_datasets(jb_input_file *file);

static inline uint64_t jb_dataset_rows(const jb_dataset *dataset) {
    return dataset->shape[dataset->row_axis];
}
/* How many of the rows are stored. */
uint64_t jb_dataset_stored_rows(const jb_dataset *dataset);
/* Saturates. */
uint64_t jb_dataset_row_bytes(const jb_dataset *dataset);
/* How many rows fit a piece; at least one. */
size_t jb_dataset_piece_rows(const jb_dataset *dataset);

/* Makes sure that the data can be read. It must come before the functions below. */
jb_status jb_inspect_dataset(jb_dataset *dataset);
/* Bytes on disk. This walks the whole chunk index. */
uint64_t jb_dataset_stored_bytes(jb_dataset *dataset);

/* Reads rows as stored, except that strings on the heap are left out. */
jb_status jb_read_rows(jb_dataset *dataset, uint64_t first, size_t count, void *rows);
/* The same, as `type` and with the transfer settings given. */
jb_status jb_read_rows_as(jb_dataset *dataset, hid_t type, hid_t transfer, uint64_t first,
                          size_t count, void *rows);
/* Frees the handle and the cache. A later read opens the dataset again. */
void jb_close_dataset(jb_dataset *dataset);

/* Whether the rows, as stored, are this field's decoded values. */
bool jb_field_is_plain(const jb_field *field);
/* Reads and decodes any number of values of a field that is not on the heap. */
jb_status jb_read_field(const jb_field *field, uint64_t first, size_t count, void *values);
