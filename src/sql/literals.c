/* The names of types, and intervals. */
#include "sql/binder.h"

#include "base/numbers.h"
#include "expr/type_facts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { USUAL_PRECISION = 10 };

static const struct {
    const char *name;
    jb_type_kind kind;
} types[] = {
    {"bigint", JB_INTEGER_TYPE},
    {"long", JB_INTEGER_TYPE},
    {"int", JB_INTEGER_TYPE},
    {"integer", JB_INTEGER_TYPE},
    {"smallint", JB_INTEGER_TYPE},
    {"tinyint", JB_INTEGER_TYPE},
    {"decimal", JB_DECIMAL_TYPE},
    {"numeric", JB_DECIMAL_TYPE},
    {"double", JB_DOUBLE_TYPE},
    {"float", JB_DOUBLE_TYPE},
    {"real", JB_DOUBLE_TYPE},
    {"string", JB_TEXT_TYPE},
    {"varchar", JB_TEXT_TYPE},
    {"char", JB_TEXT_TYPE},
    {"boolean", JB_BOOLEAN_TYPE},
    {"date", JB_DATE_TYPE},
    {"time", JB_TIME_TYPE},
    {"timestamp", JB_TIMESTAMP_TYPE},
    {"timestamp_ntz", JB_TIMESTAMP_TYPE},
};

static jb_status bind_digits(const jb_binder *binder, const jb_syntax *numbers, jb_type *type) {
    double digits[2] = {USUAL_PRECISION, 0};
    for (size_t i = 0; i < jb_count_of_parts(numbers); i++)
        digits[i] =
            strpbrk(numbers->parts[i]->text, ".eE") ? -1 : strtod(numbers->parts[i]->text, NULL);
    if (numbers &&
        (digits[0] < 1 || digits[0] > JB_MAX_WIDE_DIGITS || digits[1] < 0 || digits[1] > digits[0]))
        return jb_refuse(binder, numbers,
                         "a decimal has 1 to 38 digits, and at most as many after the point");
    *type = jb_decimal_type((unsigned)digits[0], (unsigned)digits[1]);
    return JB_OK;
}

jb_status jb_bind_type(const jb_binder *binder, const jb_syntax *cast, jb_type from,
                       jb_type *type) {
    const jb_syntax *name = cast->parts[1], *numbers = cast->parts[2];
    const char *names[JB_COUNT_OF(types)];
    *type = (jb_type){0};
    for (size_t i = 0; i < JB_COUNT_OF(types); i++) {
        names[i] = types[i].name;
        type->kind = strcasecmp(name->text, names[i]) == 0 ? types[i].kind : type->kind;
    }
    if (type->kind == JB_NULL_TYPE)
        return jb_refuse_name(binder, "type", name, names, JB_COUNT_OF(names));
    if (type->kind == JB_DECIMAL_TYPE)
        return bind_digits(binder, numbers, type);
    if (jb_has_scale(*type))
        type->scale = jb_has_tick(from) && from.scale ? from.scale : JB_MICROSECOND_SCALE;
    if (jb_is_instant(*type))
        type->calendar = jb_is_instant(from) ? from.calendar : JB_PROLEPTIC;
    return numbers && type->kind != JB_TEXT_TYPE
               ? jb_refuse(binder, numbers, "the type %s takes no length", name->text)
               : JB_OK;
}

static const struct {
    const char *name;
    int64_t months, microseconds;
} units[] = {
    {"year", JB_MONTHS_IN_YEAR, 0}, {"month", 1, 0},          {"week", 0, 7 * JB_DAY / 1000},
    {"day", 0, JB_DAY / 1000},      {"hour", 0, 3600000000},  {"minute", 0, 60000000},
    {"second", 0, 1000000},         {"millisecond", 0, 1000}, {"microsecond", 0, 1},
};

static bool add_amount(const char *number, const char *unit, jb_wide *months, jb_wide *time) {
    jb_wide millionths = 0;
    bool is_exact = false;
    if (!jb_parse_decimal(number, JB_MICROSECOND_SCALE, &millionths, &is_exact) || !is_exact ||
        !jb_fits_int64(millionths))
        return false;
    const int64_t million = jb_power_of_ten(JB_MICROSECOND_SCALE);
    for (size_t i = 0; i < JB_COUNT_OF(units); i++) {
        size_t length = strlen(units[i].name);
        if (strncasecmp(unit, units[i].name, length) != 0 ||
            (unit[length] && strcasecmp(unit + length, "s") != 0))
            continue;
        *months += millionths * units[i].months / million;
        *time += millionths * units[i].microseconds / million;
        return millionths * (units[i].months + units[i].microseconds) % million == 0;
    }
    return false;
}

jb_status jb_bind_interval(const jb_binder *binder, const jb_syntax *syntax, const jb_expr **expr) {
    const char *at = jb_region_format(binder->region, "%s %s", syntax->parts[0]->text,
                                      syntax->parts[1] ? syntax->parts[1]->text : "");
    jb_wide months = 0, time = 0;
    char number[32], unit[32];
    int length = 0;
    do {
        if (sscanf(at, "%31s %31s %n", number, unit, &length) != 2 ||
            !add_amount(number, unit, &months, &time) || !jb_fits_int64(time))
            return jb_refuse(binder, syntax,
                             "write an interval as INTERVAL 3 MONTHS or INTERVAL '1 day 6 hours', "
                             "in units from years to microseconds");
        at += length;
    } while (*at);
    if (months && time)
        return jb_refuse(binder, syntax, "an interval has either months or days; add two of them");
    jb_type type = {.kind = months ? JB_MONTHS_TYPE : JB_INTERVAL_TYPE,
                    .scale = months ? 0 : JB_MICROSECOND_SCALE};
    *expr = jb_constant_expr(binder->region, type,
                             (jb_constant){.integer = syntax->detail * (months + time)});
    return JB_OK;
}
