/* Single values: read from a row, and written as Spark writes them. */
#include "expr/type_facts.h"

#include "base/numbers.h"
#include "table/values.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool jb_stores_plain_integers(const jb_column *column) {
    jb_type type = jb_type_of(column);
    if (type.kind == JB_TEXT_TYPE || column->kind == JB_FLOAT || jb_is_packed(&column->meaning))
        return false;
    return !jb_has_tick(type) ||
           (column->meaning.tick == jb_tick_of(type) && column->meaning.origin == 0 &&
            (column->kind == JB_SIGNED || column->width < sizeof(int64_t)));
}

jb_wide jb_stored_integer(const jb_column *column, const jb_batch *batch, size_t row) {
    const void *items = batch->lanes[column->first_lane];
    bool is_signed = column->kind == JB_SIGNED;
    uint64_t word = items ? jb_item_as_word(items, column->width, is_signed, row) : 0;
    const int64_t *high = jb_is_wide(column) ? batch->lanes[column->first_lane + 1] : NULL;
    return is_signed ? jb_wide_of((int64_t)word, high ? high[row] : 0) : word;
}

double jb_stored_real(const jb_column *column, const jb_batch *batch, size_t row) {
    double absent = column->kind == JB_FLOAT ? NAN : 0;
    bool has_lane = batch->lanes[column->first_lane] != NULL;
    return jb_unpack(column, has_lane ? (double)jb_stored_number(column, batch, row) : absent);
}

jb_wide jb_stored_nanoseconds(const jb_column *column, const jb_batch *batch, size_t row) {
    const jb_meaning *meaning = &column->meaning;
    if (column->kind == JB_FLOAT || jb_is_packed(meaning))
        return meaning->origin + jb_nanoseconds_in(jb_stored_real(column, batch, row),
                                                   jb_real_width(column), meaning->tick);
    return meaning->origin + jb_stored_integer(column, batch, row) * meaning->tick;
}

jb_status jb_refuse_unnamed_member(const char *column, int64_t value) {
    return jb_fail(JB_FAILED, "the enum '%s' holds %" PRId64 ", for which it has no name", column,
                   value);
}

static jb_status read_text(const jb_schema *schema, const jb_column *column, const jb_batch *batch,
                           size_t row, char room[JB_WIDEST_STRING], jb_text *text) {
    if (column->kind == JB_STRING) {
        *text = jb_text_at(schema, column, batch, row, room);
        return JB_OK;
    }
    int64_t value = (int64_t)jb_stored_integer(column, batch, row);
    for (jb_enum_member member = {0}; jb_next_member(column, &member);) {
        *text = (jb_text){member.name, member.length};
        if (member.value == value)
            return JB_OK;
    }
    return jb_refuse_unnamed_member(column->name, value);
}

jb_status jb_constant_at(jb_region *region, const jb_schema *schema, const jb_column *column,
                         const jb_batch *batch, size_t row, jb_constant *constant) {
    jb_type type = jb_type_of(column);
    uint8_t is_valid = 0;
    jb_batch_get_validity(column, batch, row, 1, &is_valid);
    *constant = (jb_constant){.is_null = !is_valid, .text = {"", 0}};
    if (!is_valid)
        return JB_OK;
    if (type.kind == JB_TEXT_TYPE) {
        char room[JB_WIDEST_STRING];
        jb_text text = {"", 0};
        JB_TRY(read_text(schema, column, batch, row, room, &text));
        char *bytes = jb_region_new(region, text.length + 1, 1);
        constant->text = (jb_text){memcpy(bytes, text.bytes, text.length), text.length};
    } else if (type.kind == JB_DOUBLE_TYPE) {
        constant->real = jb_stored_real(column, batch, row);
        constant->is_null = isnan(constant->real);
    } else if (jb_has_tick(type)) {
        constant->integer =
            jb_divide_down(jb_stored_nanoseconds(column, batch, row), jb_tick_of(type));
        if (!jb_fits_int64(constant->integer))
            return jb_fail(JB_FAILED, "'%s' holds a value that is out of range for the type %s",
                           column->name, jb_type_text(type).text);
    } else {
        jb_wide stored = jb_stored_integer(column, batch, row);
        constant->integer = type.kind == JB_BOOLEAN_TYPE ? stored != 0 : stored;
    }
    return JB_OK;
}

/* The fewest digits that read back as the same double, laid out as Java does. */
static jb_value_text real_text(double real) {
    enum { LEAST_PLAIN_EXPONENT = -3, MOST_PLAIN_EXPONENT = 6 };
    jb_value_text out;
    if (isinf(real)) {
        snprintf(out.text, sizeof out.text, "%sInfinity", real < 0 ? "-" : "");
        return out;
    }
    int decimals = fabs(real) < DBL_MIN ? 0 : DBL_DIG - 2;
    do
        snprintf(out.text, sizeof out.text, "%.*e", ++decimals, real);
    while (decimals < DBL_DECIMAL_DIG - 1 && strtod(out.text, NULL) != real);
    char *end = strchr(out.text, 'e');
    int exponent = (int)strtol(end + 1, NULL, 10);
    for (; decimals > 1 && end[-1] == '0'; end--)
        decimals--;
    if (exponent < LEAST_PLAIN_EXPONENT || exponent > MOST_PLAIN_EXPONENT) {
        snprintf(end, (size_t)(out.text + sizeof out.text - end), "E%d", exponent);
        return out;
    }
    decimals -= exponent + (end[-1] == '0');
    snprintf(out.text, sizeof out.text, "%.*f", decimals < 1 ? 1 : decimals, real);
    return out;
}

static jb_value_text interval_text(jb_wide nanoseconds) {
    jb_wide length = nanoseconds < 0 ? -nanoseconds : nanoseconds;
    jb_value_text out;
    snprintf(out.text, sizeof out.text, "INTERVAL '%s%.15s %.18s' DAY TO SECOND",
             nanoseconds < 0 ? "-" : "", jb_decimal_text(length / JB_DAY, 0).text,
             jb_time_of_day_text((int64_t)(length % JB_DAY)).text);
    return out;
}

static jb_value_text months_text(jb_wide months) {
    jb_wide length = months < 0 ? -months : months;
    jb_value_text out;
    snprintf(out.text, sizeof out.text, "INTERVAL '%s%.20s-%d' YEAR TO MONTH",
             months < 0 ? "-" : "", jb_decimal_text(length / JB_MONTHS_IN_YEAR, 0).text,
             (int)(length % JB_MONTHS_IN_YEAR));
    return out;
}

static jb_value_text time_text(jb_type type, jb_wide ticks) {
    jb_wide nanoseconds = ticks * jb_tick_of(type);
    if (type.kind == JB_TIME_TYPE && nanoseconds >= 0 && nanoseconds < JB_DAY)
        return jb_time_of_day_text((int64_t)nanoseconds);
    if (!jb_is_instant(type))
        return interval_text(nanoseconds);
    jb_value_text out = jb_instant_text(nanoseconds, type.calendar, type.kind != JB_DATE_TYPE);
    char *separator = strchr(out.text, 'T');
    if (separator)
        *separator = ' ';
    return out;
}

jb_value_text jb_scalar_text(jb_type type, jb_wide integer, double real) {
    if (type.kind == JB_BOOLEAN_TYPE)
        return integer ? (jb_value_text){"true"} : (jb_value_text){"false"};
    if (type.kind == JB_DOUBLE_TYPE)
        return real_text(real);
    if (type.kind == JB_MONTHS_TYPE)
        return months_text(integer);
    return jb_has_tick(type) ? time_text(type, integer) : jb_decimal_text(integer, type.scale);
}

size_t jb_longest_scalar_text(jb_type type) {
    static const uint8_t longest[] = {
        [JB_NULL_TYPE] = 1,
        [JB_BOOLEAN_TYPE] = sizeof "false" - 1,
        [JB_INTEGER_TYPE] = sizeof "-9223372036854775808" - 1,
        [JB_DECIMAL_TYPE] = sizeof "-0." - 1,
        [JB_DOUBLE_TYPE] = sizeof "-1.2345678901234567E-308" - 1,
        [JB_DATE_TYPE] = sizeof "-25252734927764585-06-07" - 1,
        [JB_TIMESTAMP_TYPE] = sizeof "-290308-12-21 19:59:05.224192" - 1,
        [JB_INTERVAL_TYPE] = sizeof "INTERVAL '-106751991 04:00:54.775808' DAY TO SECOND" - 1,
        [JB_TIME_TYPE] = sizeof "INTERVAL '-106751991 04:00:54.775808' DAY TO SECOND" - 1,
        [JB_MONTHS_TYPE] = sizeof "INTERVAL '-768614336404564650-11' YEAR TO MONTH" - 1,
    };
    return longest[type.kind] + (type.kind == JB_DECIMAL_TYPE ? type.precision : 0U);
}

const char *jb_constant_text(jb_region *region, jb_type type, const jb_constant *constant) {
    if (constant->is_null || type.kind == JB_NULL_TYPE)
        return "NULL";
    if (type.kind == JB_TEXT_TYPE)
        return jb_region_format(region, "%.*s", (int)constant->text.length,
                                constant->text.length ? constant->text.bytes : "");
    return jb_region_format(region, "%s",
                            jb_scalar_text(type, constant->integer, constant->real).text);
}
