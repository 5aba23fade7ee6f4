#include "source/hdf5/null_values.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct jb_null_test {
    jb_kind kind;
    size_t width, count;
    bool bounded;
    /* Decoded values, `width` bytes each: the bounds of a number, and then the `count` nulls. */
    _Alignas(8) char values[];
};

bool jb_integer_holds(jb_kind kind, size_t width, long double number) {
    long double span = ldexpl(1, 8 * (int)width), lowest = kind == JB_SIGNED ? -span / 2 : 0;
    return number >= lowest && number < lowest + span && number == floorl(number);
}

/* False where no value of the column could equal `number`. */
static bool encode(jb_null_test *test, size_t index, long double number) {
    char *value = test->values + index * test->width;
    if (test->kind == JB_FLOAT) {
        float narrow = (float)number;
        double wide = (double)number;
        memcpy(value, test->width == sizeof narrow ? (void *)&narrow : &wide, test->width);
        return !isnan(number);
    }
    if (!jb_integer_holds(test->kind, test->width, number))
        return false;
    uint64_t bits = number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
    memcpy(value, &bits, test->width);
    return true;
}

static void encode_numbers(jb_null_test *test, const jb_null_numbers *nulls) {
    long double span = ldexpl(1, 8 * (int)test->width);
    long double lowest = test->kind == JB_SIGNED ? -span / 2 : 0;
    bool real = test->kind == JB_FLOAT;
    encode(test, 0, nulls->has_least ? nulls->least : real ? -HUGE_VALL : lowest);
    encode(test, 1, nulls->has_most ? nulls->most : real ? HUGE_VALL : lowest + span - 1);
    test->bounded = nulls->has_least || nulls->has_most;
    for (size_t i = 0; i < nulls->count; i++)
        test->count += encode(test, 2 + test->count, nulls->values[i]);
}

jb_null_test *jb_new_null_test(const jb_stored_column *stored, jb_kind kind, size_t width) {
    const char *text = stored->null_text;
    if (kind == JB_STRING && (!text || strlen(text) > width))
        return NULL;
    size_t slots = kind == JB_STRING ? 1 : 2 + stored->nulls.count;
    jb_null_test *test = jb_new(1, sizeof *test + slots * width);
    test->kind = kind;
    test->width = width;
    if (kind == JB_STRING) {
        memcpy(test->values, text, strlen(text));
        return test;
    }
    encode_numbers(test, &stored->nulls);
    if (test->count || test->bounded)
        return test;
    free(test);
    return NULL;
}

/* One pass for the bounds and one for each null, so that all of them run in vectors. */
#define DEFINE_FIND(name, type)                                                                    \
    static void name(const jb_null_test *test, const void *items, size_t count,                    \
                     uint8_t *restrict valid) {                                                    \
        const type *values = items, *known = (const void *)test->values;                           \
        const type least = known[0], most = known[1];                                              \
        memset(valid, 1, count);                                                                   \
        for (size_t i = 0, end = test->bounded ? count : 0; i < end; i++)                          \
            valid[i] = (values[i] >= least) & (values[i] <= most);                                 \
        for (size_t n = 0; n < test->count; n++) {                                                 \
            const type null = known[2 + n];                                                        \
            for (size_t i = 0; i < count; i++)                                                     \
                valid[i] &= values[i] != null;                                                     \
        }                                                                                          \
    }
DEFINE_FIND(find_i8, int8_t)
DEFINE_FIND(find_i16, int16_t)
DEFINE_FIND(find_i32, int32_t)
DEFINE_FIND(find_i64, int64_t)
DEFINE_FIND(find_u8, uint8_t)
DEFINE_FIND(find_u16, uint16_t)
DEFINE_FIND(find_u32, uint32_t)
DEFINE_FIND(find_u64, uint64_t)
DEFINE_FIND(find_f32, float)
DEFINE_FIND(find_f64, double)

void jb_find_nulls(const jb_null_test *test, const void *values, size_t count, uint8_t *valid) {
    static void (*const finders[][4])(const jb_null_test *, const void *, size_t, uint8_t *) = {
        [JB_SIGNED] = {find_i8, find_i16, find_i32, find_i64},
        [JB_UNSIGNED] = {find_u8, find_u16, find_u32, find_u64},
        [JB_FLOAT] = {NULL, NULL, find_f32, find_f64},
    };
    size_t width = test->width;
    if (test->kind != JB_STRING) {
        finders[test->kind][__builtin_ctzll(width)](test, values, count, valid);
        return;
    }
    for (size_t i = 0; i < count; i++)
        valid[i] = memcmp((const char *)values + i * width, test->values, width) != 0;
}
