/* Tests a lane against a key filter or a range, and lists the rows that pass without a branch on
 * the outcome. */
#pragma once

#include "kernel/variant/bitmaps.h"
#include "kernel/variant/lanes.h"

enum { SIEVE_PREFETCH_BYTES = 4096 };

SPECIALISED size_t sieve_keys_singly(size_t width, bool is_picked, const jb_key_filter *filter,
                                     const void *keys, const uint32_t *picks, size_t first,
                                     size_t count, uint32_t *kept) {
    const uint64_t *words = filter->words, least = filter->least, span = filter->span;
    size_t listed = 0;
    for (size_t i = first; i < count; i++) {
        uint32_t row = is_picked ? picks[i] : (uint32_t)i;
        uint64_t offset = jb_item_as_word(keys, width, true, row) - least;
        kept[listed] = row;
        listed += jb_bit(words, jb_min(offset, span + 1));
    }
    return listed;
}

#if defined(JB_USE_AVX512)
enum { SIEVED_TOGETHER = 16 };

/* Offsets from the least key in 32 bits, and which of them are within the span. */
SPECIALISED __mmask16 offsets_of(size_t width, bool is_picked, const jb_key_filter *filter,
                                 const void *keys, vec rows, size_t first, __mmask16 live,
                                 vec *offsets) {
    vec none = _mm512_setzero_si512();
    if (width == 4) {
        vec found = is_picked ? _mm512_mask_i32gather_epi32(none, live, rows, keys, 4)
                              : _mm512_maskz_loadu_epi32(live, (const int32_t *)keys + first);
        *offsets = _mm512_sub_epi32(found, _mm512_set1_epi32((int)filter->least));
        return _mm512_mask_cmple_epu32_mask(live, *offsets, _mm512_set1_epi32((int)filter->span));
    }
    __m256i halves[2] = {_mm512_castsi512_si256(rows), _mm512_extracti64x4_epi64(rows, 1)};
    unsigned within = 0;
    for (size_t i = 0; i < 2; i++) {
        __mmask8 some = (__mmask8)(live >> 8 * i);
        vec found = is_picked
                        ? _mm512_mask_i32gather_epi64(none, some, halves[i], keys, 8)
                        : _mm512_maskz_loadu_epi64(some, (const int64_t *)keys + first + 8 * i);
        found = _mm512_sub_epi64(found, vec_splat(filter->least));
        within |= (unsigned)_mm512_mask_cmple_epu64_mask(some, found, vec_splat(filter->span))
                  << 8 * i;
        halves[i] = _mm512_cvtepi64_epi32(found);
    }
    *offsets = _mm512_inserti64x4(_mm512_castsi256_si512(halves[0]), halves[1], 1);
    return (__mmask16)within;
}

SPECIALISED size_t sieve_keys_of(size_t width, bool is_picked, const jb_key_filter *given,
                                 const void *keys, const uint32_t *picks, size_t count,
                                 uint32_t *kept) {
    const jb_key_filter filter = *given;
    const vec steps = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    size_t listed = 0;
    for (size_t i = 0; i < count; i += SIEVED_TOGETHER) {
        __mmask16 live = (__mmask16)_bzhi_u32(0xffff, (unsigned)jb_min(count - i, 16));
        vec offsets, rows = is_picked ? _mm512_maskz_loadu_epi32(live, picks + i)
                                      : _mm512_add_epi32(steps, _mm512_set1_epi32((int)i));
        for (size_t line = 0; !is_picked && line < width / 4; line++)
            prefetch_to_l2(beyond(keys, (ptrdiff_t)(i * width + 64 * line + SIEVE_PREFETCH_BYTES)));
        live = offsets_of(width, is_picked, &filter, keys, rows, i, live, &offsets);
        vec words = _mm512_mask_i32gather_epi32(_mm512_setzero_si512(), live,
                                                _mm512_srli_epi32(offsets, 5), filter.words, 4);
        live = _mm512_test_epi32_mask(_mm512_rorv_epi32(words, offsets), _mm512_set1_epi32(1));
        vec_store(kept + listed, _mm512_maskz_compress_epi32(live, rows));
        listed += vec_count(live);
    }
    return listed;
}
#elif defined(JB_USE_AVX2)
/* Of eight keys from the least one, or one past the span. */
SPECIALISED vec offsets_of(size_t width, const jb_key_filter *filter, const char *keys) {
    vec past = _mm256_set1_epi32((int)filter->span + 1);
    if (width == 4)
        return _mm256_min_epu32(
            _mm256_sub_epi32(vec_load(keys), _mm256_set1_epi32((int)filter->least)), past);
    __m256 first = (__m256)(vec_load(keys) - vec_splat(filter->least));
    __m256 second = (__m256)(vec_load(keys + sizeof(vec)) - vec_splat(filter->least));
    vec low = (vec)_mm256_shuffle_ps(first, second, 0x88);
    vec high = (vec)_mm256_shuffle_ps(first, second, 0xdd);
    vec is_far = ~_mm256_cmpeq_epi32(high, _mm256_setzero_si256());
    return _mm256_permute4x64_epi64(_mm256_min_epu32(low | is_far, past), 0xd8);
}

/* The same four in both halves of the vector. */
static inline vec four_halves(const uint64_t *words, const uint32_t *places) {
    vec each[4];
    for (size_t i = 0; i < 4; i++) {
        int half = 0;
        memcpy(&half, (const char *)words + sizeof half * places[i], sizeof half);
        each[i] = _mm256_set1_epi32(half);
    }
    return _mm256_blend_epi32(_mm256_blend_epi32(each[0], each[1], 0xaa),
                              _mm256_blend_epi32(each[2], each[3], 0xaa), 0xcc);
}

/* Plain loads stand between two loops on vectors: on many CPUs a gather of eight takes about as
 * long as one of sixteen. `count` is a multiple of 64. */
SPECIALISED size_t sieve_keys_in_stages(size_t width, jb_key_filter filter, const char *keys,
                                        size_t count, uint32_t *kept) {
    _Alignas(64) uint32_t offsets[JB_BATCH_ROWS], places[JB_BATCH_ROWS];
    uint64_t passing[JB_BATCH_ROWS / 64];
    for (size_t i = 0; i < count; i += 8) {
        vec some = offsets_of(width, &filter, keys + i * width);
        vec_store(offsets + i, some);
        vec_store(places + i, _mm256_srli_epi32(some, 5));
    }
    for (size_t i = 0; i < count; i += 8) {
        prefetch_to_l2(beyond(keys, (ptrdiff_t)(i * width + SIEVE_PREFETCH_BYTES)));
        vec found = _mm256_blend_epi32(four_halves(filter.words, places + i),
                                       four_halves(filter.words, places + i + 4), 0xf0);
        found = _mm256_sllv_epi32(found, ~vec_load(offsets + i) & _mm256_set1_epi32(31));
        ((uint8_t *)passing)[i / 8] = (uint8_t)_mm256_movemask_ps((__m256)found);
    }
    return list_bits(passing, count, true, kept);
}

SPECIALISED size_t sieve_keys_of(size_t width, bool is_picked, const jb_key_filter *filter,
                                 const void *keys, const uint32_t *picks, size_t count,
                                 uint32_t *kept) {
    size_t staged = is_picked ? 0 : count - count % 64;
    size_t listed = staged ? sieve_keys_in_stages(width, *filter, keys, staged, kept) : 0;
    return listed +
           sieve_keys_singly(width, is_picked, filter, keys, picks, staged, count, kept + listed);
}
#else
SPECIALISED size_t sieve_keys_of(size_t width, bool is_picked, const jb_key_filter *filter,
                                 const void *keys, const uint32_t *picks, size_t count,
                                 uint32_t *kept) {
    return sieve_keys_singly(width, is_picked, filter, keys, picks, 0, count, kept);
}
#endif

static size_t sieve_keys(const jb_key_filter *filter, const void *keys, size_t width,
                         const uint32_t *picks, size_t count, uint32_t *kept) {
    if (width == 4)
        return picks ? sieve_keys_of(4, true, filter, keys, picks, count, kept)
                     : sieve_keys_of(4, false, filter, keys, NULL, count, kept);
    return picks ? sieve_keys_of(8, true, filter, keys, picks, count, kept)
                 : sieve_keys_of(8, false, filter, keys, NULL, count, kept);
}

/* In the items' own width, so that a vector holds as many as it can. */
SPECIALISED bool is_in_range(size_t width, jb_item_range range, const void *items, size_t row) {
    uint64_t offset = jb_item_as_word(items, width, false, row) - range.least;
    return width == 1   ? (uint8_t)offset <= (uint8_t)range.span
           : width == 2 ? (uint16_t)offset <= (uint16_t)range.span
           : width == 4 ? (uint32_t)offset <= (uint32_t)range.span
                        : offset <= range.span;
}

SPECIALISED size_t select_items(size_t width, jb_item_range range, const void *items,
                                const uint32_t *picks, size_t count, uint32_t *kept) {
    if (picks) {
        size_t listed = 0;
        for (size_t i = 0; i < count; i++) {
            uint32_t row = kept[listed] = picks[i];
            listed += is_in_range(width, range, items, row);
        }
        return listed;
    }
    uint8_t passes[JB_BATCH_ROWS];
    passes[0] = 0;
    uint64_t bitmap[JB_BATCH_ROWS / 64];
    for (size_t byte = 0; byte < count * width; byte += 64)
        prefetch_to_l2(beyond(items, (ptrdiff_t)(byte + SIEVE_PREFETCH_BYTES)));
    for (size_t row = 0; row < count; row++)
        passes[row] = is_in_range(width, range, items, row);
    mark_nonzero(passes, count, bitmap);
    return list_bits(bitmap, count, true, kept);
}

static size_t select_range(const jb_item_range *range, const void *items, const uint32_t *picks,
                           size_t count, uint32_t *kept) {
    return BY_WIDTH(select_items, range->width, *range, items, picks, count, kept);
}
