/* Between one lane per word and packed rows. A square of rows and words is loaded, transposed in
 * registers and stored, so that every memory access is a whole vector. Rows of two words, which
 * would fill a quarter of a square, are zipped instead. */
#pragma once

#include "kernel/variant/simd.h"

enum { ROWS_AHEAD = 48, NARROW_WORDS = 4 };

/* A last square with very few words would cost more than copying them one by one. */
static inline size_t words_in_squares(size_t words) {
    return words % VEC_WORDS <= VEC_WORDS / 4 ? words - words % VEC_WORDS : words;
}

static void pack_square(const uint64_t *const *lanes, size_t used, size_t row, uint64_t *out,
                        size_t stride) {
    vec square[VEC_WORDS];
    for (size_t i = 0; i < VEC_WORDS; i++)
        square[i] = vec_load(lanes[i < used ? i : 0] + row);
    vec_transpose(square);
    for (size_t i = 0; i < VEC_WORDS; i++)
        vec_store_first(out + i * stride, used, square[i]);
}

/* Packs `count` rows, from row `first` of the lanes. */
static void pack_from(const uint64_t *const *lanes, size_t words, size_t first, size_t count,
                      uint64_t *restrict rows) {
    size_t whole = count - count % VEC_WORDS, squared = words_in_squares(words);
    for (size_t row = 0; row < whole; row += VEC_WORDS) {
        for (size_t word = 0; word < squared; word += VEC_WORDS)
            pack_square(lanes + word, jb_min(VEC_WORDS, words - word), first + row,
                        rows + row * words + word, words);
        for (size_t word = squared; word < words; word++)
            for (size_t i = row; i < row + VEC_WORDS; i++)
                rows[i * words + word] = in_register(lanes[word][first + i]);
    }
    for (size_t row = whole; row < count; row++)
        for (size_t word = 0; word < words; word++)
            rows[row * words + word] = lanes[word][first + row];
}

static inline void vec_store_pairs(uint64_t *rows, vec first, vec second) {
    vec pair[2] = {first, second};
    vec_zip(pair);
    vec_store(rows, pair[0]);
    vec_store(rows + VEC_WORDS, pair[1]);
}

static void pack(const uint64_t *const *lanes, size_t words, size_t count,
                 uint64_t *restrict rows) {
    size_t row = 0;
    for (; words == 2 && row + VEC_WORDS <= count; row += VEC_WORDS)
        vec_store_pairs(rows + 2 * row, vec_load(lanes[0] + row), vec_load(lanes[1] + row));
    pack_from(lanes, words, row, count - row, rows + row * words);
}

static void unpack_pairs(const uint64_t *rows, size_t count, size_t first_word, size_t end_word,
                         uint64_t *const *lanes) {
    uint64_t *restrict first = lanes[0], *restrict second = end_word == 2 ? lanes[1] : NULL;
    size_t row = 0;
    for (; row + VEC_WORDS <= count; row += VEC_WORDS) {
        vec pair[2] = {vec_load(rows + 2 * row), vec_load(rows + 2 * row + VEC_WORDS)};
        vec_unzip(pair);
        if (first_word == 0)
            vec_store(first + row, pair[0]);
        if (end_word == 2)
            vec_store(second + row, pair[1]);
    }
    for (; row < count; row++)
        for (size_t word = first_word; word < end_word; word++)
            lanes[word][row] = rows[2 * row + word];
}

static void unpack_square(const uint64_t *const *starts, size_t word, size_t used,
                          uint64_t *const *lanes, size_t row) {
    vec square[VEC_WORDS];
    for (size_t i = 0; i < VEC_WORDS; i++)
        square[i] = vec_load_first(starts[row + i] + word, used);
    vec_transpose(square);
    for (size_t i = 0; i < VEC_WORDS; i++)
        if (i < used)
            vec_store(lanes[word + i] + row, square[i]);
}

static void unpack_wide(const uint64_t *const *starts, size_t count, size_t first_word,
                        size_t end_word, uint64_t *const *lanes) {
    size_t row = 0, fetched = 0, squared = first_word + words_in_squares(end_word - first_word);
    for (; row + VEC_WORDS <= count; row += VEC_WORDS) {
        for (; fetched < jb_min(count, row + ROWS_AHEAD); fetched++) {
            for (size_t word = first_word; word < end_word; word += LINE_WORDS)
                prefetch_to_l2(starts[fetched] + word);
            prefetch_to_l2(starts[fetched] + end_word - 1);
        }
        for (size_t word = first_word; word < squared; word += VEC_WORDS)
            unpack_square(starts, word, jb_min(VEC_WORDS, end_word - word), lanes, row);
        for (size_t word = squared; word < end_word; word++)
            for (size_t i = row; i < row + VEC_WORDS; i++)
                lanes[word][i] = in_register(starts[i][word]);
    }
    for (; row < count; row++)
        for (size_t word = first_word; word < end_word; word++)
            lanes[word][row] = starts[row][word];
}

/* A few words of each row: a square would mostly move nothing. */
SPECIALISED void unpack_narrow(size_t words, const uint64_t *const *starts, size_t count,
                               size_t first_word, bool is_far, uint64_t *const *lanes) {
    uint64_t *restrict out[NARROW_WORDS];
    for (size_t word = 0; word < words; word++)
        out[word] = lanes[first_word + word];
    for (size_t row = 0; row < count; row++) {
        if (is_far && row + ROWS_AHEAD < count) {
            prefetch_to_l2(starts[row + ROWS_AHEAD] + first_word);
            prefetch_to_l2(starts[row + ROWS_AHEAD] + first_word + words - 1);
        }
        const uint64_t *from = starts[row] + first_word;
        for (size_t word = 0; word < words; word++)
            out[word][row] = in_register(from[word]);
    }
}

static void unpack(const jb_packed *rows, const uint32_t *picks, size_t count, size_t first_word,
                   size_t end_word, uint64_t *const *lanes) {
    const uint64_t *data = rows->data;
    size_t stride = rows->stride;
    bool are_pairs = stride == 2 && !rows->order && !rows->numbers;
    if (are_pairs && !picks) {
        unpack_pairs(data, count, first_word, end_word, lanes);
    } else if (are_pairs) {
        for (size_t word = first_word; word < end_word; word++) {
            uint64_t *restrict lane = lanes[word];
            for (size_t i = 0; i < count; i++)
                lane[i] = data[2 * (size_t)picks[i] + word];
        }
    } else {
        const uint64_t *starts[JB_BATCH_ROWS];
        for (size_t i = 0; i < count; i++) {
            size_t row = picks ? picks[i] : i;
            row = rows->numbers ? rows->numbers[row] : rows->order ? rows->order[row].value : row;
            starts[i] = data + stride * row;
        }
        if (end_word - first_word <= NARROW_WORDS)
            BY_WORDS(unpack_narrow, end_word - first_word, starts, count, first_word, rows->is_far,
                     lanes);
        else
            unpack_wide(starts, count, first_word, end_word, lanes);
    }
}
