/* Strings of varying length: on HDF5's heap, or as bytes and offsets. */
#pragma once

#include "source/hdf5/listing.h"

static inline bool jb_is_variable_string(const jb_stored_column *column) {
    return column->offsets.dataset || column->values.type.encoding == JB_ON_HEAP;
}

/* Finds the length of the longest of any number of values, and fails if it is past the limit. */
jb_status jb_measure_variable_strings(const jb_stored_column *column, uint64_t first,
                                      uint64_t count, size_t *longest);

/* Reads a piece of values, each padded with zero bytes to `width`. */
jb_status jb_read_variable_strings(const jb_stored_column *column, uint64_t first, size_t count,
                                   size_t width, char *values);
