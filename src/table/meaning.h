/* A column's logical type: what its stored numbers mean. A zeroed one is a plain number or string.
 * It holds no pointer, so it is copied by assignment. */
#pragma once

#include "table/calendar.h"

#include <stddef.h>

enum { JB_UNITS_SIZE = 96, JB_LABEL_SIZE = 48, JB_MAX_DECIMAL_DIGITS = 18 };

typedef enum {
    JB_AS_STORED,
    JB_DECIMAL, /* an integer that counts units of 10^-scale; see decimal.h */
    JB_INSTANT, /* a date or timestamp: ticks since an origin */
    JB_DURATION,
    JB_TIME_OF_DAY,
} jb_logical_type;

/* One of CF's `scale_factor` and `add_offset`. */
typedef struct {
    double value;
    uint8_t width; /* 4 where the attribute is a float32, 0 where there is none, and else 8 */
} jb_packing_term;

typedef struct {
    /* The attributes of these names, which a result keeps; each may be empty. */
    char units[JB_UNITS_SIZE];
    char calendar[JB_LABEL_SIZE], time_zone[JB_LABEL_SIZE], logical_type[JB_LABEL_SIZE];
    /* Values stay packed in lanes. A time may be packed too; a decimal or an enum may not. */
    jb_packing_term scale_factor, add_offset;

    jb_logical_type type;
    uint8_t precision, scale; /* of a decimal; a scale past JB_MAX_DECIMAL_DIGITS is a wide one's */
    /* Of a time. A tick of 0 stands for months, years, and units or origins that cannot be read. */
    jb_calendar reckoning;
    int64_t tick;   /* nanoseconds */
    jb_wide origin; /* nanoseconds after 1970-01-01 of its calendar, in UTC */
} jb_meaning;

/* Makes a number a time where its `units`, `calendar` and `logical_type` say that it is one, so
 * call it once they are filled in. It reads CF's and UDUNITS' spellings:
 *   "days since 2000-1-1 12:00:00.0 UTC"    an instant
 *   "seconds", "ms"                         a duration
 *   "microseconds since midnight"           a time of day; so is a duration whose `logical_type`
 *                                           is "time", "time32..." or "time64..."
 * Other units, and those of a decimal, change nothing. */
void jb_interpret_units(jb_meaning *meaning);

/* Writes and interprets the units of NumPy's "datetime64[us]", pandas' "datetime64[ns, UTC]",
 * "timedelta64[10ms]" and their like; without brackets, the unit is ns. False for another type. */
bool jb_interpret_numpy_type(const char *numpy_type, jb_meaning *meaning);

static inline bool jb_is_time(const jb_meaning *meaning) {
    return meaning->type >= JB_INSTANT;
}

static inline bool jb_is_packed(const jb_meaning *meaning) {
    return meaning->scale_factor.width || meaning->add_offset.width;
}
