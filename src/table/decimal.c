#include "table/decimal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned __int128 magnitude;

enum { MOST_EXACT_POWER = 22 }; /* of ten, in a double */
static const uint64_t exact_in_double = (uint64_t)1 << 53;

jb_wide jb_wide_power_of_ten(unsigned exponent) {
    static jb_wide powers[JB_MAX_WIDE_DIGITS + 1];
    if (!powers[exponent])
        powers[exponent] = exponent > 0 ? 10 * jb_wide_power_of_ten(exponent - 1) : 1;
    return powers[exponent];
}

int64_t jb_power_of_ten(unsigned exponent) {
    return (int64_t)jb_wide_power_of_ten(exponent);
}

static magnitude magnitude_of(jb_wide number) {
    return number < 0 ? -(magnitude)number : (magnitude)number;
}

/* 10^scale, which is fives * 2^scale. */
typedef struct {
    unsigned scale;
    magnitude fives; /* below 2^89 */
    double real;
} divisor;

static divisor divisor_for(unsigned scale) {
    jb_wide power = jb_wide_power_of_ten(scale);
    return (divisor){scale, (magnitude)power >> scale, (double)power};
}

/* Each way rounds once: the first divides two exact doubles, and the second has a quotient of more
 * than 55 bits, whose last tells of any remainder. */
static double nearest_quotient(jb_wide number, const divisor *by) {
    enum { MORE_BITS = 32 };
    magnitude rest = magnitude_of(number);
    if (rest == 0 || (rest <= exact_in_double && by->scale <= MOST_EXACT_POWER))
        return (double)(int64_t)number / by->real;
    int shift =
        rest >> 64 ? __builtin_clzll((uint64_t)(rest >> 64)) : 64 + __builtin_clzll((uint64_t)rest);
    rest <<= shift;
    magnitude quotient = rest / by->fives;
    rest -= quotient * by->fives;
    if (quotient <= UINT64_MAX) {
        rest <<= MORE_BITS;
        quotient = quotient << MORE_BITS | rest / by->fives;
        rest %= by->fives;
        shift += MORE_BITS;
    }
    double size = ldexp((double)(quotient | (rest != 0)), -shift - (int)by->scale);
    return number < 0 ? -size : size;
}

double jb_decimal_as_double(jb_wide unscaled, unsigned scale) {
    divisor by = divisor_for(scale);
    return nearest_quotient(unscaled, &by);
}

void jb_wide_decimals_as_doubles(const int64_t *low, const int64_t *high, const uint8_t *valid,
                                 size_t count, unsigned scale, double *doubles) {
    const divisor by = divisor_for(scale);
    uint64_t too_large = scale > MOST_EXACT_POWER || !jb_divide_small(low, count, by.real, doubles);
    for (size_t i = 0; high && i < count; i++)
        too_large |= (uint64_t)high[i];
    for (size_t i = 0; too_large && i < count; i++)
        doubles[i] = nearest_quotient(jb_wide_of(low[i], high ? high[i] : 0), &by);
    const uint8_t *null = valid ? memchr(valid, 0, count) : NULL;
    for (size_t i = null ? (size_t)(null - valid) : count; i < count; i++)
        doubles[i] = valid[i] ? doubles[i] : NAN;
}

void jb_decimals_as_doubles(const int64_t *unscaled, const uint8_t *valid, size_t count,
                            unsigned scale, double *doubles) {
    jb_wide_decimals_as_doubles(unscaled, NULL, valid, count, scale, doubles);
}

void jb_column_as_doubles(const jb_column *column, const jb_batch *batch, double *doubles) {
    void *const *lanes = batch->lanes + column->first_lane;
    const uint8_t *valid = column->masked ? lanes[column->value_lanes] : NULL;
    if (lanes[0])
        jb_wide_decimals_as_doubles(lanes[0], jb_is_wide(column) ? lanes[1] : NULL, valid,
                                    batch->rows, column->meaning.scale, doubles);
    for (size_t i = 0; !lanes[0] && i < batch->rows; i++)
        doubles[i] = !valid || valid[i] ? 0 : NAN;
}

jb_value_text jb_decimal_text(jb_wide unscaled, unsigned scale) {
    char digits[JB_MAX_WIDE_DIGITS + 1]; /* the last one first */
    size_t count = 0;
    for (magnitude rest = magnitude_of(unscaled); rest || count <= scale; rest /= 10)
        digits[count++] = (char)('0' + rest % 10);
    jb_value_text out = {"-"};
    for (char *at = out.text + (unscaled < 0); count > 0; *at++ = digits[--count])
        if (count == scale)
            *at++ = '.';
    return out;
}

static bool read_exponent(const char *text, int64_t *exponent) {
    const int64_t most = INT32_MAX;
    *exponent = 0;
    if (*text != 'e' && *text != 'E')
        return !*text;
    const char *digits = text + 1 + (text[1] == '-' || text[1] == '+');
    int64_t read = strtoll(text + 1, NULL, 10);
    *exponent = read > most ? most : read < -most ? -most : read;
    return *digits && !digits[strspn(digits, "0123456789")];
}

bool jb_parse_decimal(const char *text, unsigned scale, jb_wide *unscaled, bool *is_exact) {
    const jb_wide most = jb_wide_power_of_ten(JB_MAX_WIDE_DIGITS), tenth = most / 10;
    const char *start = text + (*text == '-' || *text == '+');
    size_t whole = strspn(start, "0123456789");
    bool has_point = start[whole] == '.';
    size_t fraction = has_point ? strspn(start + whole + 1, "0123456789") : 0;
    const char *end = start + whole + has_point + fraction;
    int64_t exponent = 0;
    if (whole + fraction == 0 || !read_exponent(end, &exponent))
        return false;

    int64_t places = (int64_t)whole + exponent + scale; /* that lie before the point, once scaled */
    jb_wide number = 0;
    *is_exact = true;
    for (const char *at = start; at < end; at++) {
        if (*at == '.')
            continue;
        if (places-- <= 0)
            *is_exact &= *at == '0';
        else
            number = number < tenth ? 10 * number + (*at - '0') : most;
    }
    for (; places > 0 && number > 0 && number < most; places--)
        number = number < tenth ? 10 * number : most;
    *unscaled = *text == '-' ? -number - !*is_exact : number;
    return true;
}
