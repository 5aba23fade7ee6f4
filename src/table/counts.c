#include "table/counts.h"

#include "table/decimal.h"
#include "table/values.h"

#include <stdlib.h>

static const jb_wide nameless = (jb_wide)1 << 64; /* no value of the other enum */

static jb_wide lowest_of(const jb_column *column) {
    return column->kind == JB_SIGNED ? -((jb_wide)1 << (8 * column->width - 1)) : 0;
}

static jb_wide highest_of(const jb_column *column) {
    return ((jb_wide)1 << (8 * column->width - (column->kind == JB_SIGNED))) - 1;
}

static inline jb_wide as_wide(uint64_t word, const jb_column *column) {
    return column->kind == JB_SIGNED ? (jb_wide)(int64_t)word : (jb_wide)word;
}

static int by_own_value(const void *a, const void *b) {
    int64_t first = ((const jb_renaming *)a)->own, second = ((const jb_renaming *)b)->own;
    return (first > second) - (first < second);
}

static inline jb_wide count_at(const jb_comparison *comparison, jb_side side, const jb_batch *batch,
                               size_t row) {
    const jb_column *column = comparison->columns[side];
    const jb_conversion *conversion = &comparison->conversions[side];
    if (conversion->kind == JB_COUNT_REAL) {
        double ticks = jb_unpack(column, (double)jb_stored_number(column, batch, row));
        return jb_nanoseconds_in(ticks, jb_real_width(column), conversion->factor) +
               conversion->offset;
    }
    uint64_t word = jb_item_as_word(batch->lanes[column->first_lane], column->width,
                                    column->kind == JB_SIGNED, row);
    if (conversion->kind == JB_COUNT_INTEGER)
        return as_wide(word, column) * conversion->factor + conversion->offset;
    const jb_renaming *found = bsearch(&(jb_renaming){.own = (int64_t)word}, conversion->renamings,
                                       conversion->renaming_count, sizeof *found, by_own_value);
    return found ? as_wide((uint64_t)found->other, comparison->columns[jb_other_side(side)])
                 : nameless;
}

/* The finer unit, to which the other converts without dividing. */
jb_side jb_anchor_of(const jb_comparison *equality) {
    const jb_conversion *left = &equality->conversions[JB_LEFT];
    const jb_conversion *right = &equality->conversions[JB_RIGHT];
    if (right->kind != JB_COUNT_INTEGER)
        return left->kind == JB_COUNT_INTEGER ? JB_LEFT : JB_SIDES;
    return left->kind == JB_COUNT_INTEGER && left->factor <= right->factor ? JB_LEFT : JB_RIGHT;
}

void jb_anchor_values(const jb_comparison *equality, jb_side side, const jb_batch *batch,
                      uint64_t *words, uint8_t *can_match) {
    const jb_conversion *anchor = &equality->conversions[jb_other_side(side)];
    const jb_column *type = equality->columns[jb_other_side(side)];
    jb_wide lowest = lowest_of(type), highest = highest_of(type);
    for (size_t i = 0; i < batch->rows; i++) {
        jb_wide count = count_at(equality, side, batch, i) - anchor->offset;
        jb_wide value = anchor->factor > 1 ? count / anchor->factor : count;
        if (words)
            words[i] = (uint64_t)value;
        if (can_match)
            can_match[i] &= value * anchor->factor == count && value >= lowest && value <= highest;
    }
}

size_t jb_count_word_count(const jb_comparison *comparison) {
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        const jb_column *column = comparison->columns[side];
        const jb_conversion *conversion = &comparison->conversions[side];
        if (conversion->kind != JB_COUNT_INTEGER ||
            lowest_of(column) * conversion->factor + conversion->offset < INT64_MIN ||
            highest_of(column) * conversion->factor + conversion->offset > INT64_MAX)
            return 2;
    }
    return 1;
}

/* Only one side is multiplied, and the other stays within 10^38. */
static void wide_count_words(const jb_column *column, unsigned places, const jb_batch *batch,
                             size_t word, int64_t *words) {
    const jb_wide factor = jb_wide_power_of_ten(places), beyond = (jb_wide)INT64_MAX << 64;
    const void *items = batch->lanes[column->first_lane];
    for (size_t i = 0; i < batch->rows; i++) {
        jb_wide stored =
            jb_is_wide(column) ? jb_unscaled_at(column, batch, i)
            : items ? as_wide(jb_item_as_word(items, column->width, column->kind == JB_SIGNED, i),
                              column)
                    : 0;
        jb_wide count = stored;
        if (places > 0 && __builtin_mul_overflow(stored, factor, &count))
            count = stored < 0 ? -beyond : beyond;
        words[i] = word == 0 ? (int64_t)(count >> 64) : (int64_t)count ^ INT64_MIN;
    }
}

void jb_count_words(const jb_comparison *comparison, jb_side side, const jb_batch *batch,
                    size_t word, int64_t *words) {
    const jb_conversion *conversion = &comparison->conversions[side];
    if (conversion->kind == JB_COUNT_WIDE || jb_is_wide(comparison->columns[side])) {
        wide_count_words(comparison->columns[side], conversion->places, batch, word, words);
        return;
    }
    unsigned shift = word + 1 < jb_count_word_count(comparison) ? 64 : 0;
    int64_t flip = word == 1 ? INT64_MIN : 0; /* a low half has no sign */
    for (size_t i = 0; i < batch->rows; i++)
        words[i] = (int64_t)(count_at(comparison, side, batch, i) >> shift) ^ flip;
}
