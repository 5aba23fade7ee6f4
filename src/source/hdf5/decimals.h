/* A decimal column NAME holds the nearest floats, or at scale 0 the integers, and `_exact/NAME`
 * beside it holds the unscaled values. We read those, and check the others against them, since a
 * script may have changed NAME alone.
 *
 * A wide decimal's NAME holds floats at any scale, and its `_exact/NAME` two int64s in each row,
 * which are its lanes. A reader that knows only the first format refuses that for its shape. */
#pragma once

#include "source/hdf5/objects.h"

enum { JB_WIDE_EXACT_FORMAT = 2 }; /* its attribute `format`; the first format has none */

/* Makes a described column a decimal, if `path` holds its unscaled values. */
jb_status jb_describe_decimal(jb_listing *listing, const char *path, jb_stored_column *column);

/* Checks the rows from `first` on that are not 0 in `valid`, which is NULL if all count, and marks
 * there those that are NaN. `high` is NULL unless the column is wide, and `buffer` has room for
 * `count` 8-byte values. */
jb_status jb_check_decimals(const jb_stored_column *column, uint64_t first, size_t count,
                            const int64_t *low, const int64_t *high, uint8_t *valid, void *buffer);
