/* Partitioning, for ranks and for caches alike. It needs no histogram pass: a bin is a stretch of
 * free room, and the caller gives more when one fills. */
#pragma once

#include "kernel/variant/entries.h"

/* Whole vectors, of which the last overlaps the one before: cheaper than a call to memcpy. */
SPECIALISED void copy_row(uint64_t *restrict to, const uint64_t *restrict from, size_t words) {
    if (words <= 4) {
        memcpy(to, from, words * sizeof *to);
    } else if (words < VEC_WORDS) {
        vec_store_first(to, words, vec_load_first(from, words));
    } else {
        for (size_t word = 0; word + VEC_WORDS < words; word += VEC_WORDS)
            vec_store(to + word, vec_load(from + word));
        vec_store(to + words - VEC_WORDS, vec_load(from + words - VEC_WORDS));
    }
}

/* In bytes. Hardware prefetchers cannot follow hundreds of streams, so each row asks for lines. */
enum { BIN_AHEAD = 64, STREAM_AHEAD = 1024 };
enum { CHOSEN_ROWS = 64 };

SPECIALISED void prefetch_upcoming(const jb_bins *bins, size_t row) {
    if (bins->upcoming)
        prefetch_to_l2(beyond(bins->upcoming, 8 * (ptrdiff_t)row));
}

/* Where each row's bin lies among the bins, in bytes. */
SPECIALISED void choose_bins(size_t words, const uint64_t *rows, size_t count, jb_bins bins,
                             uint64_t *restrict chosen) {
    size_t i = 0;
    for (; words == JB_ENTRY_WORDS && i + VEC_WORDS <= count; i += VEC_WORDS) {
        vec bits = vec_shift_right(vec_codes((const jb_entry *)rows + i), bins.shift);
        vec bin = vec_shift_right(vec_multiply_halves(bits, vec_splat(bins.count)), 32);
        vec_store(chosen + i, vec_shift_left(bin, jb_bits_for(sizeof(jb_bin))));
    }
    for (; i < count; i++)
        chosen[i] =
            in_register(jb_bin_of(rows[i * words], bins.shift, bins.count) * sizeof(jb_bin));
}

static inline jb_bin *bin_at(jb_bin *bins, uint64_t offset) {
    return (jb_bin *)((char *)bins + offset);
}

/* Not inlined, or the group would keep its bins in registers for this. */
static __attribute__((noinline)) void give_back(size_t words, size_t count, jb_bin *bins,
                                                const uint64_t *chosen) {
    for (size_t i = 0; i < count; i++)
        bin_at(bins, chosen[i])->next -= words;
}

/* Takes all of the rows, or none if one finds its bin full. */
SPECIALISED bool scatter_group(size_t words, const uint64_t *rows, size_t size, jb_bin *bins,
                               const uint64_t *chosen) {
    uint64_t *places[GROUP];
    uint64_t offsets[GROUP];
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i++)
        offsets[i] = in_register(chosen[i]);
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i++) {
        jb_bin *bin = bin_at(bins, offsets[i]);
        places[i] = bin->next;
        if (__builtin_expect(places[i] == bin->end, 0)) {
            give_back(words, i, bins, chosen);
            return false;
        }
        bin->next = places[i] + words;
    }
    for (size_t i = 0; i < size; i++)
        __builtin_prefetch(places[i], 1);
    for (size_t word = 0; word < size * words; word += LINE_WORDS)
        __builtin_prefetch(beyond(rows + word, 2 * STREAM_AHEAD));
    for (size_t i = 0; i < size; i++) {
        copy_row(places[i], rows + i * words, words);
        for (size_t word = 0; word < words; word += LINE_WORDS)
            prefetch_to_l2(beyond(places[i] + words, BIN_AHEAD + 8 * (ptrdiff_t)word));
    }
    return true;
}

SPECIALISED size_t scatter_rows(size_t words, const uint64_t *rows, size_t count, jb_bins bins) {
    _Alignas(64) uint64_t chosen[CHOSEN_ROWS];
    size_t done = 0;
    while (done < count) {
        /* Reading far ahead in wider rows would only wait for them. */
        size_t size = jb_min(words == JB_ENTRY_WORDS ? CHOSEN_ROWS : GROUP, count - done), i = 0;
        const uint64_t *from = rows + done * words;
        choose_bins(words, from, size, bins, chosen);
        for (; i + GROUP <= size &&
               scatter_group(words, from + i * words, GROUP, bins.bins, chosen + i);
             i += GROUP)
            prefetch_upcoming(&bins, done + i);
        while (i < size && scatter_group(words, from + i * words, 1, bins.bins, chosen + i))
            i++;
        done += i;
        if (i < size)
            break;
    }
    return done;
}

/* With two bins, each row would wait for the last one's update of `next` to come back from memory,
 * so both stay in registers. Every row is written to both, and only the right one moves on. */
typedef struct {
    uint64_t *low, *high;
    unsigned deciding_bit;
} two_bins;

SPECIALISED void prefetch_both(const two_bins *to) {
    __builtin_prefetch(beyond(to->low, STREAM_AHEAD), 1);
    __builtin_prefetch(beyond(to->high, STREAM_AHEAD), 1);
}

SPECIALISED void split_group(size_t words, const uint64_t *rows, size_t size, two_bins *to) {
    size_t steps[GROUP];
    for (size_t i = 0; i < size; i++)
        steps[i] = in_register(words * (rows[i * words] >> to->deciding_bit & 1));
    for (size_t i = 0; i < size; i++) {
        copy_row(to->low, rows + i * words, words);
        copy_row(to->high, rows + i * words, words);
        to->low += words - steps[i];
        to->high += steps[i];
    }
    prefetch_both(to);
}

#if defined(JB_USE_AVX512)
/* A group of vectors, each with four rows of two words. */
static inline void split_vectors(const uint64_t *rows, two_bins *to) {
    vec fours[GROUP], deciding = vec_splat((uint64_t)1 << to->deciding_bit);
    for (size_t i = 0; i < GROUP; i++)
        fours[i] = vec_load(rows + i * VEC_WORDS);
    for (size_t i = 0; i < GROUP; i++) {
        vec four = fours[i];
        __mmask8 is_high = _mm512_test_epi64_mask(_mm512_unpacklo_epi64(four, four), deciding);
        vec_store(to->low, _mm512_maskz_compress_epi64((__mmask8)~is_high, four));
        vec_store(to->high, _mm512_maskz_compress_epi64(is_high, four));
        to->low += VEC_WORDS - vec_count(is_high);
        to->high += vec_count(is_high);
        prefetch_both(to);
    }
}
#endif

/* Both bins have room for all rows. */
SPECIALISED void split_rows(size_t words, const uint64_t *rows, size_t count, jb_bins bins) {
    two_bins to = {bins.bins[0].next, bins.bins[1].next, bins.shift + 31};
    size_t i = 0;
#if defined(JB_USE_AVX512)
    for (size_t step = GROUP * VEC_WORDS / words; words == 2 && i + step <= count; i += step) {
        for (size_t row = 0; row < step; row += LINE_WORDS)
            prefetch_upcoming(&bins, i + row);
        split_vectors(rows + i * words, &to);
    }
#endif
    for (; i + GROUP <= count; i += GROUP) {
        prefetch_upcoming(&bins, i);
        split_group(words, rows + i * words, GROUP, &to);
    }
    split_group(words, rows + i * words, count - i, &to);
    bins.bins[0].next = to.low;
    bins.bins[1].next = to.high;
}

static size_t rows_that_fit(const jb_bin *bin, size_t words, size_t count) {
    return jb_min(count, (size_t)(bin->end - bin->next) / words);
}

static size_t scatter(const uint64_t *rows, size_t words, size_t count, const jb_bins *bins) {
    jb_bin *first = &bins->bins[0];
    size_t done = 0;
    if (bins->count == 1 && (done = rows_that_fit(first, words, count)) > 0) {
        memcpy(first->next, rows, done * words * sizeof *rows);
        first->next += done * words;
    }
    while (bins->count == 2 && words <= 4) {
        size_t stretch = rows_that_fit(first + 1, words, rows_that_fit(first, words, count - done));
        if (stretch < 16)
            break;
        BY_WORDS(split_rows, words, rows + done * words, stretch, *bins);
        done += stretch;
    }
    return done + BY_WORDS(scatter_rows, words, rows + done * words, count - done, *bins);
}
