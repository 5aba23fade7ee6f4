#include "table/decimal.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const uint64_t exact_in_double = (uint64_t)1 << 53;

int64_t jb_power_of_ten(unsigned exponent) {
    int64_t power = 1;
    while (exponent--)
        power *= 10;
    return power;
}

static uint64_t magnitude_of(int64_t number) {
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

/* Each way rounds once: the first divides two exact doubles, and the second has a quotient of more
 * than 55 bits, whose last tells of any remainder. */
static double nearest_quotient(int64_t number, int64_t divisor) {
    if (magnitude_of(number) <= exact_in_double)
        return (double)number / (double)divisor;
    unsigned __int128 shifted = (unsigned __int128)magnitude_of(number) << 64;
    unsigned __int128 quotient = shifted / (uint64_t)divisor;
    quotient |= quotient * (uint64_t)divisor != shifted;
    return (double)quotient * (number < 0 ? -0x1p-64 : 0x1p-64);
}

double jb_decimal_as_double(int64_t unscaled, unsigned scale) {
    return nearest_quotient(unscaled, jb_power_of_ten(scale));
}

/* An integer within 2^51 of 0, added to the bits of 1.5 * 2^52, gives the bits of their sum. Unlike
 * a cast from int64, that vectorises on every instruction set. */
void jb_decimals_as_doubles(const int64_t *unscaled, const uint8_t *valid, size_t count,
                            unsigned scale, double *doubles) {
    int64_t divisor = jb_power_of_ten(scale);
    uint64_t too_large = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = (uint64_t)unscaled[i] + 0x4338000000000000U;
        double sum;
        memcpy(&sum, &bits, sizeof sum);
        doubles[i] = (sum - 0x1.8p52) / (double)divisor;
        too_large |= (bits >> 52) ^ 0x433;
    }
    for (size_t i = 0; too_large && i < count; i++)
        doubles[i] = nearest_quotient(unscaled[i], divisor);
    const uint8_t *null = valid ? memchr(valid, 0, count) : NULL;
    for (size_t i = null ? (size_t)(null - valid) : count; i < count; i++)
        doubles[i] = valid[i] ? doubles[i] : NAN;
}

jb_value_text jb_decimal_text(int64_t unscaled, unsigned scale) {
    uint64_t one = (uint64_t)jb_power_of_ten(scale), magnitude = magnitude_of(unscaled);
    jb_value_text out;
    snprintf(out.text, sizeof out.text, "%s%" PRIu64 "%s%.*" PRIu64, unscaled < 0 ? "-" : "",
             magnitude / one, scale ? "." : "", (int)(scale % 32), magnitude % one);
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
    const jb_wide most = (jb_wide)1 << 100;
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
        else if (number < most)
            number = 10 * number + (*at - '0');
    }
    for (; places > 0 && number > 0 && number < most; places--)
        number *= 10;
    *unscaled = *text == '-' ? -number - !*is_exact : number;
    return true;
}
