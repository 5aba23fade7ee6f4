/* The calendar: row n is n days after 1 January 1992, and nothing in it is left to chance. */
#include "source/ssb_columns.h"

#include <stdio.h>
#include <time.h>

enum { FIRST_DAY = 8035 /* after 1970 */, DAY_SECONDS = 86400, SUNDAY = 0, SATURDAY = 6 };

static const struct {
    const char *name, *season;
} months[] = {{"January", "Winter"}, {"February", "Winter"},    {"March", "Winter"},
              {"April", "Spring"},   {"May", "Summer"},         {"June", "Summer"},
              {"July", "Summer"},    {"August", "Summer"},      {"September", "Fall"},
              {"October", "Fall"},   {"November", "Christmas"}, {"December", "Christmas"}};

static struct tm day_at(uint64_t row) {
    time_t seconds = (time_t)(FIRST_DAY + row) * DAY_SECONDS;
    struct tm day = {0};
    gmtime_r(&seconds, &day);
    return day;
}

void jb_ssb_list_date_keys(int32_t keys[JB_SSB_DAYS]) {
    for (uint64_t row = 0; row < JB_SSB_DAYS; row++) {
        struct tm day = day_at(row);
        keys[row] = (day.tm_year + 1900) * 10000 + (day.tm_mon + 1) * 100 + day.tm_mday;
    }
}

static uint64_t key(const jb_ssb_maker *maker, uint64_t row) {
    return (uint64_t)maker->date_keys[row];
}

static uint64_t year(const jb_ssb_maker *maker, uint64_t row) {
    return key(maker, row) / 10000;
}

static uint64_t year_and_month(const jb_ssb_maker *maker, uint64_t row) {
    return key(maker, row) / 100;
}

static uint64_t month(const jb_ssb_maker *maker, uint64_t row) {
    return year_and_month(maker, row) % 100;
}

static uint64_t day_in_month(const jb_ssb_maker *maker, uint64_t row) {
    return key(maker, row) % 100;
}

static uint64_t day_in_week(const jb_ssb_maker *maker, uint64_t row) {
    (void)maker;
    return (uint64_t)day_at(row).tm_wday + 1;
}

static uint64_t day_in_year(const jb_ssb_maker *maker, uint64_t row) {
    (void)maker;
    return (uint64_t)day_at(row).tm_yday + 1;
}

static uint64_t week_in_year(const jb_ssb_maker *maker, uint64_t row) {
    return (day_in_year(maker, row) - 1) / 7 + 1;
}

static uint64_t ends_week(const jb_ssb_maker *maker, uint64_t row) {
    return day_in_week(maker, row) - 1 == SATURDAY;
}

static uint64_t ends_month(const jb_ssb_maker *maker, uint64_t row) {
    return row + 1 == JB_SSB_DAYS || day_in_month(maker, row + 1) == 1;
}

static uint64_t is_holiday(const jb_ssb_maker *maker, uint64_t row) {
    enum { NEW_YEAR = 101, INDEPENDENCE_DAY = 704, CHRISTMAS = 1225 };
    uint64_t day = key(maker, row) % 10000;
    return day == NEW_YEAR || day == INDEPENDENCE_DAY || day == CHRISTMAS;
}

static uint64_t is_weekday(const jb_ssb_maker *maker, uint64_t row) {
    return day_in_week(maker, row) - 1 != SUNDAY && !ends_week(maker, row);
}

static void full_date(const jb_ssb_maker *maker, uint64_t row, char *text) {
    snprintf(text, JB_SSB_TEXT_ROOM, "%s %u, %u", months[month(maker, row) - 1].name,
             (unsigned)day_in_month(maker, row), (unsigned)year(maker, row));
}

static void day_name(const jb_ssb_maker *maker, uint64_t row, char *text) {
    static const char *const names[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                        "Thursday", "Friday", "Saturday"};
    snprintf(text, JB_SSB_TEXT_ROOM, "%s", names[day_in_week(maker, row) - 1]);
}

static void month_name(const jb_ssb_maker *maker, uint64_t row, char *text) {
    snprintf(text, JB_SSB_TEXT_ROOM, "%s", months[month(maker, row) - 1].name);
}

static void short_month(const jb_ssb_maker *maker, uint64_t row, char *text) {
    snprintf(text, JB_SSB_TEXT_ROOM, "%.3s%u", months[month(maker, row) - 1].name,
             (unsigned)year(maker, row));
}

static void season(const jb_ssb_maker *maker, uint64_t row, char *text) {
    snprintf(text, JB_SSB_TEXT_ROOM, "%s", months[month(maker, row) - 1].season);
}

const jb_ssb_column jb_ssb_date[] = {
    {"d_datekey", .number = key},
    {"d_date", .spell = full_date, .text_bytes = 18},
    {"d_dayofweek", .spell = day_name, .text_bytes = 9},
    {"d_month", .spell = month_name, .text_bytes = 9},
    {"d_year", .number = year},
    {"d_yearmonthnum", .number = year_and_month},
    {"d_yearmonth", .spell = short_month, .text_bytes = 7},
    {"d_daynuminweek", .number = day_in_week},
    {"d_daynuminmonth", .number = day_in_month},
    {"d_daynuminyear", .number = day_in_year},
    {"d_monthnuminyear", .number = month},
    {"d_weeknuminyear", .number = week_in_year},
    {"d_sellingseason", .spell = season, .text_bytes = 12},
    {"d_lastdayinweekfl", .number = ends_week},
    {"d_lastdayinmonthfl", .number = ends_month},
    {"d_holidayfl", .number = is_holiday},
    {"d_weekdayfl", .number = is_weekday},
    {0},
};
