/* What netCDF-4 adds to a dataset: dimensions, default fill values and arrays of characters. */
#pragma once

#include "source/hdf5/objects.h"

/* Whether the object is only a dimension, which has no values. */
bool jb_is_bare_dimension(jb_listing *listing, const char *path);

/* The dimensions of a variable. */
typedef struct {
    const char *paths[H5S_MAX_RANK]; /* all NULL unless netCDF wrote the dataset */
    bool prefilled;                  /* netCDF's fill mode was on */
} jb_variable;

/* Also gives `dataset` the lengths of its dimensions, which on an unlimited one may be more than it
 * stores. Rows that it does not store read as zeros. */
jb_variable jb_inspect_variable(jb_listing *listing, jb_dataset *dataset);

/* Whether each row of the variable is one string, stored as characters along a last dimension. */
bool jb_is_character_array(const jb_variable *variable, const jb_dataset *dataset);
/* For such an array, whose first character is described in `column`. */
jb_status jb_join_characters(jb_listing *listing, jb_stored_column *column);

/* What stands for a missing number where the variable has no `_FillValue`, if anything does. */
bool jb_default_fill(const jb_variable *variable, const jb_value_type *type, long double *fill);
