/* Where a dataset's bytes are, and whether they can be had: filters, chunks and other files. */
#pragma once

#include "base/words.h"
#include "source/hdf5/hdf5_library.h"

#include <stdint.h>

typedef struct {
    uint64_t chunk_rows;  /* 0 without chunks */
    uint64_t cache_bytes; /* of the chunks that must stay cached while rows are read in order */
    uint64_t part_bytes;  /* stored in the parts of a virtual dataset */
} jb_storage;

/* For sizes that a file claims, which may be anything. */
static inline uint64_t jb_saturating_product(uint64_t a, uint64_t b) {
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* Adds the file that holds `object`, unless it is in `files`. */
void jb_note_file_of(hid_t object, jb_words *files);
/* The same for a dataset, and for the files that it names. It opens none of them. */
void jb_note_storage_files(hid_t dataset, jb_words *files);

/* Fails, with a clause that says why, where a filter is missing, or a part of the dataset is
 * missing or short. HDF5 itself would read zeros for those. */
jb_status jb_inspect_storage(hid_t dataset, int row_axis, jb_words *files, jb_storage *storage);
