/* The columns in which results are held; see evaluation.h. */
#include "expr/evaluation.h"

#include "base/numbers.h"
#include "expr/type_facts.h"
#include "table/values.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    LANE = 8,
    LONGEST_CHARACTER = 4,
    SAFE_ID_BYTES = 16, /* a shorter id tells too few values apart */
    WIDEST_PADDED_PART = 64,
};

static void describe_time(jb_type type, jb_meaning *meaning) {
    const char *unit = type.kind == JB_DATE_TYPE           ? "days"
                       : type.scale == JB_NANOSECOND_SCALE ? "nanoseconds"
                                                           : "microseconds";
    const char *origin = jb_is_instant(type)         ? " since 1970-01-01"
                         : type.kind == JB_TIME_TYPE ? " since midnight"
                                                     : "";
    snprintf(meaning->units, sizeof meaning->units, "%s%s", unit, origin);
    if (jb_is_instant(type) && type.calendar != JB_PROLEPTIC)
        snprintf(meaning->calendar, sizeof meaning->calendar, "%s",
                 jb_calendar_names[type.calendar]);
    jb_interpret_units(meaning);
}

static jb_column text_column(size_t longest) {
    jb_column column = {.kind = JB_STRING, .longest = jb_max(longest, 1)};
    column.overflows = longest > JB_WIDEST_STRING;
    column.width = column.overflows ? SAFE_ID_BYTES : column.longest;
    column.mean_bytes = (double)column.longest;
    column.long_share = column.overflows;
    column.long_bytes = column.overflows ? (double)longest : 0;
    return column;
}

jb_column jb_column_of_type(jb_type type, bool has_nulls) {
    static char bool_type[] = JB_STORED_BOOL;
    jb_column column = {.width = sizeof(int64_t), .kind = JB_SIGNED, .masked = has_nulls};
    if (type.kind == JB_DOUBLE_TYPE) {
        column.kind = JB_FLOAT;
        column.masked = false;
    } else if (type.kind == JB_BOOLEAN_TYPE) {
        column.kind = JB_UNSIGNED;
        column.width = 1;
        column.stored_type = bool_type;
        column.stored_type_size = sizeof bool_type;
    } else if (type.kind == JB_DECIMAL_TYPE) {
        column.width = type.precision > JB_MAX_DECIMAL_DIGITS ? JB_WIDE_BYTES : column.width;
        column.meaning =
            (jb_meaning){.type = JB_DECIMAL, .precision = type.precision, .scale = type.scale};
    } else if (type.kind == JB_MONTHS_TYPE) {
        column.meaning = (jb_meaning){.units = "months", .logical_type = JB_STORED_MONTHS};
    } else if (jb_has_tick(type)) {
        describe_time(type, &column.meaning);
    }
    return column;
}

static bool has_nulls(const jb_column *column) {
    return column->masked || column->kind == JB_FLOAT;
}

static jb_column unnamed(const jb_column *column) {
    jb_column copy = *column;
    copy.name = NULL;
    return copy;
}

jb_column jb_plain_column(const jb_column *column) {
    if (column->kind == JB_STRING)
        return unnamed(column);
    if (jb_is_enum(column)) {
        size_t longest = 0;
        for (jb_enum_member member = {0}; jb_next_member(column, &member);)
            longest = jb_max(longest, member.length);
        jb_column names = text_column(longest);
        names.masked = column->masked;
        return names;
    }
    jb_column plain = jb_column_of_type(jb_type_of(column), has_nulls(column));
    memcpy(plain.meaning.time_zone, column->meaning.time_zone, sizeof plain.meaning.time_zone);
    return plain;
}

bool jb_sorts_as_stored(const jb_column *column) {
    if (!jb_is_enum(column))
        return !jb_is_packed(&column->meaning);
    jb_text last = {"", 0};
    for (jb_enum_member member = {0}; jb_next_member(column, &member);) {
        jb_text name = {member.name, member.length};
        if (jb_compare_texts(last, name) > 0)
            return false;
        last = name;
    }
    return true;
}

static bool is_same_term(jb_packing_term a, jb_packing_term b) {
    return a.width == b.width && (!a.width || a.value == b.value);
}

bool jb_share_form(const jb_column *a, const jb_column *b) {
    const jb_meaning *x = &a->meaning, *y = &b->meaning;
    if (a->kind == JB_STRING || b->kind == JB_STRING)
        return a->kind == b->kind && a->width == b->width && a->overflows == b->overflows;
    return jb_same_type(a, b) && jb_types_equal(jb_type_of(a), jb_type_of(b)) &&
           x->tick == y->tick && x->origin == y->origin &&
           is_same_term(x->scale_factor, y->scale_factor) &&
           is_same_term(x->add_offset, y->add_offset);
}

static jb_column common_text(const jb_column *a, const jb_column *b) {
    jb_column common = unnamed(a);
    common.overflows |= b->overflows;
    common.width = jb_max(a->width, b->width);
    if (common.overflows && !jb_share_form(a, b))
        common.width = jb_max(jb_round_up(common.width, LANE), SAFE_ID_BYTES);
    common.longest = jb_max(a->longest, b->longest);
    common.mean_bytes = fmax(a->mean_bytes, b->mean_bytes);
    common.long_share = fmax(a->long_share, b->long_share);
    common.long_bytes = fmax(a->long_bytes, b->long_bytes);
    common.variable_length |= b->variable_length;
    common.has_zero_bytes |= b->has_zero_bytes;
    common.masked |= b->masked;
    return common;
}

jb_column jb_common_column(const jb_column *a, const jb_column *b) {
    if (a->kind != JB_STRING && jb_share_form(a, b)) {
        jb_column common = unnamed(a);
        common.masked |= b->masked;
        return common;
    }
    jb_type type;
    jb_common_type(jb_type_of(a), jb_type_of(b), &type);
    if (type.kind != JB_TEXT_TYPE)
        return jb_column_of_type(type, has_nulls(a) || has_nulls(b));
    jb_column first = jb_plain_column(a), second = jb_plain_column(b);
    return common_text(&first, &second);
}

/* Whether operand `index` of a CASE or COALESCE may become its value. */
static bool is_result(const jb_expr *expr, size_t index) {
    return expr->op == JB_COALESCE_OP || index % 2 == 1 || index + 1 == expr->operands.count;
}

static bool may_be_null(const jb_expr *expr, const jb_schema *input) {
    if (expr->type.kind == JB_DOUBLE_TYPE) /* even infinity less infinity is */
        return expr->op != JB_CONSTANT_OP || expr->constant->is_null;
    size_t count = 0;
    for (size_t i = 0; i < expr->operands.count; i++)
        count += (expr->op != JB_CASE_OP || is_result(expr, i)) &&
                 may_be_null(expr->operands.items[i], input);
    switch (expr->op) {
    case JB_COLUMN_OP:
        return has_nulls(jb_schema_find(input, expr->attribute->key));
    case JB_CONSTANT_OP:
        return expr->constant->is_null;
    case JB_PARAMETER_OP:
    case JB_SUBQUERY_OP:
        return true;
    case JB_IS_NULL_OP:
        return false;
    case JB_ONLY_ROW_OP:
        return true;
    case JB_COALESCE_OP:
        return count == expr->operands.count;
    default:
        return count > 0;
    }
}

static jb_column text_column_for(const jb_expr *expr, const jb_schema *input);

static jb_column substring_column(const jb_expr *expr, const jb_schema *input) {
    jb_column whole = text_column_for(expr->operands.items[0], input);
    const jb_expr *length = expr->operands.count > 2 ? expr->operands.items[2] : NULL;
    size_t most = whole.overflows ? WIDEST_PADDED_PART : whole.width;
    if (length && length->op == JB_CONSTANT_OP &&
        length->constant->integer <= (jb_wide)(most / LONGEST_CHARACTER)) {
        jb_wide characters = length->constant->integer;
        jb_column part = text_column(characters > 0 ? (size_t)characters * LONGEST_CHARACTER : 0);
        part.has_zero_bytes = whole.has_zero_bytes;
        return part;
    }
    whole.width = whole.overflows ? jb_max(whole.width, SAFE_ID_BYTES) : whole.width;
    return whole;
}

static jb_column constant_text_column(jb_text text) {
    jb_column column = text_column(text.length);
    column.has_zero_bytes = text.length > 0 && memchr(text.bytes, 0, text.length);
    return column;
}

/* The length of a parameter is not known yet. */
static jb_column unknown_text_column(void) {
    return (jb_column){.kind = JB_STRING,
                       .width = (size_t)2 * SAFE_ID_BYTES,
                       .longest = JB_MAX_STRING_BYTES,
                       .mean_bytes = JB_ASSUMED_STRING_BYTES,
                       .variable_length = true,
                       .overflows = true};
}

static jb_column text_column_for(const jb_expr *expr, const jb_schema *input) {
    const jb_expr *const *operands = expr->operands.items;
    jb_column column = text_column(0);
    switch (expr->op) {
    case JB_COLUMN_OP:
        return jb_plain_column(jb_schema_find(input, expr->attribute->key));
    case JB_CONSTANT_OP:
        return constant_text_column(expr->constant->text);
    case JB_CAST_OP:
        return text_column(jb_longest_scalar_text(operands[0]->type));
    case JB_SUBSTRING_OP:
        return substring_column(expr, input);
    case JB_ONLY_ROW_OP:
        return text_column_for(operands[0], input);
    case JB_CASE_OP:
    case JB_COALESCE_OP:
        for (size_t i = 0; i < expr->operands.count; i++) {
            jb_column result = is_result(expr, i) ? text_column_for(operands[i], input) : column;
            column = common_text(&column, &result);
        }
        return column;
    default:
        return unknown_text_column();
    }
}

jb_column jb_column_for(const jb_expr *expr, const jb_schema *input) {
    if (expr->op == JB_COLUMN_OP)
        return unnamed(jb_schema_find(input, expr->attribute->key));
    if (expr->type.kind != JB_TEXT_TYPE)
        return jb_column_of_type(expr->type, may_be_null(expr, input));
    jb_column column = text_column_for(expr, input);
    column.masked = may_be_null(expr, input);
    return column;
}
