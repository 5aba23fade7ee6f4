/* Integers and decimals go through a kernel in 64 bits. A batch that overflows there is done again
 * a row at a time in 128 bits, which tells a true overflow from a wide value or one under a null.
 */
#include "expr/operation.h"

#include "expr/typing.h"

#include <math.h>

static jb_status refuse_division(const jb_operation *self) {
    jb_region region = {0};
    jb_set_message("division by zero in %.200s; nullif(divisor, 0) would make it null",
                   jb_expr_text(&region, self->expr));
    jb_region_free(&region);
    return JB_FAILED;
}

jb_wide jb_divide_rounding(jb_wide value, unsigned digits) {
    if (digits > JB_MAX_WIDE_DIGITS)
        return 0;
    jb_wide divisor = jb_wide_power_of_ten(digits), rest = value % divisor;
    bool is_half = (rest < 0 ? -rest : rest) >= divisor - divisor / 2;
    return value / divisor + (is_half ? (value < 0 ? -1 : 1) : 0);
}

static jb_wide rounded(const jb_operation *self, jb_wide value, jb_wide digits, bool *overflows) {
    jb_wide dropped = self->operands[0]->type.scale - digits;
    if (dropped <= 0)
        return value;
    value = jb_divide_rounding(value, (unsigned)dropped);
    if (digits < 0 && value != 0)
        *overflows = __builtin_mul_overflow(value, jb_wide_power_of_ten((unsigned)-digits), &value);
    return value;
}

static jb_status exact_row(jb_operation *self, size_t i) {
    jb_wide a = jb_integer_at(self->operands[0], i), result = 0;
    jb_wide b = self->operand_count > 1 ? jb_integer_at(self->operands[1], i) : 0;
    bool overflows = false;
    switch (self->expr->op) {
    case JB_ADD_OP:
        overflows = __builtin_add_overflow(a, b, &result);
        break;
    case JB_SUBTRACT_OP:
        overflows = __builtin_sub_overflow(a, b, &result);
        break;
    case JB_MULTIPLY_OP:
        overflows = __builtin_mul_overflow(a, b, &result);
        break;
    case JB_REMAINDER_OP:
        if (b == 0)
            return refuse_division(self);
        result = a % b;
        break;
    case JB_ROUND_OP:
        result = rounded(self, a, b, &overflows);
        break;
    default:
        result = self->expr->op == JB_NEGATE_OP || a < 0 ? -a : a;
    }
    return overflows ? jb_refuse_overflow(self) : jb_put_integer(self, i, result);
}

static jb_status compute_exact(jb_operation *self, jb_picked_rows rows) {
    JB_TRY(jb_compute_operands(self, rows));
    const jb_operation *a = self->operands[0], *b = self->operands[1];
    jb_arithmetic op = (jb_arithmetic)(JB_ADDITION + self->expr->op - JB_ADD_OP);
    if (!a->high && !b->high &&
        self->kernels->calculate(op, a->low, b->low, rows.count, self->room))
        return JB_OK;
    return jb_compute_each_row(self, rows.count);
}

static double rounded_real(double value, int digits) {
    jb_wide unscaled = 0;
    if (digits < 0)
        return round(value / pow(10, -digits)) * pow(10, -digits);
    return jb_real_as_decimal(value, (unsigned)digits, &unscaled)
               ? jb_decimal_as_double(unscaled, (unsigned)digits)
               : value;
}

static jb_status real_row(jb_operation *self, size_t i) {
    double a = self->operands[0]->reals[i], *out = self->room;
    const jb_operation *b = self->operands[self->operand_count - 1];
    switch (self->expr->op) {
    case JB_DIVIDE_OP:
    case JB_REMAINDER_OP:
        if (b->reals[i] == 0)
            return refuse_division(self);
        out[i] = self->expr->op == JB_DIVIDE_OP ? a / b->reals[i] : fmod(a, b->reals[i]);
        break;
    case JB_ROUND_OP:
        out[i] = rounded_real(a, (int)b->low[i]);
        break;
    default:
        out[i] = self->expr->op == JB_NEGATE_OP ? -a : fabs(a);
    }
    return JB_OK;
}

static jb_status compute_reals(jb_operation *self, jb_picked_rows rows) {
    JB_TRY(jb_compute_operands(self, rows));
    const double *a = self->operands[0]->reals, *b = self->operands[1]->reals;
    double *out = self->room, sign = self->expr->op == JB_SUBTRACT_OP ? -1 : 1;
    bool multiplies = self->expr->op == JB_MULTIPLY_OP;
    for (size_t i = 0; i < rows.count; i++)
        out[i] = multiplies ? a[i] * b[i] : a[i] + sign * b[i];
    jb_mark_nans(self, rows.count);
    return JB_OK;
}

void jb_prepare_arithmetic(const jb_evaluation *evaluation, jb_operation *self) {
    jb_op op = self->expr->op;
    if (jb_is_instant(self->type) && self->expr->operands.items[1]->type.kind == JB_MONTHS_TYPE) {
        jb_prepare_time_function(evaluation, self);
        return;
    }
    bool aligns = self->type.kind == JB_DECIMAL_TYPE &&
                  (op == JB_ADD_OP || op == JB_SUBTRACT_OP || op == JB_REMAINDER_OP);
    jb_type aligned = jb_decimal_type(JB_MAX_WIDE_DIGITS, self->type.scale);
    jb_prepare_operands(evaluation, aligns ? &aligned : NULL, self);
    bool is_real = self->type.kind == JB_DOUBLE_TYPE;
    self->compute_row = is_real ? real_row : exact_row;
    if (op >= JB_ADD_OP && op <= JB_MULTIPLY_OP)
        self->compute = is_real ? compute_reals : compute_exact;
}
