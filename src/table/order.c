#include "table/order.h"

#include "base/numbers.h"
#include "table/counts.h"
#include "table/decimal.h"
#include "table/values.h"

#include <math.h>
#include <string.h>

static const uint64_t sign_bit = (uint64_t)1 << 63;

/* The cheapest form that holds every value of both columns exactly. */
typedef enum { AS_TEXT, AS_INT64, AS_UINT64, AS_DOUBLE, AS_DOUBLE_AND_REST } common_form;

static bool is_uint64(const jb_column *column) {
    return column->kind == JB_UNSIGNED && column->width == 8;
}

static bool is_real(const jb_comparison *comparison, jb_side side) {
    return comparison->columns[side]->kind == JB_FLOAT ||
           comparison->conversions[side].kind == JB_TO_DOUBLE;
}

static bool fits_double(const jb_comparison *comparison, jb_side side) {
    return is_real(comparison, side) || comparison->columns[side]->width < 8;
}

static common_form form_of(const jb_comparison *comparison) {
    const jb_column *a = comparison->columns[JB_LEFT], *b = comparison->columns[JB_RIGHT];
    if (a->kind == JB_STRING)
        return AS_TEXT;
    if (is_real(comparison, JB_LEFT) || is_real(comparison, JB_RIGHT))
        return fits_double(comparison, JB_LEFT) && fits_double(comparison, JB_RIGHT)
                   ? AS_DOUBLE
                   : AS_DOUBLE_AND_REST;
    if (!is_uint64(a) && !is_uint64(b))
        return AS_INT64;
    return a->kind == b->kind ? AS_UINT64 : AS_DOUBLE_AND_REST;
}

/* One lane of an integer or a string as whole words; zeros past the end of a string. */
static const uint64_t *widened(const jb_schema *schema, const jb_column *column,
                               const jb_batch *batch, size_t part, uint64_t *buffer) {
    size_t rows = batch->rows;
    if (part >= column->value_lanes || !batch->lanes[column->first_lane + part])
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

/* The floats of a side that is real: its own lane, or doubles in `room`. */
typedef struct {
    const void *items;
    size_t width;
} reals;

static reals reals_of(const jb_comparison *comparison, jb_side side, const jb_batch *batch,
                      double room[JB_BATCH_ROWS]) {
    const jb_column *column = comparison->columns[side];
    const void *items = batch->lanes[column->first_lane];
    if (comparison->conversions[side].kind != JB_TO_DOUBLE)
        return (reals){items, column->width};
    if (jb_is_shown_rounded(column))
        jb_column_as_doubles(column, batch, room);
    else
        for (size_t i = 0; i < batch->rows; i++)
            room[i] = jb_unpack(column, (double)jb_stored_number(column, batch, i));
    return (reals){room, sizeof *room};
}

static double real_at(reals values, size_t row) {
    return values.width == 4 ? (double)((const float *)values.items)[row]
                             : ((const double *)values.items)[row];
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
    if (jb_compares_counts(equality) && jb_anchor_of(equality) == JB_SIDES)
        return jb_count_word_count(equality);
    if (is_real(equality, JB_LEFT) || is_real(equality, JB_RIGHT))
        return 1;
    return jb_max(equality->columns[JB_LEFT]->value_lanes,
                  equality->columns[JB_RIGHT]->value_lanes);
}

bool jb_key_words_keep_value(const jb_comparison *equality, jb_side side) {
    return jb_compares_counts(equality) ? jb_anchor_of(equality) == side : !is_real(equality, side);
}

static bool takes_anchor_values(const jb_comparison *equality, jb_side side) {
    return jb_anchor_of(equality) == jb_other_side(side);
}

static void real_key_words(const jb_comparison *equality, jb_side side, const jb_batch *batch,
                           uint64_t *words) {
    double room[JB_BATCH_ROWS];
    reals values = reals_of(equality, side, batch, room);
    bool is_other_real = is_real(equality, jb_other_side(side));
    for (size_t i = 0; i < batch->rows; i++) {
        double value = real_at(values, i);
        if (is_other_real)
            words[i] = (uint64_t)ordered_bits(value);
        else if (value >= -0x1p63 && value < 0x1p64)
            words[i] = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
        else /* it matches nothing, but a Bloom filter sees it before it is dropped */
            words[i] = 0;
    }
}

const uint64_t *jb_key_words(const jb_schema *schema, const jb_comparison *equality, jb_side side,
                             const jb_batch *batch, size_t word, uint64_t *buffer) {
    if (jb_key_words_keep_value(equality, side))
        return widened(schema, equality->columns[side], batch, word, buffer);
    if (!jb_compares_counts(equality))
        real_key_words(equality, side, batch, buffer);
    else if (takes_anchor_values(equality, side))
        jb_anchor_values(equality, side, batch, buffer, NULL);
    else
        jb_count_words(equality, side, batch, word, (int64_t *)buffer);
    return buffer;
}

bool jb_has_unmatchable_values(const jb_comparison *equality, jb_side side) {
    jb_side other = jb_other_side(side);
    if (jb_compares_counts(equality))
        return takes_anchor_values(equality, side);
    if (is_real(equality, side) || is_real(equality, other))
        return !is_real(equality, other) && is_real(equality, side);
    /* -1 and 2^64 - 1 have one key word; dropping it on either side keeps them apart. */
    return is_uint64(equality->columns[side]) && equality->columns[other]->kind == JB_SIGNED;
}

void jb_clear_unmatchable(const jb_comparison *equality, jb_side side, const jb_batch *batch,
                          uint8_t *can_match) {
    if (jb_compares_counts(equality)) {
        jb_anchor_values(equality, side, batch, NULL, can_match);
    } else if (is_real(equality, side)) {
        double room[JB_BATCH_ROWS];
        reals values = reals_of(equality, side, batch, room);
        const jb_column *other = equality->columns[jb_other_side(side)];
        for (size_t i = 0; i < batch->rows; i++)
            can_match[i] &= is_integer_of(other, real_at(values, i));
    } else {
        const uint64_t *words = batch->lanes[equality->columns[side]->first_lane];
        for (size_t i = 0; i < batch->rows; i++)
            can_match[i] &= words[i] < sign_bit;
    }
}

size_t jb_order_word_count(const jb_comparison *comparison) {
    if (jb_compares_counts(comparison))
        return jb_count_word_count(comparison);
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
    if (jb_compares_counts(comparison) || (jb_is_wide(column) && !is_real(comparison, side))) {
        jb_count_words(comparison, side, batch, word, buffer);
        return buffer;
    }
    if (is_real(comparison, side)) {
        if (word > 0)
            return memset(buffer, 0, rows * sizeof *buffer);
        double room[JB_BATCH_ROWS];
        reals values = reals_of(comparison, side, batch, room);
        for (size_t i = 0; i < rows; i++)
            buffer[i] = ordered_bits(real_at(values, i));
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
