#include "join/rows.h"

#include "base/numbers.h"

jb_lookup jb_codes_of(const jb_rows *rows) {
    jb_lookup lookup = {.count = rows->count, .upcoming = {rows->upcoming[0], rows->upcoming[1]}};
    if (rows->form == JB_IN_LANES) {
        lookup.codes = rows->key_words[0];
        lookup.stride = 1;
        lookup.is_unmixed = rows->is_unmixed;
    } else {
        const jb_packed *packed = &rows->packed;
        lookup.codes = packed->order ? &packed->order->code : packed->data;
        lookup.stride = packed->order ? JB_ENTRY_WORDS : packed->stride;
    }
    return lookup;
}

jb_rows jb_slice_rows(const jb_rows *rows, size_t first, size_t count) {
    jb_rows slice = *rows;
    slice.count = count;
    if (slice.packed.order)
        slice.packed.order += first;
    else
        slice.packed.data += first * slice.packed.stride;
    return slice;
}

jb_coding jb_coding_for(const int64_t range[2], uint64_t rows) {
    uint64_t span = (uint64_t)range[1] - (uint64_t)range[0];
    /* At most two keys then share a slot of the directory. */
    if (range[1] <= range[0] || span / 32 >= jb_directory_buckets(rows))
        return (jb_coding){0};
    return (jb_coding){.base = (uint64_t)range[0], .rotation = jb_bits_for(span + 1)};
}

/* mix(first ^ mix(second ^ ...)), or NULL for no words. */
static const uint64_t *mix_words(const jb_kernels *kernels, const uint64_t *const *words,
                                 size_t word_count, size_t count, bool reads_ahead, uint64_t *out) {
    const uint64_t *salt = NULL;
    for (size_t word = word_count; word-- > 0; salt = out)
        kernels->mix(words[word], salt, count, reads_ahead, out);
    return salt;
}

void jb_encode_keys(const jb_kernels *kernels, jb_coding coding, const uint64_t *const *key_words,
                    size_t key_word_count, size_t count, bool reads_ahead, uint64_t *codes) {
    if (coding.rotation)
        kernels->rotate(key_words[0], coding.base, coding.rotation, 0, count, codes);
    else
        mix_words(kernels, key_words, key_word_count, count, reads_ahead, codes);
}

void jb_decode_keys(const jb_kernels *kernels, jb_coding coding, uint64_t *const *key_words,
                    size_t key_word_count, size_t count) {
    if (coding.rotation) {
        kernels->rotate(key_words[0], 0, 64 - coding.rotation, coding.base, count, key_words[0]);
        return;
    }
    _Alignas(64) uint64_t buffer[JB_BATCH_ROWS];
    const uint64_t *salt = mix_words(kernels, (const uint64_t *const *)key_words + 1,
                                     key_word_count - 1, count, false, buffer);
    kernels->unmix(key_words[0], salt, count, key_words[0]);
}
