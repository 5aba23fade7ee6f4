/* CAST, as Spark's ANSI mode does it: what cannot be converted is an error, never a null. */
#include "expr/operation.h"

#include "base/numbers.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_READ = 400, LONGEST_SHOWN = 60 };

/* One more digit decides the rounding, so the most that this reads is 37. */
static bool parse_rounded(const char *text, unsigned scale, jb_wide *unscaled) {
    bool is_negative = *text == '-', is_exact = false;
    const char *digits = text + (is_negative || *text == '+');
    jb_wide finer = 0, most = jb_wide_power_of_ten(JB_MAX_WIDE_DIGITS);
    if (*digits == '-' || *digits == '+' || !jb_parse_decimal(digits, scale, unscaled, &is_exact))
        return false;
    if (!is_exact && scale < JB_MAX_WIDE_DIGITS)
        jb_parse_decimal(digits, scale + 1, &finer, &is_exact);
    *unscaled += finer % 10 >= 5;
    bool fits = *unscaled < most && finer < most;
    *unscaled = is_negative ? -*unscaled : *unscaled;
    return fits;
}

bool jb_real_as_decimal(double real, unsigned scale, jb_wide *unscaled) {
    return scale <= JB_MAX_WIDE_DIGITS &&
           parse_rounded(jb_scalar_text((jb_type){.kind = JB_DOUBLE_TYPE}, 0, real).text, scale,
                         unscaled);
}

static bool parse_boolean(const char *text, jb_wide *value) {
    static const char *const words[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};
    for (size_t i = 0; i < JB_COUNT_OF(words); i++) {
        *value = i % 2;
        if (strcasecmp(text, words[i]) == 0)
            return true;
    }
    return false;
}

static bool parse_exact(const char *text, jb_type type, jb_wide *value) {
    if (type.kind == JB_BOOLEAN_TYPE)
        return parse_boolean(text, value);
    if (jb_is_exact_number(type))
        return (type.kind == JB_DECIMAL_TYPE || !strpbrk(text, ".eE")) &&
               parse_rounded(text, type.scale, value);
    bool is_read = type.kind == JB_TIME_TYPE ? jb_parse_time_of_day(text, value)
                                             : jb_parse_instant(text, type.calendar, value);
    *value = jb_divide_down(*value, jb_tick_of(type));
    return is_read;
}

static jb_status from_text(jb_operation *self, size_t i) {
    jb_text given = self->operands[0]->text_at(self->operands[0], i), text = given;
    while (text.length > 0 && isspace((unsigned char)text.bytes[text.length - 1]))
        text.length--;
    while (text.length > 0 && isspace((unsigned char)*text.bytes))
        text = (jb_text){text.bytes + 1, text.length - 1};
    char copy[LONGEST_READ], *end = copy;
    snprintf(copy, sizeof copy, "%.*s", (int)text.length, text.bytes);
    jb_wide value = 0;
    if (text.length > 0 && strlen(copy) == text.length) {
        if (self->type.kind != JB_DOUBLE_TYPE && parse_exact(copy, self->type, &value))
            return jb_put_integer(self, i, value);
        if (self->type.kind == JB_DOUBLE_TYPE && !strpbrk(copy, "xX"))
            ((double *)self->room)[i] = strtod(copy, &end);
        if (!*end)
            return JB_OK;
    }
    return jb_fail(JB_FAILED, "'%.*s' is not a value of the type %s",
                   (int)jb_min(given.length, LONGEST_SHOWN), given.bytes,
                   jb_type_text(self->type).text);
}

static jb_text as_text(jb_operation *self, size_t i) {
    const jb_operation *from = self->operands[0];
    jb_value_text *text = self->state;
    bool is_real = from->type.kind == JB_DOUBLE_TYPE;
    *text = jb_scalar_text(from->type, is_real ? 0 : jb_integer_at(from, i),
                           is_real ? from->reals[i] : 0);
    return (jb_text){text->text, strlen(text->text)};
}

static jb_status from_real(jb_operation *self, size_t i) {
    double real = self->operands[0]->reals[i];
    jb_wide value = real != 0;
    bool fits = self->type.kind != JB_INTEGER_TYPE || fabs(real) <= 0x1p63;
    if (fits && self->type.kind == JB_INTEGER_TYPE)
        value = (jb_wide)real;
    if (self->type.kind == JB_DECIMAL_TYPE)
        fits = jb_real_as_decimal(real, self->type.scale, &value);
    return fits ? jb_put_integer(self, i, value) : jb_refuse_overflow(self);
}

static jb_status from_exact(jb_operation *self, size_t i) {
    jb_type from = self->operands[0]->type, to = self->type;
    jb_wide value = jb_integer_at(self->operands[0], i);
    if (jb_has_tick(to))
        value = jb_divide_down(value * jb_tick_of(from), jb_tick_of(to));
    else if (to.kind == JB_BOOLEAN_TYPE)
        value = value != 0;
    else if (to.kind == JB_INTEGER_TYPE)
        value /= jb_wide_power_of_ten(from.scale);
    else if (to.scale < from.scale)
        value = jb_divide_rounding(value, from.scale - to.scale);
    else if (__builtin_mul_overflow(value, jb_wide_power_of_ten(to.scale - from.scale), &value))
        return jb_refuse_overflow(self);
    return jb_put_integer(self, i, value);
}

static jb_status compute_as_reals(jb_operation *self, jb_picked_rows rows) {
    JB_TRY(jb_compute_operands(self, rows));
    const jb_operation *from = self->operands[0];
    jb_wide_decimals_as_doubles(from->low, from->high, from->valid, rows.count, from->type.scale,
                                self->room);
    return JB_OK;
}

/* The state is a factor for each row. */
static jb_status compute_with_more_digits(jb_operation *self, jb_picked_rows rows) {
    JB_TRY(jb_compute_operands(self, rows));
    const jb_operation *from = self->operands[0];
    if (!from->high &&
        self->kernels->calculate(JB_MULTIPLICATION, from->low, self->state, rows.count, self->room))
        return JB_OK;
    return jb_compute_each_row(self, rows.count);
}

/* Whether every product that an int64 holds is a value of `to`. */
static bool only_adds_digits(jb_type from, jb_type to) {
    return jb_is_exact_number(from) && to.kind == JB_DECIMAL_TYPE && to.scale >= from.scale &&
           to.scale - from.scale <= JB_MAX_DECIMAL_DIGITS &&
           (jb_is_wide_type(to) || jb_whole_digits(to) >= jb_whole_digits(from));
}

void jb_prepare_cast(const jb_evaluation *evaluation, jb_operation *self) {
    jb_type from = self->expr->operands.items[0]->type, to = self->type;
    jb_prepare_operands(evaluation, NULL, self);
    self->compute_row = from.kind == JB_TEXT_TYPE     ? from_text
                        : from.kind == JB_DOUBLE_TYPE ? from_real
                                                      : from_exact;
    if (to.kind == JB_TEXT_TYPE) {
        self->compute = jb_compute_operands;
        self->text_at = as_text;
        self->state = jb_region_new(evaluation->region, 1, sizeof(jb_value_text));
    } else if (to.kind == JB_DOUBLE_TYPE && from.kind != JB_TEXT_TYPE) {
        self->compute = compute_as_reals;
    } else if (only_adds_digits(from, to)) {
        int64_t *factors = self->state = jb_take_row_items(evaluation, sizeof *factors);
        for (size_t i = 0; factors && i < evaluation->batch_rows; i++)
            factors[i] = jb_power_of_ten(to.scale - from.scale);
        self->compute = compute_with_more_digits;
    }
}
