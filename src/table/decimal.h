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
    return (jb_wide)(((unsigned __int128)high << 64) + (unsigned __int128)low);
}

static inline int64_t jb_high_of(jb_wide value) {
    return (int64_t)((value - (int64_t)value) >> 64);
}

/* One row of a decimal or a signed 64-bit integer, whether wide or not. Takes NULL lanes. */
static inline jb_wide jb_unscaled_at(const jb_column *column, const jb_batch *batch, size_t row) {
    const int64_t *low = batch->lanes[column->first_lane];
    const int64_t *high = jb_is_wide(column) ? batch->lanes[column->first_lane + 1] : NULL;
    return jb_wide_of(low ? low[row] : 0, high ? high[row] : 0);
}

/* Whether a file shows the nearest doubles in place of the integers. */
static inline bool jb_is_shown_rounded(const jb_column *column) {
    return jb_has_fraction(column) || jb_is_wide(column);
}

/* Up to 10^18, and up to 10^38. */
int64_t jb_power_of_ten(unsigned exponent);
jb_wide jb_wide_power_of_ten(unsigned exponent);

/* The nearest double. Here and below, a scale is at most JB_MAX_WIDE_DIGITS. */
double jb_decimal_as_double(jb_wide unscaled, unsigned scale);
/* The same for `count` values, with NaN where `valid`, which may be NULL, has 0. */
void jb_decimals_as_doubles(const int64_t *unscaled, const uint8_t *valid, size_t count,
                            unsigned scale, double *doubles);
/* The same for a wide decimal's lanes, of which `high` may be NULL. */
void jb_wide_decimals_as_doubles(const int64_t *low, const int64_t *high, const uint8_t *valid,
                                 size_t count, unsigned scale, double *doubles);
/* The same for all rows of a column, whether wide or not. Takes NULL lanes. */
void jb_column_as_doubles(const jb_column *column, const jb_batch *batch, double *doubles);

jb_value_text jb_decimal_text(jb_wide unscaled, unsigned scale);

/* Reads a number of any length, such as -1.25 or 3e-2, in units of 10^-scale and rounded down. It
 * stops growing at 10^38. False if `text` is no such number. */
bool jb_parse_decimal(const char *text, unsigned scale, jb_wide *unscaled, bool *is_exact);

/* False unless all are within 2^51 of 0. Added to the bits of 1.5 * 2^52, such an integer gives the
 * bits of their sum. Unlike a cast from int64, that vectorises on every instruction set. */
static inline bool jb_divide_small(const int64_t *integers, size_t count, double divisor,
                                   double *quotients) {
    uint64_t too_large = 0;
    for (size_t i = 0; i < count; i++) {
        union {
            uint64_t bits;
            double value;
        } sum = {(uint64_t)integers[i] + 0x4338000000000000U};
        quotients[i] = (sum.value - 0x1.8p52) / divisor;
        too_large |= (sum.bits >> 52) ^ 0x433;
    }
    return !too_large;
}
