/* From a listed column to one of a schema. */
#pragma once

#include "source/hdf5/listing.h"

/* Makes sure that all of the column's datasets can be read. The message is a clause. */
jb_status jb_inspect_column(const jb_stored_column *stored);
/* Appends the column as it is read, but for a string's form, which follows from measuring it. */
void jb_add_to_schema(jb_schema *schema, const jb_stored_column *stored);

/* From this row on, a short netCDF variable is null. The count of rows where none is. */
uint64_t jb_first_padded_row(const jb_stored_column *stored);
