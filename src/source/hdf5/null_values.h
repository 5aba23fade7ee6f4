/* Finds the values that stand for null in a column, as its layout described them. */
#pragma once

#include "source/hdf5/listing.h"

typedef struct jb_null_test jb_null_test;

/* For decoded values of this kind and width. NULL where none of them could be null. The caller
 * frees it. */
jb_null_test *jb_new_null_test(const jb_stored_column *stored, jb_kind kind, size_t width);
/* Sets `valid` to 0 for each null, and to 1 for the rest. */
void jb_find_nulls(const jb_null_test *test, const void *values, size_t count, uint8_t *valid);

/* Whether an integer of this kind and width can be `number`. */
bool jb_integer_holds(jb_kind kind, size_t width, long double number);
