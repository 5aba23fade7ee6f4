/* One value of a column, as statistics hold it. */
#pragma once

#include "table/schema.h"

#include <float.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold every 64-bit integer");

enum { JB_DATUM_TEXT_BYTES = 64 };

/* A number has no text, and a string's number is 0, so that one order serves both. */
typedef struct {
    long double number;
    unsigned char text[JB_DATUM_TEXT_BYTES]; /* padded with zero bytes */
} jb_datum;

/* Negative, zero or positive. */
int jb_compare_data(const jb_datum *a, const jb_datum *b);

/* The length of a string that is padded to `width` with zero bytes. */
size_t jb_unpadded_length(const unsigned char *text, size_t width);
uint64_t jb_hash_text(const unsigned char *text, size_t length);

/* A string too long for a datum keeps its start, and ends in '~' and a hash of the whole: it still
 * equals only itself, and sorts wrongly only among strings with the same start. */
jb_datum jb_text_datum(const unsigned char *text, size_t length);

/* Reads a filter's literal as the filter does on a column of this kind. False if it is not a
 * number. */
bool jb_literal_datum(const char *literal, jb_kind kind, jb_datum *datum);

/* How far `value` is along the way from `low` to `high`, from 0 to 1, for low <= value < high. */
double jb_interpolate(const jb_datum *low, const jb_datum *value, const jb_datum *high);
