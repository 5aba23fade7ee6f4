/* What typing and evaluation both need to know of types and their values. */
#pragma once

#include "expr/type.h"
#include "table/decimal.h"

enum { JB_MICROSECOND_SCALE = 6, JB_NANOSECOND_SCALE = 9 };
enum { JB_INT64_DIGITS = 19, JB_UINT64_DIGITS = 20 };
enum { JB_MONTHS_IN_YEAR = 12 };

#define JB_STORED_BOOL "bool"             /* a column's `stored_type` */
#define JB_STORED_MONTHS "month_interval" /* its `logical_type` */

extern const char *const jb_calendar_names[JB_UNKNOWN_CALENDAR];

static inline jb_type jb_decimal_type(unsigned precision, unsigned scale) {
    precision = precision < scale ? scale : precision;
    precision = precision > JB_MAX_WIDE_DIGITS ? JB_MAX_WIDE_DIGITS : precision;
    return (jb_type){JB_DECIMAL_TYPE, (uint8_t)precision, (uint8_t)scale, JB_STANDARD};
}

static inline jb_type jb_timestamp_type(void) {
    return (jb_type){JB_TIMESTAMP_TYPE, 0, JB_MICROSECOND_SCALE, JB_PROLEPTIC};
}

static inline bool jb_is_exact_number(jb_type type) {
    return type.kind == JB_INTEGER_TYPE || type.kind == JB_DECIMAL_TYPE;
}

static inline unsigned jb_whole_digits(jb_type exact) {
    return exact.kind == JB_INTEGER_TYPE ? JB_INT64_DIGITS : exact.precision - exact.scale;
}

static inline bool jb_is_wide_type(jb_type type) {
    return type.kind == JB_DECIMAL_TYPE && type.precision > JB_MAX_DECIMAL_DIGITS;
}

static inline bool jb_is_number(jb_type type) {
    return jb_is_exact_number(type) || type.kind == JB_DOUBLE_TYPE;
}

static inline bool jb_is_instant(jb_type type) {
    return type.kind == JB_DATE_TYPE || type.kind == JB_TIMESTAMP_TYPE;
}

/* Whether its values count a fixed length of time. */
static inline bool jb_has_tick(jb_type type) {
    return jb_is_instant(type) || type.kind == JB_INTERVAL_TYPE || type.kind == JB_TIME_TYPE;
}

static inline bool jb_has_scale(jb_type type) {
    return type.kind == JB_DECIMAL_TYPE || (jb_has_tick(type) && type.kind != JB_DATE_TYPE);
}

/* That length, in nanoseconds. */
static inline int64_t jb_tick_of(jb_type type) {
    return type.kind == JB_DATE_TYPE ? JB_DAY : jb_power_of_ten(JB_NANOSECOND_SCALE - type.scale);
}

/* Whether two calendars give each day one number, if not always one name. */
static inline bool jb_share_days(jb_calendar a, jb_calendar b) {
    return a == b || (a <= JB_PROLEPTIC && b <= JB_PROLEPTIC);
}

static inline bool jb_fits_int64(jb_wide value) {
    return value == (int64_t)value;
}

/* Whether the column's integers are the values of its type, with nothing to convert. */
bool jb_stores_plain_integers(const jb_column *column);

/* What one row stores. A NULL lane reads as table/batch.h says. */
jb_wide jb_stored_integer(const jb_column *column, const jb_batch *batch, size_t row);
/* Of a float or a packed number, unpacked. */
double jb_stored_real(const jb_column *column, const jb_batch *batch, size_t row);
/* Of a time that is not null, from 1970 or midnight or zero. Far past any type's range, it keeps
 * only the order. */
jb_wide jb_stored_nanoseconds(const jb_column *column, const jb_batch *batch, size_t row);
jb_status jb_refuse_unnamed_member(const char *column, int64_t value);

/* As jb_constant_text, for a value that is neither null nor text. */
jb_value_text jb_scalar_text(jb_type type, jb_wide integer, double real);
/* The most bytes in that. */
size_t jb_longest_scalar_text(jb_type type);
