/* Decimals, which are int64s that count units of 10^-scale. */
#pragma once

#include "table/batch.h"

/* One of scale 0 is an integer in every way but its attributes. */
static inline bool jb_has_fraction(const jb_column *column) {
    return column->meaning.type == JB_DECIMAL && column->meaning.scale > 0;
}

/* A query's sums and products may have up to 38 digits. Such a *wide* decimal is a signed column of
 * 16 bytes, and so two lanes: its value is low + high * 2^64, both signed. So `high` is 0 for every
 * value that an int64 holds, and a batch of those can leave that lane NULL. */
enum { JB_MAX_WIDE_DIGITS = 38, JB_WIDE_BYTES = 16 };

static inline bool jb_is_wide(const jb_column *column) {
    return column->kind == JB_SIGNED && column->width == JB_WIDE_BYTES;
}

static inline jb_wide jb_wide_of(int64_t low, int64_t high) {
    return high * ((jb_wide)1 << 64) + low;
}

static inline int64_t jb_high_of(jb_wide value) {
    return (int64_t)((value - (int64_t)value) >> 64);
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
