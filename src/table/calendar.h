/* CF's calendars, and dates and times as text. Time is counted in nanoseconds after 1970-01-01 of
 * the calendar, without leap seconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef __int128 jb_wide;

#define JB_SECOND ((int64_t)1000000000)
#define JB_DAY (86400 * JB_SECOND)

typedef enum {
    JB_STANDARD, /* Julian until 1582-10-04, and Gregorian from the next day, 1582-10-15 */
    JB_PROLEPTIC,
    JB_JULIAN,
    JB_NO_LEAP,
    JB_ALL_LEAP,
    JB_360_DAY,
    JB_UNKNOWN_CALENDAR,
} jb_calendar;

/* By any of its names in CF. */
jb_calendar jb_calendar_named(const char *name);

typedef struct {
    int64_t year, month, day;
} jb_date;

/* A day past the end of its month counts on into the next. */
jb_wide jb_days_since_1970(jb_date when, jb_calendar calendar);
jb_date jb_date_of(jb_wide days, jb_calendar calendar);

/* Reads all of `text` as Y-M-D, then perhaps a time of day after T or blanks, then perhaps Z, UTC
 * or an offset. False where it is none, or the calendar has no such day. */
bool jb_parse_instant(const char *text, jb_calendar calendar, jb_wide *instant);
/* The same for H:M, H:M:S or H:M:S.F alone. */
bool jb_parse_time_of_day(const char *text, jb_wide *time);

typedef struct {
    char text[64];
} jb_value_text;

/* 2025-01-31, or with a time of day 2025-01-31T14:30:00.25. For up to 2^62 days either way. */
jb_value_text jb_instant_text(jb_wide instant, jb_calendar calendar, bool with_midnight);
/* 14:30:00.25, for a time within a day. */
jb_value_text jb_time_of_day_text(int64_t time);

static inline jb_wide jb_divide_down(jb_wide number, jb_wide positive) {
    return number / positive - (number % positive < 0);
}
