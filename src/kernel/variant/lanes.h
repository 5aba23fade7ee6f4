/* Copies between lanes of any width, and between lanes and parts of words. Each has one body,
 * specialised by width so that it becomes a loop of plain loads and stores. */
#pragma once

#include "kernel/variant/simd.h"

SPECIALISED void put_item(void *items, size_t width, size_t index, uint64_t word) {
    if (width == 1)
        ((uint8_t *)items)[index] = (uint8_t)word;
    else if (width == 2)
        ((uint16_t *)items)[index] = (uint16_t)word;
    else if (width == 4)
        ((uint32_t *)items)[index] = (uint32_t)word;
    else
        ((uint64_t *)items)[index] = word;
}

/* Calls `body` with a constant width before its other arguments. */
#define BY_WIDTH(body, width, ...)                                                                 \
    ((width) == 8   ? body(8, __VA_ARGS__)                                                         \
     : (width) == 4 ? body(4, __VA_ARGS__)                                                         \
     : (width) == 2 ? body(2, __VA_ARGS__)                                                         \
                    : body(1, __VA_ARGS__))

SPECIALISED void deposit_items(size_t width, const void *restrict items, unsigned shift,
                               size_t count, uint64_t *restrict words) {
    for (size_t i = 0; i < count; i++)
        words[i] = (shift ? words[i] : 0) | jb_item_as_word(items, width, false, i) << shift;
}

static void deposit(const void *items, size_t width, unsigned shift, size_t count,
                    uint64_t *words) {
    BY_WIDTH(deposit_items, width, items, shift, count, words);
}

SPECIALISED void extract_items(size_t width, const uint64_t *restrict words, unsigned shift,
                               size_t count, void *restrict items) {
    for (size_t i = 0; i < count; i++)
        put_item(items, width, i, words[i] >> shift);
}

static void extract(const uint64_t *words, unsigned shift, size_t width, size_t count,
                    void *items) {
    BY_WIDTH(extract_items, width, words, shift, count, items);
}

SPECIALISED void gather_items(size_t width, const void *restrict items,
                              const uint32_t *restrict picks, size_t count, void *restrict out) {
    for (size_t i = 0; i < count; i++)
        put_item(out, width, i, jb_item_as_word(items, width, false, picks[i]));
}

#if defined(JB_USE_AVX512)
/* Where eight picks lie within 16 words, as those of a join that drops few rows do, they are one
 * shuffle. Returns how many it has done. */
static size_t gather_close_words(const uint64_t *words, const uint32_t *picks, size_t count,
                                 uint64_t *restrict out) {
    size_t i = 0, last = count ? picks[count - 1] : 0;
    for (; last < count + count / 2 && i + VEC_WORDS <= count; i += VEC_WORDS) {
        size_t first = picks[i];
        vec places = _mm512_cvtepu32_epi64(_mm256_loadu_si256((const void *)(picks + i)));
        places = vec_add(places, vec_splat(-first));
        if (first + 15 <= last && vec_below(places, vec_splat(16)) == 0xff)
            vec_store(out + i, _mm512_permutex2var_epi64(vec_load(words + first), places,
                                                         vec_load(words + first + VEC_WORDS)));
        else
            gather_items(8, words, picks + i, VEC_WORDS, out + i);
    }
    return i;
}
#endif

static void gather(const void *items, size_t width, const uint32_t *picks, size_t count,
                   void *out) {
    size_t done = 0;
#if defined(JB_USE_AVX512)
    done = width == 8 ? gather_close_words(items, picks, count, out) : 0;
#endif
    BY_WIDTH(gather_items, width, items, picks + done, count - done, (uint64_t *)out + done);
}
