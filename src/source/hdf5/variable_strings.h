/* Strings of varying length: on HDF5's heap, or as bytes and offsets. */
#pragma once

#include "source/hdf5/listing.h"
#include "table/text.h"

static inline bool jb_is_variable_string(const jb_stored_column *column) {
    return column->offsets.dataset || column->values.type.encoding == JB_ON_HEAP;
}

/* Fails where one is past the limit. */
jb_status jb_read_string_lengths(const jb_stored_column *column, uint64_t first, size_t count,
                                 uint32_t *lengths);

typedef struct {
    jb_status (*visit)(void *self, size_t row, jb_text text); /* `row` counts from `first` */
    void *self;
} jb_text_visitor;

/* Reads values of any length, holding at most a piece of them, or one, at a time. */
jb_status jb_visit_variable_strings(const jb_stored_column *column, uint64_t first, size_t count,
                                    jb_text_visitor visitor);

/* Reads a piece of values, each padded with zero bytes to `width`. */
jb_status jb_read_variable_strings(const jb_stored_column *column, uint64_t first, size_t count,
                                   size_t width, char *values);
