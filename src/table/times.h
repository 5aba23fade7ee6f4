/* Dates and times are numbers, with units such as "days since 1970-01-01". */
#pragma once

#include <stddef.h>

/* Writes the units of NumPy's "datetime64[us]" and its like, and nothing for another type. */
void jb_units_of_datetime(const char *numpy_type, char *units, size_t size);

/* How many of these units make a day; 0 unless they count time since 1970. */
long double jb_ticks_per_day(const char *units);

/* The number, as text, that a date or time in ISO form has in `units`. Any other literal is copied.
 * The caller frees the result. */
char *jb_literal_in_units(const char *literal, const char *units);
