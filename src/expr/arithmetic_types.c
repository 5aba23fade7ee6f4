/* The types of arithmetic. Those of decimals are Spark's, except that no digit is ever dropped to
 * make room, and that a quotient is a double. */
#include "expr/typing.h"

#include "base/numbers.h"
#include "expr/type_facts.h"

static const jb_type integer = {.kind = JB_INTEGER_TYPE}, real = {.kind = JB_DOUBLE_TYPE};

static jb_status refuse(const jb_expr *call) {
    static const char *const verbs[] = {"negate", "add",    "subtract",        "multiply",
                                        "divide", "divide", "take the abs of", "round"};
    const jb_expr *const *operands = call->operands.items;
    bool is_binary = call->operands.count > 1 && call->op != JB_ROUND_OP;
    return jb_fail(JB_USAGE, "cannot %s a %s%s%s", verbs[call->op - JB_NEGATE_OP],
                   jb_type_text(operands[0]->type).text, is_binary ? " and a " : "",
                   is_binary ? jb_type_text(operands[1]->type).text : "");
}

static jb_status cast_operand(jb_region *region, jb_expr *call, size_t number, jb_type type) {
    return jb_make_cast(region, call->operands.items[number], type, &call->operands.items[number]);
}

/* An integer literal has just the digits that it shows. */
static unsigned whole_digits(const jb_expr *exact) {
    if (exact->op != JB_CONSTANT_OP || exact->type.kind != JB_INTEGER_TYPE)
        return jb_whole_digits(exact->type);
    unsigned digits = 1;
    for (jb_wide rest = exact->constant->integer / 10; rest != 0; rest /= 10)
        digits++;
    return digits;
}

static jb_status type_numbers(jb_region *region, jb_expr *call) {
    const jb_expr *a = call->operands.items[0], *b = call->operands.items[1];
    jb_common_type(a->type, b->type, &call->type);
    if (call->op == JB_DIVIDE_OP || call->type.kind == JB_DOUBLE_TYPE) {
        call->type = real;
        JB_TRY(cast_operand(region, call, 0, real));
        return cast_operand(region, call, 1, real);
    }
    if (call->type.kind == JB_INTEGER_TYPE)
        return JB_OK;
    bool multiplies = call->op == JB_MULTIPLY_OP;
    unsigned scale = multiplies ? (unsigned)a->type.scale + b->type.scale : call->type.scale;
    unsigned whole = multiplies ? whole_digits(a) + whole_digits(b)
                                : (unsigned)jb_max(whole_digits(a), whole_digits(b));
    if (scale > JB_MAX_WIDE_DIGITS)
        return jb_fail(JB_USAGE, "this product has more than 38 digits after the point; round a "
                                 "factor, or CAST it to DOUBLE");
    call->type = jb_decimal_type(whole + scale + 1, scale);
    return JB_OK;
}

static bool is_length_of_time(jb_type type) {
    return type.kind == JB_INTERVAL_TYPE || type.kind == JB_MONTHS_TYPE;
}

/* A date stays one where whole days are added. */
static const jb_expr *in_days(jb_region *region, const jb_expr *added) {
    if (added->op != JB_CONSTANT_OP || added->type.kind != JB_INTERVAL_TYPE ||
        added->constant->is_null)
        return added;
    jb_wide ticks = added->constant->integer, day = JB_DAY / jb_tick_of(added->type);
    return ticks % day ? added : jb_integer_expr(region, (int64_t)(ticks / day));
}

static jb_type with_scale(jb_type type, uint8_t scale) {
    type.kind = type.kind == JB_DATE_TYPE ? JB_TIMESTAMP_TYPE : type.kind;
    type.scale = scale;
    return type;
}

static jb_status type_sum_of_times(jb_region *region, jb_expr *call) {
    const jb_expr **operands = call->operands.items;
    if (call->op == JB_ADD_OP && jb_is_instant(operands[1]->type)) {
        const jb_expr *first = operands[0];
        operands[0] = operands[1];
        operands[1] = first;
    }
    if (operands[0]->type.kind == JB_DATE_TYPE)
        operands[1] = in_days(region, operands[1]);
    jb_type a = call->type = operands[0]->type, b = operands[1]->type, common;
    if ((a.kind == JB_DATE_TYPE && b.kind == JB_INTEGER_TYPE) ||
        (b.kind == JB_MONTHS_TYPE && (jb_is_instant(a) || a.kind == JB_MONTHS_TYPE)))
        return JB_OK;
    bool moves = b.kind == JB_INTERVAL_TYPE && (jb_is_instant(a) || a.kind == JB_INTERVAL_TYPE);
    if (!moves && !(call->op == JB_SUBTRACT_OP && jb_has_tick(a) && jb_common_type(a, b, &common)))
        return refuse(call);
    uint8_t scale = (uint8_t)jb_max(jb_max(a.scale, b.scale), JB_MICROSECOND_SCALE);
    call->type = with_scale(moves ? a : (jb_type){.kind = JB_INTERVAL_TYPE}, scale);
    JB_TRY(cast_operand(region, call, 0, with_scale(a, scale)));
    return cast_operand(region, call, 1, with_scale(b, scale));
}

static jb_status type_round(jb_region *region, jb_expr *call) {
    if (call->operands.count == 1)
        jb_add_expr(region, &call->operands, jb_integer_expr(region, 0));
    const jb_expr *given = call->operands.items[1];
    if (!jb_is_number(call->type))
        return refuse(call);
    if (given->op != JB_CONSTANT_OP || given->type.kind != JB_INTEGER_TYPE ||
        given->constant->integer > JB_MAX_WIDE_DIGITS ||
        given->constant->integer < -JB_MAX_WIDE_DIGITS)
        return jb_fail(JB_USAGE, "round takes a constant number of digits, from -38 to 38");
    int digits = (int)given->constant->integer;
    unsigned scale = (unsigned)jb_min(call->type.scale, digits < 0 ? 0 : (unsigned)digits);
    if (call->type.kind == JB_DECIMAL_TYPE)
        call->type = jb_decimal_type(jb_whole_digits(call->type) + 1 + scale, scale);
    return JB_OK;
}

jb_status jb_type_arithmetic(jb_region *region, jb_expr *call) {
    for (size_t i = 0; i < call->operands.count; i++)
        if (call->operands.items[i]->type.kind == JB_NULL_TYPE)
            JB_TRY(cast_operand(region, call, i, integer));
    jb_type a = call->type = call->operands.items[0]->type;
    if (call->op == JB_ROUND_OP)
        return type_round(region, call);
    if (call->operands.count == 1)
        return jb_is_number(a) || is_length_of_time(a) ? JB_OK : refuse(call);
    jb_type b = call->operands.items[1]->type;
    if (jb_is_number(a) && jb_is_number(b))
        return type_numbers(region, call);
    if (call->op == JB_ADD_OP || call->op == JB_SUBTRACT_OP)
        return type_sum_of_times(region, call);
    call->type = is_length_of_time(a) ? a : b;
    bool repeats_time = call->op == JB_MULTIPLY_OP && is_length_of_time(call->type) &&
                        (a.kind == JB_INTEGER_TYPE || b.kind == JB_INTEGER_TYPE);
    return repeats_time ? JB_OK : refuse(call);
}
