#include "table/times.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum { SECONDS_PER_DAY = 86400 };

static const struct {
    const char *name, *numpy_start;
    long double per_day;
} ticks[] = {
    {"days", "[D]", 1},
    {"hours", "[h]", 24},
    {"minutes", "[m]", 1440},
    {"seconds", "[s", SECONDS_PER_DAY},
    {"milliseconds", "[ms", SECONDS_PER_DAY * 1e3L},
    {"microseconds", "[us", SECONDS_PER_DAY * 1e6L},
    {"nanoseconds", "[ns", SECONDS_PER_DAY * 1e9L},
};

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

void jb_units_of_datetime(const char *numpy_type, char *units, size_t size) {
    if (!starts_with(numpy_type, "datetime64"))
        return;
    const char *unit = numpy_type + strlen("datetime64");
    for (size_t i = 0; i < JB_COUNT_OF(ticks); i++)
        if (starts_with(*unit ? unit : "[ns]", ticks[i].numpy_start))
            snprintf(units, size, "%s since 1970-01-01", ticks[i].name);
}

static bool parse_time(const char *text, time_t *seconds) {
    static const char *const forms[] = {"%F", "%F %R", "%F %T", "%FT%R", "%FT%T"};
    for (size_t i = 0; i < JB_COUNT_OF(forms); i++) {
        struct tm fields = {0};
        const char *rest = strptime(text, forms[i], &fields);
        /* A short year is no ISO date, and timegm moves the 30th of February into March. */
        if (rest && !*rest && strspn(text, "0123456789") == 4) {
            int day = fields.tm_mday;
            *seconds = timegm(&fields);
            return fields.tm_mday == day;
        }
    }
    return false;
}

long double jb_ticks_per_day(const char *units) {
    for (size_t i = 0; i < JB_COUNT_OF(ticks); i++) {
        if (!starts_with(units, ticks[i].name))
            continue;
        const char *rest = units + strlen(ticks[i].name);
        time_t origin = 0;
        if (starts_with(rest, " since ") && parse_time(rest + strlen(" since "), &origin) &&
            origin == 0)
            return ticks[i].per_day;
    }
    return 0;
}

char *jb_literal_in_units(const char *literal, const char *units) {
    long double per_day = jb_ticks_per_day(units);
    time_t seconds = 0;
    if (per_day == 0 || !parse_time(literal, &seconds))
        return jb_format("%s", literal);
    /* One operation on whole numbers, so that a whole result is exact. */
    return jb_format("%.21Lg", per_day >= SECONDS_PER_DAY
                                   ? (long double)seconds * (per_day / SECONDS_PER_DAY)
                                   : (long double)seconds / (SECONDS_PER_DAY / per_day));
}
