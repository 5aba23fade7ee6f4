#include "expr/typing.h"

#include "base/numbers.h"
#include "expr/operation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const jb_type boolean = {.kind = JB_BOOLEAN_TYPE}, integer = {.kind = JB_INTEGER_TYPE},
                     real = {.kind = JB_DOUBLE_TYPE}, string = {.kind = JB_TEXT_TYPE};

static bool is_foldable(const jb_expr *expr) {
    bool is = expr->operands.count > 0 && expr->op != JB_SUBQUERY_OP;
    for (size_t i = 0; is && i < expr->operands.count; i++)
        is = expr->operands.items[i]->op == JB_CONSTANT_OP;
    return is;
}

/* One that fails is left to fail if a row ever meets it. */
static const jb_expr *fold_top(jb_region *region, const jb_expr *expr) {
    jb_constant value;
    return is_foldable(expr) && jb_compute_constant(region, expr, &value) == JB_OK
               ? jb_constant_expr(region, expr->type, value)
               : expr;
}

const jb_expr *jb_fold(jb_region *region, const jb_expr *expr) {
    jb_exprs operands = {0};
    bool has_changed = false;
    for (size_t i = 0; i < expr->operands.count; i++) {
        jb_add_expr(region, &operands, jb_fold(region, expr->operands.items[i]));
        has_changed |= operands.items[i] != expr->operands.items[i];
    }
    return fold_top(region, has_changed ? jb_with_operands(region, expr, operands) : expr);
}

jb_status jb_finish_expr(jb_region *region, jb_expr expr, const jb_expr **made) {
    *made = jb_new_expr(region, expr);
    if ((*made)->size > JB_LARGEST_EXPR)
        return jb_fail(JB_USAGE, "an expression passes the limit of 100,000 parts");
    *made = fold_top(region, *made);
    return JB_OK;
}

static bool is_plain_value(jb_type type) {
    return jb_is_number(type) || type.kind == JB_BOOLEAN_TYPE;
}

static bool can_cast(jb_type from, jb_type to) {
    if (from.kind == JB_TEXT_TYPE)
        return to.kind != JB_INTERVAL_TYPE && to.kind != JB_MONTHS_TYPE;
    if (jb_is_instant(from) && jb_is_instant(to))
        return jb_share_days(from.calendar, to.calendar);
    return to.kind == JB_TEXT_TYPE || from.kind == to.kind ||
           (is_plain_value(from) && is_plain_value(to));
}

jb_status jb_make_cast(jb_region *region, const jb_expr *value, jb_type type,
                       const jb_expr **cast) {
    *cast = value;
    if (jb_types_equal(value->type, type))
        return JB_OK;
    if (value->type.kind == JB_NULL_TYPE) {
        *cast = jb_null_expr(region, type);
        return JB_OK;
    }
    if (!can_cast(value->type, type))
        return jb_fail(JB_USAGE, "a %s cannot be cast to %s", jb_type_text(value->type).text,
                       jb_type_text(type).text);
    jb_expr expr = {
        .op = JB_CAST_OP, .type = type, .operands = jb_exprs_of(region, value, NULL, NULL)};
    JB_TRY(jb_finish_expr(region, expr, cast));
    bool has_failed = value->op == JB_CONSTANT_OP && (*cast)->op != JB_CONSTANT_OP;
    return has_failed ? JB_USAGE : JB_OK;
}

jb_status jb_make_number(jb_region *region, const char *text, const jb_expr **number) {
    const char *point = strchr(text, '.'), *first = text + strspn(text, "0");
    size_t scale = point ? strlen(point + 1) : 0, digits = strlen(first) - (point != NULL);
    jb_constant value = {0};
    jb_type type = real;
    if (strpbrk(text, "eE")) {
        value.real = strtod(text, NULL);
    } else if (digits <= JB_MAX_WIDE_DIGITS) {
        jb_parse_decimal(text, (unsigned)scale, &value.integer, &(bool){false});
        type = point || !jb_fits_int64(value.integer)
                   ? jb_decimal_type((unsigned)jb_max(digits, 1), (unsigned)scale)
                   : integer;
    } else {
        return jb_fail(JB_USAGE, "a number may have 38 digits; with an exponent, it is a double");
    }
    *number = jb_constant_expr(region, type, value);
    return isinf(value.real) ? jb_fail(JB_USAGE, "this number is too large for a double") : JB_OK;
}

/* A string that stands for a value of another type takes that, with room for all that it says. */
static jb_status read_as(jb_region *region, jb_type type, const jb_expr **operand) {
    const jb_expr *text = *operand;
    if (text->op != JB_CONSTANT_OP || text->type.kind != JB_TEXT_TYPE ||
        type.kind == JB_TEXT_TYPE || type.kind == JB_NULL_TYPE)
        return JB_OK;
    if (type.kind != JB_DECIMAL_TYPE)
        return jb_make_cast(region, text, type, operand);
    const char *point = memchr(text->constant->text.bytes, '.', text->constant->text.length);
    size_t scale = point ? strspn(point + 1, "0123456789") : 0;
    scale = jb_clamp(scale, type.scale, JB_MAX_WIDE_DIGITS);
    return jb_make_cast(region, text, jb_decimal_type(JB_MAX_WIDE_DIGITS, (unsigned)scale),
                        operand);
}

/* The type of every `step`th operand from `first` on, and of the last. Strings become it here. */
static jb_status unify(jb_region *region, const char *what, jb_exprs operands, size_t first,
                       size_t step, jb_type *common) {
    *common = (jb_type){.kind = JB_NULL_TYPE};
    for (int takes_strings = 0; takes_strings < 2; takes_strings++) {
        for (size_t i = first; i < operands.count; i++) {
            const jb_expr **operand = &operands.items[i];
            bool is_string =
                (*operand)->op == JB_CONSTANT_OP && (*operand)->type.kind == JB_TEXT_TYPE;
            if (((i - first) % step && i + 1 < operands.count) || is_string != takes_strings)
                continue;
            JB_TRY(read_as(region, *common, operand));
            jb_type so_far = *common;
            if (!jb_common_type(so_far, (*operand)->type, common))
                return jb_fail(JB_USAGE, "%s a %s and a %s; CAST one of them", what,
                               jb_type_text(so_far).text, jb_type_text((*operand)->type).text);
        }
    }
    return JB_OK;
}

/* Exact numbers and times compare across scales as they are, which keeps join keys bare. */
jb_status jb_make_comparison(jb_region *region, const jb_expr *left, jb_operator op,
                             const jb_expr *right, const jb_expr **comparison) {
    jb_exprs operands = jb_exprs_of(region, left, right, NULL);
    jb_type common;
    JB_TRY(unify(region, "cannot compare", operands, 0, 1, &common));
    for (size_t i = 0; i < operands.count; i++) {
        if (operands.items[i]->type.kind == JB_NULL_TYPE) {
            *comparison = jb_null_expr(region, boolean);
            return JB_OK;
        }
        if (common.kind == JB_DOUBLE_TYPE)
            JB_TRY(jb_make_cast(region, operands.items[i], common, &operands.items[i]));
    }
    return jb_finish_expr(
        region,
        (jb_expr){.op = JB_COMPARE_OP, .type = boolean, .operands = operands, .comparison = op},
        comparison);
}

static jb_status make_in(jb_region *region, jb_exprs operands, const jb_expr **call) {
    bool is_list_fixed = operands.items[0]->type.kind != JB_NULL_TYPE;
    for (size_t i = 1; i < operands.count; i++)
        is_list_fixed &= operands.items[i]->op == JB_CONSTANT_OP;
    jb_type common;
    JB_TRY(unify(region, "cannot compare", operands, 0, 1, &common));
    for (size_t i = 1; i < operands.count; i++)
        JB_TRY(is_list_fixed ? jb_make_cast(region, operands.items[i], common, &operands.items[i])
                             : jb_make_comparison(region, operands.items[0], JB_EQUAL,
                                                  operands.items[i], &operands.items[i]));
    if (!is_list_fixed)
        return jb_make_call(region, JB_OR_OP, (jb_exprs){operands.items + 1, operands.count - 1},
                            call);
    if (common.kind == JB_DOUBLE_TYPE)
        JB_TRY(jb_make_cast(region, operands.items[0], common, &operands.items[0]));
    return jb_finish_expr(region, (jb_expr){.op = JB_IN_OP, .type = boolean, .operands = operands},
                          call);
}

static jb_status expect(jb_region *region, const char *what, jb_type type,
                        const jb_expr **operand) {
    jb_type given = (*operand)->type;
    if (given.kind != type.kind && given.kind != JB_NULL_TYPE)
        return jb_fail(JB_USAGE, "%s must be a %s, and is a %s", what, jb_type_text(type).text,
                       jb_type_text(given).text);
    return jb_make_cast(region, *operand, type, operand);
}

jb_status jb_expect_condition(jb_region *region, const jb_expr **condition) {
    return expect(region, "a condition", boolean, condition);
}

static jb_status type_branches(jb_region *region, jb_expr *call) {
    size_t step = call->op == JB_CASE_OP ? 2 : 1;
    const jb_expr **operands = call->operands.items;
    JB_TRY(unify(region, "the result cannot be both", call->operands, step - 1, step, &call->type));
    for (size_t i = 0; i < call->operands.count; i++)
        JB_TRY((i + 1) % step && i + 1 < call->operands.count
                   ? jb_expect_condition(region, &operands[i])
                   : jb_make_cast(region, operands[i], call->type, &operands[i]));
    return JB_OK;
}

static jb_status check_pattern(jb_exprs operands) {
    const jb_expr *pattern = operands.items[1];
    const jb_expr *given = operands.count > 2 ? operands.items[2] : NULL;
    if (given && (given->op != JB_CONSTANT_OP || given->constant->text.length != 1))
        return jb_fail(JB_USAGE, "ESCAPE takes one ASCII character");
    const char *escape = given ? given->constant->text.bytes : "\\";
    jb_text text = pattern->op == JB_CONSTANT_OP ? pattern->constant->text : (jb_text){"", 0};
    for (size_t i = 0; i < text.length; i++)
        if (text.bytes[i] == *escape &&
            (++i == text.length ||
             (text.bytes[i] != *escape && text.bytes[i] != '%' && text.bytes[i] != '_')))
            return jb_fail(JB_USAGE, "in a pattern, %c must come before %%, _ or itself", *escape);
    return JB_OK;
}

static jb_status type_text_function(jb_region *region, jb_expr *call) {
    call->type = call->op == JB_LIKE_OP ? boolean : call->op == JB_LENGTH_OP ? integer : string;
    for (size_t i = 0; i < call->operands.count; i++)
        JB_TRY(call->op == JB_SUBSTRING_OP && i > 0
                   ? expect(region, "a position or length", integer, &call->operands.items[i])
                   : expect(region, "the text", string, &call->operands.items[i]));
    return call->op == JB_LIKE_OP ? check_pattern(call->operands) : JB_OK;
}

/* Flattens, and leaves out the constants that decide nothing. */
static jb_status make_connective(jb_region *region, jb_op op, jb_exprs operands,
                                 const jb_expr **call) {
    jb_exprs parts = {0};
    for (size_t i = 0; i < operands.count; i++) {
        JB_TRY(jb_expect_condition(region, &operands.items[i]));
        const jb_expr *part = *call = operands.items[i];
        if (part->op != JB_CONSTANT_OP || part->constant->is_null)
            jb_split_expr(region, op, part, &parts);
        else if (part->constant->integer == (op == JB_OR_OP))
            return JB_OK;
    }
    *call = parts.count == 1 ? parts.items[0] : *call;
    return parts.count <= 1
               ? JB_OK
               : jb_finish_expr(region, (jb_expr){.op = op, .type = boolean, .operands = parts},
                                call);
}

jb_status jb_make_call(jb_region *region, jb_op op, jb_exprs given, const jb_expr **call) {
    jb_expr expr = {.op = op, .type = boolean};
    for (size_t i = 0; i < given.count; i++)
        jb_add_expr(region, &expr.operands, given.items[i]);
    if (op == JB_AND_OP || op == JB_OR_OP)
        return make_connective(region, op, expr.operands, call);
    if (op == JB_IN_OP)
        return make_in(region, expr.operands, call);
    if (op >= JB_NEGATE_OP && op <= JB_ROUND_OP)
        JB_TRY(jb_type_arithmetic(region, &expr));
    else if (op == JB_NOT_OP)
        JB_TRY(jb_expect_condition(region, expr.operands.items));
    else if (op == JB_CASE_OP || op == JB_COALESCE_OP)
        JB_TRY(type_branches(region, &expr));
    else if (op == JB_ONLY_ROW_OP)
        expr.type = given.items[0]->type;
    else if (op != JB_IS_NULL_OP)
        JB_TRY(type_text_function(region, &expr));
    return jb_finish_expr(region, expr, call);
}

jb_status jb_make_extract(jb_region *region, jb_time_field field, const jb_expr *time,
                          const jb_expr **part) {
    if (time->type.kind == JB_TEXT_TYPE || time->type.kind == JB_NULL_TYPE)
        JB_TRY(jb_make_cast(region, time, jb_timestamp_type(), &time));
    if (!jb_is_instant(time->type) && (time->type.kind != JB_TIME_TYPE || field < JB_HOUR_FIELD))
        return jb_fail(JB_USAGE, "a %s has no %s", jb_type_text(time->type).text,
                       jb_time_field_names[field]);
    return jb_finish_expr(region,
                          (jb_expr){.op = JB_EXTRACT_OP,
                                    .type = integer,
                                    .operands = jb_exprs_of(region, time, NULL, NULL),
                                    .field = field},
                          part);
}

static bool is_safe_divisor(const jb_expr *divisor) {
    return divisor->op == JB_CONSTANT_OP &&
           (divisor->constant->integer != 0 || divisor->constant->real != 0);
}

static bool is_safe_cast(jb_type from, jb_type to) {
    jb_type common;
    return to.kind == JB_TEXT_TYPE || (jb_is_instant(from) && jb_is_instant(to)) ||
           (jb_common_type(from, to, &common) && jb_types_equal(common, to));
}

bool jb_can_fail(const jb_expr *expr) {
    const jb_expr *const *operands = expr->operands.items;
    bool can = expr->op == JB_ONLY_ROW_OP ||
               (expr->op == JB_CAST_OP && !is_safe_cast(operands[0]->type, expr->type)) ||
               ((expr->op == JB_DIVIDE_OP || expr->op == JB_REMAINDER_OP) &&
                !is_safe_divisor(operands[1]));
    for (size_t i = 0; !can && i < expr->operands.count; i++)
        can = jb_can_fail(operands[i]);
    return can;
}
