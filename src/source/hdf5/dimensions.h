/* The variables of a netCDF group may lie along different dimensions. Those along one are a table,
 * and the columns that a command names say which. */
#pragma once

#include "source/hdf5/listing.h"

/* A dataset that is not netCDF's lies along any. */
static inline bool jb_lies_along(const jb_stored_column *column, const char *dimension) {
    return !column->dimension || column->dimension == dimension;
}

/* The one with the most columns, and of those the longest. NULL where there is none. */
const char *jb_main_dimension(const jb_listing *listing);

/* Finds the dimension of `names`, which may be NULL, or else takes the main one. What lies along
 * another is no longer a column. `table` is for the message. */
jb_status jb_keep_one_dimension(jb_listing *listing, const char *table, const jb_words *names,
                                const char **dimension);
