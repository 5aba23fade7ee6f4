#include "expr/literal.h"

#include "base/numbers.h"
#include "table/decimal.h"
#include "table/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char digits[] = "0123456789";

/* For a number that replaces the literal, where no value lies between them. `literal_is` says
 * whether the literal is less than the number, equal or greater. */
static jb_operator operator_for(jb_operator op, jb_operator literal_is) {
    return (jb_operator)((op & JB_NOT_EQUAL) | (op & jb_mirror(literal_is) ? JB_EQUAL : 0));
}

static void set_integer(jb_wide rounded_down, bool is_exact, jb_term *term) {
    term->op = operator_for(term->op, is_exact ? JB_EQUAL : JB_GREATER);
    term->right = rounded_down < INT64_MIN    ? jb_format("-inf")
                  : rounded_down > UINT64_MAX ? jb_format("inf")
                  : rounded_down < 0          ? jb_format("%" PRId64, (int64_t)rounded_down)
                                              : jb_format("%" PRIu64, (uint64_t)rounded_down);
}

static void set_time(const jb_column *column, jb_wide time, jb_term *term) {
    int64_t tick = column->meaning.tick;
    if (column->kind != JB_FLOAT && !jb_is_packed(&column->meaning)) {
        set_integer(jb_divide_down(time, tick), time % tick == 0, term);
        return;
    }
    size_t width = jb_real_width(column);
    long double ticks = (long double)time / tick;
    double nearest = width == 4 ? (float)ticks : (double)ticks;
    jb_wide meant = jb_nanoseconds_in(nearest, width, tick);
    term->op = operator_for(term->op, time < meant   ? JB_LESS
                                      : time > meant ? JB_GREATER
                                                     : JB_EQUAL);
    term->right = jb_format("%.17e", nearest);
}

/* "90 minutes", which also reads as a unit. */
static bool parse_duration(const char *text, jb_wide *time) {
    const char *length = text + (*text == '-');
    jb_meaning unit = {0};
    jb_wide count = 0;
    bool is_exact = false;
    size_t count_length = strspn(length, "0123456789.");
    char *number = jb_format("%.*s", (int)count_length, length);
    bool is_number = jb_parse_decimal(number, 9, &count, &is_exact);
    free(number);
    snprintf(unit.units, sizeof unit.units, "%s", length + count_length);
    jb_interpret_units(&unit);
    if (!is_number || !is_exact || unit.type != JB_DURATION ||
        __builtin_mul_overflow(count, unit.tick, &count) || count % JB_SECOND != 0)
        return false;
    *time = (length > text ? -count : count) / JB_SECOND;
    return true;
}

/* In nanoseconds after the column's origin. A short year is no ISO date. */
static bool parse_time(const char *text, const jb_meaning *meaning, jb_wide *time) {
    if (meaning->tick == 0)
        return false;
    if (meaning->type != JB_INSTANT)
        return meaning->type == JB_DURATION ? parse_duration(text, time)
                                            : jb_parse_time_of_day(text, time);
    if (strspn(text, digits) != 4 || !jb_parse_instant(text, meaning->reckoning, time))
        return false;
    *time -= meaning->origin;
    return true;
}

static void set_decimal(const jb_column *column, jb_wide rounded_down, bool is_exact,
                        jb_term *term) {
    set_integer(rounded_down, is_exact, term);
    if (jb_is_wide(column)) {
        free(term->right);
        term->right = jb_format("%s", jb_decimal_text(rounded_down, 0).text);
    }
}

jb_term jb_numeric_term(const jb_term *term, const jb_column *column) {
    const jb_meaning *meaning = &column->meaning;
    const char *text = term->right;
    jb_term numeric = {.left = jb_format("%s", term->left), .op = term->op};
    jb_wide number = 0;
    int64_t member = 0;
    bool is_exact = true;
    bool is_number = jb_parse_decimal(text, meaning->scale, &number, &is_exact);
    if (meaning->type == JB_DECIMAL && is_number)
        set_decimal(column, number, is_exact, &numeric);
    else if (meaning->type == JB_DECIMAL && strcasecmp(text, "true") == 0)
        set_decimal(column, jb_wide_power_of_ten(meaning->scale), true, &numeric);
    else if (!is_number && jb_is_enum(column) &&
             jb_find_member(column, text, strlen(text), &member))
        set_integer(column->kind == JB_SIGNED ? (jb_wide)member : (uint64_t)member, true, &numeric);
    else if (column->kind != JB_STRING && parse_time(text, meaning, &number))
        set_time(column, number, &numeric);
    else
        numeric.right = jb_format("%s", text);
    return numeric;
}

void jb_pack_term(const jb_column *column, jb_term *term) {
    jb_packing_term scale = column->meaning.scale_factor, offset = column->meaning.add_offset;
    double value = strtod(term->right, NULL), factor = scale.width ? scale.value : 1;
    double stored = (value - (offset.width ? offset.value : 0)) / factor;
    if (jb_unpack(column, round(stored)) == value)
        stored = round(stored);
    free(term->right);
    term->right = jb_format("%.17e", stored);
    term->op = factor < 0 ? jb_mirror(term->op) : term->op;
}

static const char no_null[] = "a filter cannot test for nulls, which fail every term";

jb_status jb_refuse_literal(const jb_column *column, const char *literal) {
    const jb_meaning *meaning = &column->meaning;
    const char *other = jb_is_enum(column)                ? " or one of its names"
                        : meaning->tick == 0              ? ""
                        : meaning->type == JB_DURATION    ? " or a duration like '90 minutes'"
                        : meaning->type == JB_TIME_OF_DAY ? " or a time like 14:30:15"
                                                          : " or a time like 2025-01-31T14:30";
    bool is_null = strcasecmp(literal, "null") == 0;
    bool has_units = jb_is_time(meaning) && meaning->tick == 0;
    return jb_fail(JB_USAGE,
                   "the filter compares the %s column '%s' with '%s', which is not a number%s%s%s",
                   jb_described_type(column).text, column->name, literal, other,
                   is_null     ? "; "
                   : has_units ? " of "
                               : "",
                   is_null     ? no_null
                   : has_units ? meaning->units
                               : "");
}

static void warn_of_text(const jb_term *term) {
    static const char *const connectives[] = {" or ", " and ", "||", "&&"};
    const char *why = strcasecmp(term->right, "null") == 0 ? no_null : NULL;
    for (size_t i = 0; i < JB_COUNT_OF(connectives); i++)
        if (strcasestr(term->right, connectives[i]))
            why = "a comma joins terms that must all hold, and there is no OR: to keep several "
                  "values, join with a table of them";
    if (why)
        jb_notice("warning: the filter compares '%s' with the text '%s'; %s. If you mean that "
                  "text, put it in single quotes",
                  term->left, term->right, why);
}

/* 1997, 199701, 19970101 and 19970101120000, whatever the unit. */
static void warn_of_digits(const jb_term *term, const jb_column *column) {
    const char *text = term->right;
    size_t length = strlen(text);
    if (strspn(text, digits) != length ||
        (length != 4 && length != 6 && length != 8 && length != 14))
        return;
    char date[16];
    snprintf(date, sizeof date, "%.4s-%.2s-%.2s", text, length > 4 ? text + 4 : "01",
             length > 6 ? text + 6 : "01");
    long year = strtol(date, NULL, 10);
    jb_wide instant = 0;
    if (year >= (length < 8 ? 1900 : 1000) && year <= (length < 8 ? 2100 : 9999) &&
        jb_parse_instant(date, column->meaning.reckoning, &instant))
        jb_notice("warning: the filter on '%s' takes %s as a number of %s; write a date as %s. If "
                  "you mean the number, put it in single quotes",
                  term->left, text, column->meaning.units, date);
}

void jb_warn_of_literal(const jb_term *term, const jb_column *column) {
    if (!term->is_quoted && column->kind == JB_STRING)
        warn_of_text(term);
    else if (!term->is_quoted && column->meaning.type == JB_INSTANT && column->meaning.tick > 0)
        warn_of_digits(term, column);
}
