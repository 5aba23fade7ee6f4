#include "expr/type.h"

#include "base/numbers.h"
#include "expr/type_facts.h"
#include "table/values.h"

#include <stdio.h>
#include <string.h>

enum { MICROSECOND = 1000 };

static jb_type time_type_of(const jb_column *column) {
    const jb_meaning *meaning = &column->meaning;
    bool is_whole = column->kind != JB_FLOAT && !jb_is_packed(meaning);
    uint8_t scale = meaning->tick % MICROSECOND || meaning->origin % MICROSECOND
                        ? JB_NANOSECOND_SCALE
                        : JB_MICROSECOND_SCALE;
    if (meaning->type != JB_INSTANT)
        return (jb_type){.kind = meaning->type == JB_DURATION ? JB_INTERVAL_TYPE : JB_TIME_TYPE,
                         .scale = scale};
    if (is_whole && meaning->tick % JB_DAY == 0 && meaning->origin % JB_DAY == 0)
        return (jb_type){.kind = JB_DATE_TYPE, .calendar = meaning->reckoning};
    return (jb_type){.kind = JB_TIMESTAMP_TYPE, .scale = scale, .calendar = meaning->reckoning};
}

jb_type jb_type_of(const jb_column *column) {
    const jb_meaning *meaning = &column->meaning;
    if (column->kind == JB_STRING || jb_is_enum(column))
        return (jb_type){.kind = JB_TEXT_TYPE};
    if (column->stored_type && strcmp(column->stored_type, JB_STORED_BOOL) == 0)
        return (jb_type){.kind = JB_BOOLEAN_TYPE};
    if (meaning->type == JB_DECIMAL)
        return jb_decimal_type(meaning->precision, meaning->scale);
    if (jb_is_time(meaning) && meaning->tick > 0)
        return time_type_of(column);
    if (column->kind == JB_FLOAT || jb_is_packed(meaning))
        return (jb_type){.kind = JB_DOUBLE_TYPE};
    if (column->kind == JB_UNSIGNED && column->width == sizeof(uint64_t))
        return jb_decimal_type(JB_UINT64_DIGITS, 0);
    bool counts_months = strcmp(meaning->logical_type, JB_STORED_MONTHS) == 0;
    return (jb_type){.kind = counts_months ? JB_MONTHS_TYPE : JB_INTEGER_TYPE};
}

bool jb_types_equal(jb_type a, jb_type b) {
    return a.kind == b.kind && (!jb_has_scale(a) || a.scale == b.scale) &&
           (a.kind != JB_DECIMAL_TYPE || a.precision == b.precision) &&
           (!jb_is_instant(a) || a.calendar == b.calendar);
}

static jb_type common_number(jb_type a, jb_type b) {
    if (a.kind == JB_DOUBLE_TYPE || b.kind == JB_DOUBLE_TYPE)
        return (jb_type){.kind = JB_DOUBLE_TYPE};
    if (a.kind == JB_INTEGER_TYPE && b.kind == JB_INTEGER_TYPE)
        return (jb_type){.kind = JB_INTEGER_TYPE};
    unsigned scale = (unsigned)jb_max(a.scale, b.scale);
    return jb_decimal_type((unsigned)jb_max(jb_whole_digits(a), jb_whole_digits(b)) + scale, scale);
}

bool jb_common_type(jb_type a, jb_type b, jb_type *common) {
    *common = a.kind == JB_NULL_TYPE ? b : a;
    if (a.kind == JB_NULL_TYPE || b.kind == JB_NULL_TYPE)
        return true;
    if (jb_is_number(a) && jb_is_number(b)) {
        *common = common_number(a, b);
        return true;
    }
    common->scale = (uint8_t)jb_max(a.scale, b.scale);
    if (!jb_is_instant(a) || !jb_is_instant(b))
        return a.kind == b.kind;
    common->kind = a.kind == b.kind ? a.kind : JB_TIMESTAMP_TYPE;
    common->calendar = a.calendar == b.calendar ? a.calendar : JB_PROLEPTIC;
    return jb_share_days(a.calendar, b.calendar);
}

const char *const jb_calendar_names[JB_UNKNOWN_CALENDAR] = {
    "standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"};

jb_value_text jb_type_text(jb_type type) {
    static const char *const names[] = {
        [JB_NULL_TYPE] = "void",
        [JB_BOOLEAN_TYPE] = "boolean",
        [JB_INTEGER_TYPE] = "bigint",
        [JB_DECIMAL_TYPE] = "decimal",
        [JB_DOUBLE_TYPE] = "double",
        [JB_TEXT_TYPE] = "string",
        [JB_DATE_TYPE] = "date",
        [JB_TIMESTAMP_TYPE] = "timestamp",
        [JB_INTERVAL_TYPE] = "interval day to second",
        [JB_TIME_TYPE] = "time",
        [JB_MONTHS_TYPE] = "interval year to month",
    };
    jb_value_text out;
    if (type.kind == JB_DECIMAL_TYPE)
        snprintf(out.text, sizeof out.text, "decimal(%d,%d)", type.precision, type.scale);
    else if (jb_is_instant(type) && type.calendar > JB_PROLEPTIC)
        snprintf(out.text, sizeof out.text, "%s (%s)", names[type.kind],
                 jb_calendar_names[type.calendar]);
    else
        snprintf(out.text, sizeof out.text, "%s", names[type.kind]);
    return out;
}
