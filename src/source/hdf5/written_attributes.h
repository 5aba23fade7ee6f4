/* The attributes that give a written column's numbers their meaning. Both return false on failure.
 */
#pragma once

#include "source/hdf5/hdf5_library.h"
#include "table/schema.h"

/* For a column's own dataset. */
bool jb_write_meaning(hid_t dataset, const jb_meaning *meaning);
/* For a decimal's dataset in `_exact`. */
bool jb_write_digits(hid_t dataset, const jb_column *column);
