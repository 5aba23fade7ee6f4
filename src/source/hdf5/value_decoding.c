/* From stored values to decoded ones, as value_type.h describes them. */
#include "source/hdf5/value_type.h"

#include <string.h>
#include <time.h>

enum { SECONDS_PER_DAY = 86400, ORDINAL_OF_1970 = 719163 };

/* A half's bits, moved to a float's places, read as the value times 2^-112, subnormals included. */
static uint32_t widen_half(uint16_t half) {
    uint32_t bits = (uint32_t)(half & 0x7fff) << 13;
    float magnitude;
    memcpy(&magnitude, &bits, sizeof bits);
    magnitude *= 0x1p112F;
    if ((half & 0x7c00) == 0x7c00)
        bits |= 0x7f800000;
    else
        memcpy(&bits, &magnitude, sizeof bits);
    return bits | (uint32_t)(half & 0x8000) << 16;
}

/* Inlined with a constant width, so that each copy is one instruction. */
static inline void gather_numbers(const char *from, size_t stride, size_t count, size_t width,
                                  bool swap, char *to) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, from + i * stride, width);
        bits = swap ? __builtin_bswap64(bits) >> (64 - 8 * width) : bits;
        memcpy(to + i * width, &bits, width);
    }
}

static size_t latin1_to_utf8(const char *from, size_t length, char *to) {
    size_t written = 0;
    for (size_t i = 0; i < length; i++) {
        uint8_t code = (uint8_t)from[i];
        if (code >= 0x80)
            to[written++] = (char)(0xc0 | code >> 6);
        to[written++] = (char)(code >= 0x80 ? code & 0xbf : code);
    }
    return written;
}

static void decode_string(const jb_value_type *type, const char *from, char *to) {
    size_t length = type->stored_width;
    if (type->encoding == JB_TERMINATED)
        length = strnlen(from, length);
    while (type->encoding == JB_SPACE_PADDED && length && from[length - 1] == ' ')
        length--;
    if (type->latin1)
        length = latin1_to_utf8(from, length, to);
    else
        memcpy(to, from, length);
    memset(to + length, 0, type->width - length);
}

/* NaT, like any other count that no calendar reaches, gives NaT. */
static int64_t first_day_of(int64_t steps, int months) {
    if (steps > INT32_MAX / 2 || steps < INT32_MIN / 2)
        return INT64_MIN;
    int64_t month = steps * months;
    struct tm start = {
        .tm_year = 70 + (int)(month / 12), .tm_mon = (int)(month % 12), .tm_mday = 1};
    return timegm(&start) / SECONDS_PER_DAY;
}

static void decode_days(const jb_value_type *type, size_t count, char *values) {
    for (char *value = values; value < values + count * type->width; value += type->width) {
        int64_t number = jb_integer_value(type, value);
        number = type->encoding == JB_MONTHS ? first_day_of(number, type->months)
                                             : number - ORDINAL_OF_1970;
        memcpy(value, &number, type->width);
    }
}

void jb_decode_values(const jb_value_type *type, const void *stored, size_t stride, size_t count,
                      void *values) {
    const char *from = stored;
    char *to = values;
    if (type->kind == JB_STRING) {
        for (size_t i = 0; i < count; i++)
            decode_string(type, from + i * stride, to + i * type->width);
    } else if (type->encoding == JB_BOOL) {
        for (size_t i = 0; i < count; i++)
            to[i] = (char)(from[i * stride] != 0);
    } else if (type->encoding == JB_HALF) {
        for (size_t i = 0; i < count; i++) {
            uint16_t half;
            gather_numbers(from + i * stride, 0, 1, sizeof half, type->big_endian, (char *)&half);
            uint32_t bits = widen_half(half);
            memcpy(to + i * sizeof bits, &bits, sizeof bits);
        }
    } else if (type->width == 8) {
        gather_numbers(from, stride, count, 8, type->big_endian, to);
    } else if (type->width == 4) {
        gather_numbers(from, stride, count, 4, type->big_endian, to);
    } else if (type->width == 2) {
        gather_numbers(from, stride, count, 2, type->big_endian, to);
    } else {
        gather_numbers(from, stride, count, 1, false, to);
    }
    if (type->encoding == JB_ORDINAL_DAY || type->encoding == JB_MONTHS)
        decode_days(type, count, to);
}

int64_t jb_integer_value(const jb_value_type *type, const void *value) {
    uint64_t bits = 0, sign = (uint64_t)(type->kind == JB_SIGNED) << (8 * type->width - 1);
    memcpy(&bits, value, type->width);
    return (int64_t)((bits ^ sign) - sign);
}

long double jb_number_value(const jb_value_type *type, const void *value) {
    if (type->kind == JB_SIGNED)
        return (long double)jb_integer_value(type, value);
    if (type->kind == JB_UNSIGNED)
        return (long double)(uint64_t)jb_integer_value(type, value);
    union {
        float narrow;
        double wide;
    } number;
    memcpy(&number, value, type->width);
    return type->width == sizeof number.narrow ? number.narrow : number.wide;
}
