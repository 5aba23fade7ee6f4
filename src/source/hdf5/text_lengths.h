/* Measures the values of a string column, however it is stored. */
#pragma once

#include "source/hdf5/listing.h"
#include "source/source.h"

/* Fails, with a clause, where a value is past the limit. */
jb_status jb_tally_strings(const jb_stored_column *column, jb_slice rows, jb_length_tally *tally);
