#include "join/fetch.h"

#include "base/numbers.h"

#include <string.h>

void jb_fetcher_take(jb_arena *arena, const jb_kernels *kernels, const jb_packing *packing,
                     jb_side side, const jb_coding *coding, jb_fetcher *fetcher) {
    const jb_row_format *format = &packing->formats[side];
    *fetcher =
        (jb_fetcher){.kernels = kernels, .packing = packing, .format = format, .coding = coding};
    fetcher->words = jb_take_word_lanes(arena, format->words, packing->batch_rows);
    fetcher->spare = jb_batch_take(arena, format->schema, packing->batch_rows);
    fetcher->batch.lanes = jb_take_zeroed(arena, format->schema->lanes, sizeof(void *));
    fetcher->key_view = jb_take_zeroed(arena, format->words, sizeof(void *));
}

jb_wanted jb_want_nothing(jb_arena *arena, const jb_fetcher *fetcher) {
    return (jb_wanted){.lanes = jb_take(arena, fetcher->format->schema->lanes, sizeof(uint32_t))};
}

static void want_words(size_t first, size_t end, jb_wanted *wanted) {
    wanted->first_word = wanted->end_word ? jb_min(wanted->first_word, first) : first;
    wanted->end_word = jb_max(wanted->end_word, end);
}

void jb_want_column(const jb_fetcher *fetcher, const jb_column *column, jb_wanted *wanted) {
    for (size_t lane = column->first_lane; lane < jb_validity_lane(column) + column->masked;
         lane++) {
        jb_place place = fetcher->format->places[lane];
        wanted->lanes[wanted->lane_count++] = (uint32_t)lane;
        if (place.placement == JB_IN_KEY && place.word == 0) {
            wanted->decode = true;
            want_words(0, fetcher->packing->key_words, wanted);
        } else if (place.placement != JB_NOT_PACKED) {
            want_words(place.word, place.word + 1, wanted);
        }
    }
}

void jb_want_other_key_words(const jb_fetcher *fetcher, jb_wanted *wanted) {
    wanted->other_key_words = fetcher->packing->key_words > 1;
    if (wanted->other_key_words)
        want_words(1, fetcher->packing->key_words, wanted);
}

static void fetch_from_lanes(jb_fetcher *fetcher, const jb_wanted *wanted, const jb_rows *rows,
                             const uint32_t *picks, size_t count) {
    for (size_t i = 0; i < wanted->lane_count; i++) {
        size_t lane = wanted->lanes[i];
        void *items = rows->batch->lanes[lane];
        if (picks && items) {
            fetcher->kernels->gather(items, fetcher->format->schema->lane_widths[lane], picks,
                                     count, fetcher->spare.lanes[lane]);
            items = fetcher->spare.lanes[lane];
        }
        fetcher->batch.lanes[lane] = items;
    }
    for (size_t word = 1; wanted->other_key_words && word < fetcher->packing->key_words; word++) {
        if (picks)
            fetcher->kernels->gather(rows->key_words[word], 8, picks, count, fetcher->words[word]);
        fetcher->key_view[word] = picks ? fetcher->words[word] : rows->key_words[word];
    }
}

/* Returns the lanes of words. Values that are wanted as they stand are not copied. */
static uint64_t *const *words_of_found(jb_fetcher *fetcher, const jb_wanted *wanted,
                                       const jb_found *found, const uint32_t *picks, size_t count,
                                       uint64_t *lanes[JB_ENTRY_WORDS]) {
    for (size_t word = wanted->first_word; word < wanted->end_word; word++) {
        const uint64_t *from = word == 0 ? found->codes : found->values;
        lanes[word] = fetcher->words[word];
        if (picks)
            fetcher->kernels->gather(from, sizeof *from, picks, count, lanes[word]);
        else if (word == 0) /* to be decoded in place */
            memcpy(lanes[word], from, count * sizeof *from);
        else
            lanes[word] = (uint64_t *)from;
    }
    return lanes;
}

static void fetch_from_words(jb_fetcher *fetcher, const jb_wanted *wanted, const jb_rows *rows,
                             const uint32_t *picks, size_t count) {
    const jb_kernels *kernels = fetcher->kernels;
    uint64_t *const *words = fetcher->words, *found_lanes[JB_ENTRY_WORDS] = {0};
    if (rows->form == JB_FOUND)
        words = words_of_found(fetcher, wanted, rows->found, picks, count, found_lanes);
    else if (wanted->end_word)
        kernels->unpack(&rows->packed, picks, count, wanted->first_word, wanted->end_word, words);
    if (wanted->decode)
        jb_decode_keys(kernels, *fetcher->coding, words, fetcher->packing->key_words, count);
    for (size_t i = 0; i < wanted->lane_count; i++) {
        size_t lane = wanted->lanes[i], width = fetcher->format->schema->lane_widths[lane];
        jb_place place = fetcher->format->places[lane];
        void *items = place.placement == JB_NOT_PACKED ? NULL : words[place.word];
        if (items && width < 8) {
            kernels->extract(items, place.shift, width, count, fetcher->spare.lanes[lane]);
            items = fetcher->spare.lanes[lane];
        }
        fetcher->batch.lanes[lane] = items;
    }
    for (size_t word = 1; wanted->other_key_words && word < fetcher->packing->key_words; word++)
        fetcher->key_view[word] = words[word];
}

const jb_batch *jb_fetch(jb_fetcher *fetcher, const jb_wanted *wanted, const jb_rows *rows,
                         const uint32_t *picks, size_t count) {
    if (rows->form == JB_IN_LANES)
        fetch_from_lanes(fetcher, wanted, rows, picks, count);
    else
        fetch_from_words(fetcher, wanted, rows, picks, count);
    fetcher->batch.rows = count;
    fetcher->batch.texts[0] = rows->form == JB_IN_LANES ? rows->batch->texts[0] : fetcher->texts;
    return &fetcher->batch;
}

jb_word_lanes jb_words_of(jb_fetcher *fetcher, const jb_rows *rows) {
    const jb_row_format *format = fetcher->format;
    const uint64_t **words = fetcher->key_view;
    for (size_t word = 0; word < fetcher->packing->key_words; word++)
        words[word] = rows->key_words[word];
    /* The lanes at the bottom of their words go first, since they overwrite them. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t lane = 0; lane < format->schema->lanes; lane++) {
            jb_place place = format->places[lane];
            size_t width = format->schema->lane_widths[lane];
            if (place.placement != JB_IN_PAYLOAD || (place.shift != 0) != pass)
                continue;
            if (width < 8)
                fetcher->kernels->deposit(rows->batch->lanes[lane], width, place.shift, rows->count,
                                          fetcher->words[place.word]);
            words[place.word] = width < 8 ? fetcher->words[place.word] : rows->batch->lanes[lane];
        }
    }
    return (jb_word_lanes){words, format->words, rows->count, rows->is_unmixed};
}

void jb_pack(jb_fetcher *fetcher, const jb_rows *rows, uint64_t *out) {
    size_t words = fetcher->format->words;
    if (rows->form == JB_IN_LANES)
        fetcher->kernels->pack(jb_words_of(fetcher, rows).lanes, words, rows->count, out);
    else
        memcpy(out, rows->packed.data, rows->count * words * sizeof *out);
}
