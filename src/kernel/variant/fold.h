/* The checksum's arithmetic. Its one multiplication is 32 by 32 bits, which every
 * vector instruction set has. */
#pragma once

#include "kernel/variant/lanes.h"

#include <math.h>

enum { FOLDED_VECTORS = 8 };

static inline vec stir(vec x) {
    return vec_add(x, vec_multiply_halves(x, vec_shift_right(x, 32)));
}

static uint64_t first_word(vec words) {
    uint64_t all[VEC_WORDS];
    vec_store(all, words);
    return all[0];
}

/* A word of 0 adds nothing, so `sums` stays 0 past `count`. */
static void add_terms(const uint64_t *words, uint64_t salt_word, size_t count, uint64_t *sums) {
    vec salt = vec_splat(salt_word), offset = vec_splat(-first_word(stir(salt)));
    size_t i = 0;
    for (; i + VEC_WORDS <= count; i += VEC_WORDS) {
        vec term = vec_add(stir(vec_load(words + i) ^ salt), offset);
        vec_store(sums + i, vec_add(vec_load(sums + i), term));
    }
    if (i < count) {
        vec term = vec_add(stir(vec_load_first(words + i, count - i) ^ salt), offset);
        vec_store(sums + i, vec_add(vec_load(sums + i), term));
    }
}

/* These two turn a lane into words. A null gets its own term at once, and the word 0. */
SPECIALISED void widen_integers(size_t width, bool is_signed, const jb_folded_lane *lane,
                                size_t count, uint64_t *restrict words, uint64_t *restrict sums) {
    const void *items = lane->items;
    const uint8_t *valid = lane->valid;
    uint64_t null_term = lane->null_term;
    for (size_t i = 0; !valid && i < count; i++)
        words[i] = jb_item_as_word(items, width, is_signed, i);
    for (size_t i = 0; valid && i < count; i++) {
        uint64_t is_null = -(uint64_t)!valid[i];
        words[i] = jb_item_as_word(items, width, is_signed, i) & ~is_null;
        sums[i] += null_term & is_null;
    }
}

SPECIALISED void widen_floats(size_t width, const jb_folded_lane *lane, size_t count,
                              uint64_t *restrict words, uint64_t *restrict sums) {
    const void *items = lane->items;
    uint64_t null_term = lane->null_term;
    for (size_t i = 0; i < count; i++) {
        union {
            double value;
            uint64_t bits;
        } item = {width == 4 ? (double)((const float *)items)[i] : ((const double *)items)[i]};
        words[i] = isnan(item.value) ? 0 : item.bits;
        sums[i] += isnan(item.value) ? null_term : 0;
    }
}

static void fold(const jb_folded_lane *lane, size_t count, uint64_t *sums) {
    _Alignas(64) uint64_t buffer[JB_BATCH_ROWS];
    if (lane->kind == JB_FLOAT && lane->width == 4)
        widen_floats(4, lane, count, buffer, sums);
    else if (lane->kind == JB_FLOAT)
        widen_floats(8, lane, count, buffer, sums);
    else if (lane->kind == JB_SIGNED)
        BY_WIDTH(widen_integers, lane->width, true, lane, count, buffer, sums);
    else
        BY_WIDTH(widen_integers, lane->width, false, lane, count, buffer, sums);
    add_terms(buffer, lane->salt, count, sums);
}

/* The sum of the hashes of the rows in `vectors` vectors, each of `width` rows. */
SPECIALISED vec total_of_group(const jb_plain_lanes *plain, vec offset, size_t first,
                               size_t vectors, size_t width, const uint64_t *selected,
                               uint64_t *sums) {
    vec rows[FOLDED_VECTORS], total = vec_splat(0);
    for (size_t i = 0; i < vectors; i++) {
        rows[i] = sums ? vec_add(offset, vec_load(sums + first + i * VEC_WORDS)) : offset;
        if (sums)
            vec_store(sums + first + i * VEC_WORDS, vec_splat(0));
    }
    for (size_t lane = 0; lane < plain->count; lane++) {
        const uint64_t *words = plain->words[lane] + first;
        vec salt = vec_splat(plain->salts[lane]);
        for (size_t i = 0; i < vectors; i++, words += VEC_WORDS)
            rows[i] = vec_add(rows[i], stir(salt ^ (width < VEC_WORDS ? vec_load_first(words, width)
                                                                      : vec_load(words))));
    }
    for (size_t i = 0; i < vectors; i++)
        rows[i] = stir(rows[i] ^ vec_splat(0x9e3779b97f4a7c15U));
    uint64_t counting = selected ? selected[first / 64] >> first % 64 : 0;
    for (size_t i = 0; selected && i < vectors; i++)
        rows[i] = vec_keep(rows[i], counting >> i * VEC_WORDS);
    for (size_t i = 0; i < vectors; i++)
        total = vec_add(total, rows[i]);
    return total;
}

static uint64_t sum_of_first(vec words, size_t count) {
    uint64_t all[VEC_WORDS], sum = 0;
    vec_store(all, words);
    for (size_t i = 0; i < count; i++)
        sum += all[i];
    return sum;
}

/* A few vectors of rows go through all plain lanes at once, so their sums stay in registers. */
static uint64_t total(const jb_plain_lanes *plain, uint64_t *sums, size_t count,
                      const uint64_t *selected) {
    uint64_t zero_terms = 0;
    for (size_t lane = 0; lane < plain->count; lane++)
        zero_terms += first_word(stir(vec_splat(plain->salts[lane])));
    vec offset = vec_splat(-zero_terms), totals = vec_splat(0);
    size_t i = 0;
    for (size_t step = FOLDED_VECTORS * (size_t)VEC_WORDS; i + step <= count; i += step)
        totals = vec_add(
            totals, total_of_group(plain, offset, i, FOLDED_VECTORS, VEC_WORDS, selected, sums));
    uint64_t sum = sum_of_first(totals, VEC_WORDS);
    for (; i < count; i += VEC_WORDS) {
        size_t width = jb_min(VEC_WORDS, count - i);
        sum += sum_of_first(total_of_group(plain, offset, i, 1, width, selected, sums), width);
    }
    return sum;
}
