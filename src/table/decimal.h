/* Decimals, which are int64s that count units of 10^-scale. */
#pragma once

#include "table/batch.h"

/* One of scale 0 is an integer in every way but its attributes. */
static inline bool jb_has_fraction(const jb_column *column) {
    return column->meaning.type == JB_DECIMAL && column->meaning.scale > 0;
}

/* Up to 10^18. */
int64_t jb_power_of_ten(unsigned exponent);

/* The nearest double. */
double jb_decimal_as_double(int64_t unscaled, unsigned scale);
/* The same for `count` values, with NaN where `valid`, which may be NULL, has 0. */
void jb_decimals_as_doubles(const int64_t *unscaled, const uint8_t *valid, size_t count,
                            unsigned scale, double *doubles);

jb_value_text jb_decimal_text(int64_t unscaled, unsigned scale);

/* Reads a number of any length, such as -1.25 or 3e-2, in units of 10^-scale and rounded down. It
 * stops growing once it is far beyond any int64. False if `text` is no such number. */
bool jb_parse_decimal(const char *text, unsigned scale, jb_wide *unscaled, bool *is_exact);
