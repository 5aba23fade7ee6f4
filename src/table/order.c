#include "table/order.h"

#include "base/numbers.h"

#include <math.h>
#include <string.h>

static const uint64_t sign_bit = (uint64_t)1 << 63;

/* The cheapest form that holds every value of both columns exactly. */
typedef enum { AS_TEXT, AS_INT64, AS_UINT64, AS_DOUBLE, AS_DOUBLE_AND_REST } common_form;

static bool is_uint64(const jb_column *column) {
    return column->kind == JB_UNSIGNED && column->width == 8;
}

static bool fits_double(const jb_column *column) {
    return column->kind == JB_FLOAT || column->width < 8;
}

static common_form form_of(const jb_comparison *comparison) {
    const jb_column *a = comparison->columns[JB_LEFT], *b = comparison->columns[JB_RIGHT];
    if (a->kind == JB_STRING)
        return AS_TEXT;
    if (a->kind == JB_FLOAT || b->kind == JB_FLOAT)
        return fits_double(a) && fits_double(b) ? AS_DOUBLE : AS_DOUBLE_AND_REST;
    if (!is_uint64(a) && !is_uint64(b))
        return AS_INT64;
    return a->kind == b->kind ? AS_UINT64 : AS_DOUBLE_AND_REST;
}

/* One lane of an integer or a string as whole words; zeros past the end of a string. */
static const uint64_t *widened(const jb_schema *schema, const jb_column *column,
                               const jb_batch *batch, size_t part, uint64_t *buffer) {
    size_t rows = batch->rows;
    if (part >= column->value_lanes)
        return memset(buffer, 0, rows * sizeof *buffer);
    const void *items = batch->lanes[column->first_lane + part];
    bool is_signed = column->kind == JB_SIGNED;
    switch (schema->lane_widths[column->first_lane + part]) {
    case 1:
        for (size_t i = 0; i < rows; i++)
            buffer[i] = jb_item_as_word(items, 1, is_signed, i);
        return buffer;
    case 2:
        for (size_t i = 0; i < rows; i++)
            buffer[i] = jb_item_as_word(items, 2, is_signed, i);
        return buffer;
    case 4:
        for (size_t i = 0; i < rows; i++)
            buffer[i] = jb_item_as_word(items, 4, is_signed, i);
        return buffer;
    default:
        return items;
    }
}

static double float_at(const jb_column *column, const jb_batch *batch, size_t row) {
    const void *items = batch->lanes[column->first_lane];
    return column->width == 4 ? (double)((const float *)items)[row] : ((const double *)items)[row];
}

/* Signed integers that order as the doubles do, with -0.0 and 0.0 alike. */
static int64_t ordered_bits(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits & sign_bit ? -(int64_t)(bits ^ sign_bit) : (int64_t)bits;
}

static bool is_integer_of(const jb_column *type, double value) {
    bool in_range =
        is_uint64(type) ? value >= 0 && value < 0x1p64 : value >= -0x1p63 && value < 0x1p63;
    return in_range && (value >= 0x1p63 || (double)(int64_t)value == value);
}

size_t jb_key_word_count(const jb_comparison *equality) {
    return jb_max(equality->columns[JB_LEFT]->value_lanes,
                  equality->columns[JB_RIGHT]->value_lanes);
}

const uint64_t *jb_key_words(const jb_schema *schema, const jb_comparison *equality, jb_side side,
                             const jb_batch *batch, size_t word, uint64_t *buffer) {
    const jb_column *column = equality->columns[side];
    const jb_column *other = equality->columns[jb_other_side(side)];
    if (column->kind != JB_FLOAT)
        return widened(schema, column, batch, word, buffer);
    for (size_t i = 0; i < batch->rows; i++) {
        double value = float_at(column, batch, i);
        if (other->kind == JB_FLOAT)
            buffer[i] = (uint64_t)ordered_bits(value);
        else /* the caller has dropped the values that are not such integers */
            buffer[i] = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    }
    return buffer;
}

bool jb_has_unmatchable_values(const jb_comparison *equality, jb_side side) {
    const jb_column *column = equality->columns[side];
    const jb_column *other = equality->columns[jb_other_side(side)];
    if (column->kind == JB_FLOAT || other->kind == JB_FLOAT)
        return other->kind != JB_FLOAT;
    /* -1 and 2^64 - 1 have one key word; dropping it on either side keeps them apart. */
    return is_uint64(column) && other->kind == JB_SIGNED;
}

void jb_clear_unmatchable(const jb_comparison *equality, jb_side side, const jb_batch *batch,
                          uint8_t *can_match) {
    const jb_column *column = equality->columns[side];
    const jb_column *other = equality->columns[jb_other_side(side)];
    const uint64_t *words = batch->lanes[column->first_lane];
    for (size_t i = 0; i < batch->rows; i++)
        can_match[i] &= column->kind == JB_FLOAT ? is_integer_of(other, float_at(column, batch, i))
                                                 : words[i] < sign_bit;
}

size_t jb_order_word_count(const jb_comparison *comparison) {
    return form_of(comparison) == AS_DOUBLE_AND_REST ? 2 : jb_key_word_count(comparison);
}

/* Rounding keeps order, so the nearest double and then what rounding lost order any two numbers. */
static int64_t rounded_or_rest(uint64_t bits, bool is_signed, size_t word) {
    double nearest = is_signed ? (double)(int64_t)bits : (double)bits;
    if (word == 0)
        return ordered_bits(nearest);
    if (nearest == 0x1p64)
        return (int64_t)bits;
    return (int64_t)(bits - (nearest < 0 ? (uint64_t)(int64_t)nearest : (uint64_t)nearest));
}

const int64_t *jb_order_words(const jb_schema *schema, const jb_comparison *comparison,
                              jb_side side, const jb_batch *batch, size_t word, int64_t *buffer) {
    const jb_column *column = comparison->columns[side];
    size_t rows = batch->rows;
    if (column->kind == JB_FLOAT) {
        for (size_t i = 0; i < rows; i++)
            buffer[i] = word == 0 ? ordered_bits(float_at(column, batch, i)) : 0;
        return buffer;
    }
    common_form form = form_of(comparison);
    const uint64_t *words =
        widened(schema, column, batch, form == AS_TEXT ? word : 0, (uint64_t *)buffer);
    if (form == AS_INT64)
        return (const int64_t *)words;
    for (size_t i = 0; i < rows; i++) {
        if (form == AS_TEXT)
            buffer[i] = (int64_t)(__builtin_bswap64(words[i]) ^ sign_bit);
        else if (form == AS_UINT64)
            buffer[i] = (int64_t)(words[i] ^ sign_bit);
        else
            buffer[i] = rounded_or_rest(words[i], column->kind == JB_SIGNED, word);
    }
    return buffer;
}
