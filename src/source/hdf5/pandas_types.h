/* What pandas' two formats share: how they mark times, periods and dates. */
#pragma once

#include "source/hdf5/listing.h"

typedef struct {
    const char *kind;      /* NumPy's name of the type, or pandas' word for an index; or NULL */
    const char *zone;      /* of a time; or NULL */
    const char *frequency; /* a pickle with that of a period; NULL for anything else */
    const char *encoding;  /* of text; or NULL */
} jb_pandas_type;

/* Applies to the column's categories if it has them, else to its values. */
jb_status jb_apply_pandas_type(jb_listing *listing, jb_pandas_type type, jb_stored_column *column);
