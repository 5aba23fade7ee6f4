#include "table/meaning.h"

#include "base/numbers.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MONTH = -1, YEAR = -2 };

/* A name may take an s, and any case. So may a short name, but a symbol is as it stands. */
static const struct {
    const char *name, *short_name, *symbol, *numpy;
    int64_t tick;
} time_units[] = {
    {"nanosecond", "nsec", "ns", "ns", 1},
    {"microsecond", "usec", "us", "us", 1000},
    {"millisecond", "msec", "ms", "ms", 1000000},
    {"microsec", "microsec", "\u00b5s", "us", 1000},
    {"millisec", "millisec", "ms", "ms", 1000000},
    {"second", "sec", "s", "s", JB_SECOND},
    {"minute", "min", "min", "m", 60 * JB_SECOND},
    {"hour", "hr", "h", "h", 3600 * JB_SECOND},
    {"day", "day", "d", "D", JB_DAY},
    {"week", "week", "week", "W", 7 * JB_DAY},
    {"month", "month", "month", "M", MONTH},
    {"year", "yr", "yr", "Y", YEAR},
};

static bool is_word(const char *text, size_t length, const char *word) {
    return length == strlen(word) && strncmp(text, word, length) == 0;
}

static bool is_name(const char *text, size_t length, const char *name) {
    length -= length == strlen(name) + 1 && tolower((unsigned char)text[length - 1]) == 's';
    return length == strlen(name) && strncasecmp(text, name, length) == 0;
}

/* "10 seconds", up to `end`. 0 where that is no unit of time. */
static int64_t read_tick(const char *text, const char *end) {
    char *word = (char *)text;
    long long multiple = isdigit((unsigned char)*text) ? strtoll(text, &word, 10) : 1;
    while (word < end && *word == ' ')
        word++;
    while (end > word && end[-1] == ' ')
        end--;
    size_t length = (size_t)(end - word);
    for (size_t i = 0; i < JB_COUNT_OF(time_units); i++) {
        int64_t tick = time_units[i].tick;
        if (!is_name(word, length, time_units[i].name) &&
            !is_name(word, length, time_units[i].short_name) &&
            !is_word(word, length, time_units[i].symbol))
            continue;
        if (tick < 0)
            return multiple == 1 ? tick : 0;
        return __builtin_mul_overflow(tick, multiple, &tick) ? 0 : tick;
    }
    return 0;
}

/* Returns where the word before the origin starts, or NULL. */
static const char *find_origin(const char *units, const char **origin) {
    static const char *const words[] = {" since ", " after ", " from ", " ref ", "@"};
    for (size_t i = 0; i < JB_COUNT_OF(words); i++) {
        const char *found = strcasestr(units, words[i]);
        if (found) {
            *origin = found + strlen(words[i]);
            *origin += strspn(*origin, " ");
            return found;
        }
    }
    return NULL;
}

static bool names_time_of_day(const char *type) {
    return is_word(type, strcspn(type, "36[("), "time");
}

/* Units from 1970 without a calendar are NumPy's and Arrow's, whose dates are all Gregorian. */
static void read_origin(const char *text, int64_t tick, jb_meaning *meaning) {
    jb_calendar calendar = *meaning->calendar ? jb_calendar_named(meaning->calendar) : JB_STANDARD;
    jb_wide origin = 0;
    bool is_read = strcasecmp(text, "epoch") == 0 || jb_parse_instant(text, calendar, &origin);
    if (calendar == JB_360_DAY && tick < 0)
        tick = (tick == MONTH ? 30 : 360) * JB_DAY;
    if (!is_read && tick == 0)
        return;
    meaning->type = JB_INSTANT;
    meaning->reckoning = !*meaning->calendar && origin == 0 ? JB_PROLEPTIC : calendar;
    meaning->origin = is_read ? origin : 0;
    meaning->tick = is_read && tick > 0 && calendar != JB_UNKNOWN_CALENDAR ? tick : 0;
}

void jb_interpret_units(jb_meaning *meaning) {
    if (meaning->type == JB_DECIMAL)
        return;
    meaning->type = JB_AS_STORED;
    meaning->reckoning = JB_STANDARD;
    meaning->origin = meaning->tick = 0;
    const char *units = meaning->units + strspn(meaning->units, " "), *origin = NULL;
    const char *end = find_origin(units, &origin);
    int64_t tick = read_tick(units, end ? end : units + strlen(units));
    if (origin && strcasecmp(origin, "midnight") != 0) {
        read_origin(origin, tick, meaning);
    } else if (tick > 0) {
        meaning->type =
            origin || names_time_of_day(meaning->logical_type) ? JB_TIME_OF_DAY : JB_DURATION;
        meaning->tick = tick;
    }
}

bool jb_interpret_numpy_type(const char *numpy_type, jb_meaning *meaning) {
    size_t length = strcspn(numpy_type, "[");
    bool is_instant = is_word(numpy_type, length, "datetime64");
    if (!is_instant && !is_word(numpy_type, length, "timedelta64"))
        return false;
    const char *multiple = numpy_type[length] ? numpy_type + length + 1 : "ns";
    int digits = (int)strspn(multiple, "0123456789");
    const char *unit = multiple + digits;
    for (size_t i = 0; digits < 20 && i < JB_COUNT_OF(time_units); i++) {
        if (!is_word(unit, strcspn(unit, ",]"), time_units[i].numpy))
            continue;
        snprintf(meaning->units, sizeof meaning->units, "%.*s%s%ss%s", digits, multiple,
                 digits ? " " : "", time_units[i].name, is_instant ? " since 1970-01-01" : "");
        jb_interpret_units(meaning);
        return true;
    }
    return false;
}
