/* Rows of one side on their way through a join, and their codes. */
#pragma once

#include "join/packing.h"
#include "kernel/kernels.h"

typedef enum {
    JB_IN_LANES, /* as they were loaded */
    JB_PACKED,
    JB_FOUND, /* entries that a lookup has just found, of rows that are no more than that */
} jb_rows_form;

/* A view. */
typedef struct {
    jb_rows_form form;
    size_t count;
    union {
        struct {
            const jb_batch *batch;
            const uint64_t *const *key_words; /* the first lane holds the codes */
            bool is_unmixed; /* or that lane is still the only key word, to be encoded later */
        };
        struct {
            jb_packed packed;
            bool lasts; /* they stay where they are while their stream does */
        };
        const jb_found *found;
    };
    const void *upcoming[2]; /* parts of the stream's next batch, to prefetch; or NULL */
} jb_rows;

static inline jb_rows jb_rows_in_lanes(const jb_batch *batch) {
    return (jb_rows){.form = JB_IN_LANES, .count = batch->rows, .batch = batch};
}

static inline jb_rows jb_packed_rows(const uint64_t *data, size_t words, size_t count) {
    return (jb_rows){.form = JB_PACKED, .count = count, .packed = {.data = data, .stride = words}};
}

jb_lookup jb_codes_of(const jb_rows *rows);
/* Some of a run of packed rows. */
jb_rows jb_slice_rows(const jb_rows *rows, size_t first, size_t count);

/* Gives rows a batch at a time, and a batch of none at the end; `rewind` starts again. */
typedef struct {
    jb_status (*next)(void *self, jb_rows *rows);
    void (*rewind)(void *self);
    void *self;
    uint64_t most_rows;
} jb_stream;

/* How codes follow from keys. Both sides must use the same. With a `rotation` of 0 they are hashed.
 * Otherwise the keys are one word and crowd the 2^rotation values from `base` up, and a code is the
 * offset moved to the top bits: no collisions, and neighbouring keys stay neighbours in memory. */
typedef struct {
    uint64_t base;
    unsigned rotation;
} jb_coding;

/* The coding for a table of `rows` one-word keys that span `range`. */
jb_coding jb_coding_for(const int64_t range[2], uint64_t rows);

void jb_encode_keys(const jb_kernels *kernels, jb_coding coding, const uint64_t *const *key_words,
                    size_t key_word_count, size_t count, bool reads_ahead, uint64_t *codes);
/* Turns the codes in `key_words[0]` back into the first key word. */
void jb_decode_keys(const jb_kernels *kernels, jb_coding coding, uint64_t *const *key_words,
                    size_t key_word_count, size_t count);
