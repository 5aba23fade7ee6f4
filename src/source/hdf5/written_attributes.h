/* The attributes that give written columns and tables their meaning. All return false on failure.
 */
#pragma once

#include "source/hdf5/hdf5_library.h"
#include "source/source.h"

/* For a column's own dataset. */
bool jb_write_meaning(hid_t dataset, const jb_meaning *meaning);
/* For a decimal's dataset in `_exact`. */
bool jb_write_digits(hid_t dataset, const jb_column *column);
/* For a table's group. */
bool jb_write_bucketing(hid_t group, const jb_bucketing *buckets);
