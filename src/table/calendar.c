#include "table/calendar.h"

#include "base/numbers.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { FIRST_GREGORIAN_DAY = -141427 }; /* 1582-10-15 */
enum { MARCH_OF_YEAR_0 = -719468, DAYS_IN_400_YEARS = 146097, DAYS_IN_4_YEARS = 1461 };

jb_calendar jb_calendar_named(const char *name) {
    static const struct {
        const char *name;
        jb_calendar calendar;
    } names[] = {
        {"standard", JB_STANDARD}, {"gregorian", JB_STANDARD},
        {"julian", JB_JULIAN},     {"proleptic_gregorian", JB_PROLEPTIC},
        {"noleap", JB_NO_LEAP},    {"365_day", JB_NO_LEAP},
        {"all_leap", JB_ALL_LEAP}, {"366_day", JB_ALL_LEAP},
        {"360_day", JB_360_DAY},
    };
    for (size_t i = 0; i < JB_COUNT_OF(names); i++)
        if (strcasecmp(name, names[i].name) == 0)
            return names[i].calendar;
    return JB_UNKNOWN_CALENDAR;
}

/* From March of year 0. Years start in March here, which puts a leap day at the end. */
static jb_wide days_since_year_0(jb_date when, jb_calendar calendar) {
    jb_wide year = when.year - (when.month <= 2);
    int64_t month = (when.month + 9) % 12;
    if (calendar == JB_360_DAY)
        return 360 * year + 30 * month + when.day;
    jb_wide days = (365 + (calendar == JB_ALL_LEAP)) * year + (153 * month + 2) / 5 + when.day;
    if (calendar == JB_JULIAN || calendar == JB_PROLEPTIC)
        days += jb_divide_down(year, 4);
    if (calendar == JB_PROLEPTIC)
        days += jb_divide_down(year, 400) - jb_divide_down(year, 100);
    return days;
}

jb_wide jb_days_since_1970(jb_date when, jb_calendar calendar) {
    jb_calendar rule = calendar == JB_STANDARD ? JB_PROLEPTIC : calendar;
    jb_wide days = days_since_year_0(when, rule) - days_since_year_0((jb_date){1970, 1, 1}, rule);
    if (calendar != JB_STANDARD || days >= FIRST_GREGORIAN_DAY)
        return days;
    return jb_days_since_1970(when, JB_JULIAN) + 13; /* the Julian 1970 began 13 days later */
}

/* Without a search, for the days that queries meet by the million. Each century, and then each
 * year, is found by counting quarter days. */
static jb_date gregorian_date(uint32_t days_since_march_of_0) {
    uint32_t quarters = 4 * days_since_march_of_0 + 3, century = quarters / DAYS_IN_400_YEARS;
    quarters = quarters % DAYS_IN_400_YEARS | 3;
    uint32_t year = 100 * century + quarters / DAYS_IN_4_YEARS;
    uint32_t day = quarters % DAYS_IN_4_YEARS / 4, month = (5 * day + 2) / 153;
    return (jb_date){year + (month >= 10), (month + 2) % 12 + 1, day - (153 * month + 2) / 5 + 1};
}

jb_date jb_date_of(jb_wide days, jb_calendar calendar) {
    if (calendar <= JB_PROLEPTIC && days >= FIRST_GREGORIAN_DAY && days < INT32_MAX / 4)
        return gregorian_date((uint32_t)(days - MARCH_OF_YEAR_0));
    if (calendar == JB_STANDARD)
        return days >= FIRST_GREGORIAN_DAY ? jb_date_of(days, JB_PROLEPTIC)
                                           : jb_date_of(days - 13, JB_JULIAN);
    jb_wide days_in_400_years = jb_days_since_1970((jb_date){2370, 1, 1}, calendar);
    jb_date when = {(int64_t)jb_divide_down(days * 400, days_in_400_years) + 1971, 1, 1};
    while (jb_days_since_1970(when, calendar) > days)
        when.year--;
    for (when.month = 12; jb_days_since_1970(when, calendar) > days;)
        when.month--;
    when.day += (int64_t)(days - jb_days_since_1970(when, calendar));
    return when;
}

static bool skip(const char **at, const char *word) {
    size_t length = strlen(word);
    bool found = strncasecmp(*at, word, length) == 0;
    *at += found ? length : 0;
    return found;
}

static bool read_digits(const char **at, int most, int64_t *number) {
    int count = 0;
    for (*number = 0; count < most && isdigit((unsigned char)**at); count++)
        *number = 10 * *number + (*(*at)++ - '0');
    return count > 0;
}

/* Hours alone will do. Digits past the nanosecond must be zeros. */
static bool read_clock(const char **at, jb_wide *time) {
    int64_t hours = 0, minutes = 0, seconds = 0, fraction = 0;
    if (!read_digits(at, 2, &hours) || (skip(at, ":") && !read_digits(at, 2, &minutes)) ||
        (skip(at, ":") && !read_digits(at, 2, &seconds)))
        return false;
    if (skip(at, ".")) {
        for (int64_t place = JB_SECOND / 10; place && isdigit((unsigned char)**at); place /= 10)
            fraction += place * (*(*at)++ - '0');
        *at += strspn(*at, "0");
    }
    *time = ((hours * 60 + minutes) * 60 + seconds) * JB_SECOND + fraction;
    return hours < 24 && minutes < 60 && seconds <= 60;
}

static bool read_zone(const char **at, jb_wide *offset) {
    *at += strspn(*at, " ");
    if (!skip(at, "UTC") && !skip(at, "GMT"))
        skip(at, "Z");
    int64_t sign = skip(at, "-") ? -1 : 1, hours = 0, minutes = 0;
    if (sign > 0 && !skip(at, "+") && !isdigit((unsigned char)**at))
        return true;
    if (!read_digits(at, strspn(*at, "0123456789") == 3 ? 1 : 2, &hours))
        return false;
    skip(at, ":");
    read_digits(at, 2, &minutes);
    *offset = sign * (hours * 60 + minutes) * 60 * JB_SECOND;
    return hours < 24 && minutes < 60;
}

bool jb_parse_instant(const char *text, jb_calendar calendar, jb_wide *instant) {
    const char *at = text;
    jb_date when = {0};
    bool is_negative = skip(&at, "-");
    if (!read_digits(&at, 9, &when.year) || !skip(&at, "-") || !read_digits(&at, 2, &when.month) ||
        !skip(&at, "-") || !read_digits(&at, 2, &when.day) || when.month < 1 || when.month > 12 ||
        calendar == JB_UNKNOWN_CALENDAR)
        return false;
    when.year = is_negative ? -when.year : when.year;
    jb_wide days = jb_days_since_1970(when, calendar), time = 0, offset = 0;
    if (jb_date_of(days, calendar).day != when.day)
        return false;
    at += strspn(at, " ");
    if ((skip(&at, "T") || isdigit((unsigned char)*at)) && !read_clock(&at, &time))
        return false;
    if (!read_zone(&at, &offset))
        return false;
    *instant = days * JB_DAY + time - offset;
    return !at[strspn(at, " ")];
}

bool jb_parse_time_of_day(const char *text, jb_wide *time) {
    return strchr(text, ':') && read_clock(&text, time) && !*text;
}

jb_value_text jb_time_of_day_text(int64_t time) {
    jb_value_text out;
    int seconds = (int)(time / JB_SECOND);
    int length = snprintf(out.text, sizeof out.text, "%02d:%02d:%02d.%09d", seconds / 3600,
                          seconds / 60 % 60, seconds % 60, (int)(time % JB_SECOND));
    while (out.text[length - 1] == '0')
        length--;
    out.text[length - (out.text[length - 1] == '.')] = '\0';
    return out;
}

jb_value_text jb_instant_text(jb_wide instant, jb_calendar calendar, bool with_midnight) {
    jb_wide days = jb_divide_down(instant, JB_DAY);
    int64_t time = (int64_t)(instant - days * JB_DAY);
    jb_date when = jb_date_of(days, calendar);
    bool has_time = time || with_midnight;
    jb_value_text out;
    snprintf(out.text, sizeof out.text, "%.4" PRId64 "-%02d-%02d%s%.18s", when.year,
             (uint8_t)when.month, (uint8_t)when.day, has_time ? "T" : "",
             has_time ? jb_time_of_day_text(time).text : "");
    return out;
}
