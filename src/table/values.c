#include "table/values.h"

#include "base/numbers.h"
#include "table/decimal.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

long double jb_stored_number(const jb_column *column, const jb_batch *batch, size_t row) {
    const void *items = batch->lanes[column->first_lane];
    if (jb_is_wide(column))
        return (long double)jb_unscaled_at(column, batch, row);
    if (column->kind == JB_FLOAT)
        return column->width == 4 ? ((const float *)items)[row] : ((const double *)items)[row];
    uint64_t word = jb_item_as_word(items, column->width, column->kind == JB_SIGNED, row);
    return column->kind == JB_SIGNED ? (long double)(int64_t)word : (long double)word;
}

static bool fits_float32(const jb_column *column) {
    return column->width <= (column->kind == JB_FLOAT ? 4 : 2);
}

size_t jb_real_width(const jb_column *column) {
    const jb_meaning *meaning = &column->meaning;
    return fits_float32(column) && meaning->scale_factor.width < 8 && meaning->add_offset.width < 8
               ? 4
               : 8;
}

static double rounded_to(size_t width, double value) {
    return width == 4 ? (double)(float)value : value;
}

double jb_unpack(const jb_column *column, double stored) {
    jb_packing_term scale = column->meaning.scale_factor, offset = column->meaning.add_offset;
    if (scale.width)
        stored = rounded_to(fits_float32(column) ? scale.width : 8, stored * scale.value);
    return offset.width ? rounded_to(jb_real_width(column), stored + offset.value) : stored;
}

jb_wide jb_nanoseconds_in(double ticks, size_t width, int64_t tick) {
    double size = fabs(ticks) * (double)tick;
    if (!(size < 0x1p125)) {
        uint64_t bits = 0;
        memcpy(&bits, &size, sizeof bits);
        return (ticks < 0 ? -1 : 1) * (((jb_wide)1 << 126) + bits);
    }
    double whole = trunc(ticks);
    jb_wide start = (fabs(whole) < 0x1p63 ? (int64_t)whole : (jb_wide)whole) * tick;
    if (whole == ticks)
        return start;
    long double rest = (long double)(ticks - whole) * tick;
    for (int64_t step = JB_SECOND; step > 1; step /= 1000) {
        long double round = rintl(rest / step) * step;
        if (step < tick && rounded_to(width, (double)(whole + round / tick)) == ticks)
            return start + (jb_wide)round;
    }
    return start + (jb_wide)rintl(rest);
}

bool jb_is_enum(const jb_column *column) {
    return column->stored_type && strncmp(column->stored_type, "enum", strlen("enum")) == 0;
}

bool jb_next_member(const jb_column *column, jb_enum_member *member) {
    const char *at = member->next ? member->next : (char *)column->stored_type + strlen("enum");
    if (!*at)
        return false;
    char *rest = NULL;
    member->value = strtoll(at, &rest, 10);
    member->length = strtoul(rest, &rest, 10);
    member->name = rest + 1;
    member->next = member->name + member->length + 1;
    return true;
}

bool jb_find_member(const jb_column *column, const char *name, size_t length, int64_t *value) {
    for (jb_enum_member member = {0}; jb_next_member(column, &member);) {
        *value = member.value;
        if (member.length == length && memcmp(member.name, name, length) == 0)
            return true;
    }
    return false;
}

static bool holds_dates(const jb_column *column) {
    const jb_meaning *meaning = &column->meaning;
    return meaning->tick > 0 && meaning->tick % JB_DAY == 0 && meaning->origin % JB_DAY == 0 &&
           column->kind != JB_FLOAT && !jb_is_packed(meaning);
}

jb_value_text jb_logical_type_text(const jb_column *column) {
    const jb_meaning *meaning = &column->meaning;
    const char *name = meaning->type == JB_INSTANT    ? (holds_dates(column) ? "date" : "timestamp")
                       : meaning->type == JB_DURATION ? "duration"
                       : meaning->type == JB_TIME_OF_DAY ? "time of day"
                       : jb_is_packed(meaning)           ? "packed"
                       : jb_is_enum(column)              ? "enum"
                                                         : "";
    jb_value_text out;
    if (meaning->type == JB_DECIMAL)
        snprintf(out.text, sizeof out.text, "decimal(%d,%d)", meaning->precision, meaning->scale);
    else
        snprintf(out.text, sizeof out.text, "%s", name);
    return out;
}

jb_value_text jb_described_type(const jb_column *column) {
    jb_value_text out = jb_logical_type_text(column);
    if (!*out.text)
        snprintf(out.text, sizeof out.text, "%s", jb_type_name(column));
    return out;
}

static jb_value_text member_text(const jb_column *column, long double stored) {
    jb_value_text out = {""};
    int64_t value = stored < 0 ? (int64_t)stored : (int64_t)(uint64_t)stored;
    for (jb_enum_member member = {0}; jb_next_member(column, &member);)
        if (member.value == value)
            memcpy(out.text, member.name, jb_min(member.length, sizeof out.text - 1));
    return out;
}

jb_value_text jb_meaning_text(const jb_column *column, long double stored) {
    const jb_meaning *meaning = &column->meaning;
    if (meaning->type == JB_DECIMAL)
        return jb_decimal_text((jb_wide)stored, meaning->scale);
    if (jb_is_enum(column))
        return member_text(column, stored);
    bool is_packed = jb_is_packed(meaning);
    long double number = is_packed ? jb_unpack(column, (double)stored) : stored;
    if (meaning->tick > 0 && fabsl(number) * meaning->tick < 0x1p100) {
        jb_wide time = is_packed || column->kind == JB_FLOAT
                           ? jb_nanoseconds_in((double)number, jb_real_width(column), meaning->tick)
                           : (jb_wide)number * meaning->tick;
        if (meaning->type == JB_INSTANT)
            return jb_instant_text(meaning->origin + time, meaning->reckoning,
                                   meaning->tick < JB_DAY);
        if (meaning->type == JB_TIME_OF_DAY && time >= 0 && time < JB_DAY)
            return jb_time_of_day_text((int64_t)time);
    }
    jb_value_text out = {""};
    int digits = !is_packed && column->kind != JB_FLOAT ? 20 : jb_real_width(column) == 4 ? 7 : 15;
    if (meaning->type == JB_DURATION)
        snprintf(out.text, sizeof out.text, "%.*Lg %.24s", digits, number, meaning->units);
    else if (is_packed)
        snprintf(out.text, sizeof out.text, "%.*Lg", digits, number);
    return out;
}
