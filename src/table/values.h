/* From one stored number to what it means (see meaning.h), and to its text. */
#pragma once

#include "table/batch.h"

/* A long double holds every stored number exactly, but for a wide decimal's past 2^64. */
long double jb_stored_number(const jb_column *column, const jb_batch *batch, size_t row);

/* Of the floats that a packed or a float column's values are: 4 or 8. */
size_t jb_real_width(const jb_column *column);
/* stored * scale_factor + add_offset, rounded at each step as NumPy does for netCDF4. */
double jb_unpack(const jb_column *column, double stored);

/* The nanoseconds in a float's worth of ticks. A float stands for the whole second, millisecond or
 * microsecond to which it is the nearest float, or else for the nearest nanosecond: 1/24 of a day
 * is an hour. Past 2^125, and for infinities, the result keeps only their order. */
jb_wide jb_nanoseconds_in(double ticks, size_t width, int64_t tick);

typedef struct {
    int64_t value;
    const char *name; /* not terminated */
    size_t length;
    const char *next;
} jb_enum_member;

bool jb_is_enum(const jb_column *column);
/* Steps a zeroed `member` through those of an enum, by value. False at the end. */
bool jb_next_member(const jb_column *column, jb_enum_member *member);
bool jb_find_member(const jb_column *column, const char *name, size_t length, int64_t *value);

/* "date", "decimal(9,2)", "enum" and so on; empty for a plain number or string. */
jb_value_text jb_logical_type_text(const jb_column *column);
/* The same for a message, with the stored type for a plain one. */
jb_value_text jb_described_type(const jb_column *column);
/* A date as a date, an enum by its name, and so on. Empty where the number itself says it best. */
jb_value_text jb_meaning_text(const jb_column *column, long double stored);
