/* The inner loops. One source, in variant/, is compiled for each instruction set, and the run picks
 * a table of them. Unless a kernel says otherwise, `count` is at most JB_BATCH_ROWS. */
#pragma once

#include "table/layout.h"

#define JB_NO_MATCH UINT32_MAX

/* Packed rows: row i starts at `data + i * stride`, or at row number `order[i].value` of them. */
typedef struct {
    const uint64_t *data;
    size_t stride;
    const jb_entry *order;
} jb_packed;

/* The room left in one destination of a scatter. */
typedef struct {
    uint64_t *next, *end;
} jb_bin;

/* A row's bin is the 32 bits of its code from `shift` up, scaled to `count`. */
typedef struct {
    jb_bin *bins;
    uint32_t count;
    unsigned shift;
} jb_bins;

static inline size_t jb_bin_of(uint64_t code, unsigned shift, uint32_t bins) {
    return ((uint64_t)(uint32_t)(code >> shift) * bins) >> 32;
}

/* Entries sorted by code, and so also a hash table without chains: the directory gives the first
 * entry for each value of the `bits` code bits below the top `shared_bits`, which are the same in
 * all. Equal keys lie side by side, and no code is reserved to mark an empty slot. */
typedef struct {
    jb_entry *entries;   /* `count` and JB_SENTINEL_ENTRIES more */
    uint32_t *directory; /* 2^bits + 1 */
    uint32_t count;
    unsigned shared_bits, bits;
    bool unique; /* no code repeats */
    /* If not 0, entry i has the code `i << direct_shift`, and lookups need no memory at all. */
    unsigned direct_shift;
} jb_index;

/* One lane to fold into row hashes; see join/checksum.h. */
typedef struct {
    const void *items;
    const uint8_t *valid; /* or NULL */
    size_t width;
    jb_kind kind;
    uint64_t salt, null_term;
} jb_folded_lane;

typedef struct {
    const char *name;

    /* out = mix(words ^ salt), and back; `salt` may be NULL. */
    void (*mix)(const uint64_t *words, const uint64_t *salt, size_t count, uint64_t *out);
    void (*unmix)(const uint64_t *codes, const uint64_t *salt, size_t count, uint64_t *out);
    /* out = rotate_right(words - before, rotation) + after */
    void (*rotate)(const uint64_t *words, uint64_t before, unsigned rotation, uint64_t after,
                   size_t count, uint64_t *out);
    /* Widens `range`, a signed minimum and maximum, to hold any number of words. */
    void (*widen_range)(const uint64_t *words, size_t count, int64_t range[2]);

    /* Between a lane and the bits of words from `shift` up. Shift 0 overwrites the words. */
    void (*deposit)(const void *items, size_t width, unsigned shift, size_t count, uint64_t *words);
    void (*extract)(const uint64_t *words, unsigned shift, size_t width, size_t count, void *items);
    /* out[i] = items[picks[i]] */
    void (*gather)(const void *items, size_t width, const uint32_t *picks, size_t count, void *out);

    /* Between one lane per word and packed rows. `picks` may be NULL for the first `count` rows. */
    void (*pack)(const uint64_t *const *lanes, size_t words, size_t count, uint64_t *rows);
    void (*unpack)(const jb_packed *rows, const uint32_t *picks, size_t count, size_t first_word,
                   size_t end_word, uint64_t *const *lanes);

    /* Appends any number of rows to their bins, until one finds its bin full; returns how many. */
    size_t (*scatter)(const uint64_t *rows, size_t words, size_t count, const jb_bins *bins);
    /* Copies out the rows that `picks` lists. */
    void (*pick_rows)(const uint64_t *rows, size_t words, const uint32_t *picks, size_t count,
                      uint64_t *out);

    /* Sorts `index->count` entries into the index and fills its directory, spoiling `unsorted`.
     * Works in pieces of about `cache_entries`. */
    void (*sort)(jb_entry *unsorted, size_t cache_entries, jb_index *index);
    /* For each code, every `stride` words, the first entry that has it, or JB_NO_MATCH; returns the
     * number of misses. `merge` needs the codes sorted and does not use the directory. */
    size_t (*probe)(const jb_index *index, const uint64_t *codes, size_t stride, size_t count,
                    uint32_t *first);
    size_t (*merge)(const jb_index *index, const uint64_t *codes, size_t stride, size_t count,
                    uint32_t *first);

    /* One step of a word-by-word comparison of `a` with `b`, or with b[0] if `b_is_scalar`: of the
     * rows still `equal`, adds the smaller to `less` and keeps only the equal. */
    void (*compare)(const int64_t *a, const int64_t *b, bool b_is_scalar, size_t count,
                    uint64_t *less, uint64_t *equal);
    /* Bitmaps of the rows that have a match; whose byte is not 0; whose code is in `slots`, a set
     * in which each code has one possible slot. */
    void (*mark_matches)(const uint32_t *first, size_t count, uint64_t *bitmap);
    void (*mark_nonzero)(const uint8_t *bytes, size_t count, uint64_t *bitmap);
    void (*mark_members)(const uint64_t *codes, size_t count, const uint64_t *slots, unsigned shift,
                         uint64_t slot_mask, uint64_t *bitmap);
    /* Lists the rows whose bit equals `wanted`, in `picks`, which has room for 16 more. */
    size_t (*list_bits)(const uint64_t *bitmap, size_t count, bool wanted, uint32_t *picks);

    /* Adds the terms of `lanes` into `sums`; then the total of the rows' hashes, clearing `sums`.
     */
    void (*fold)(const jb_folded_lane *lane, size_t count, uint64_t *sums);
    uint64_t (*total)(uint64_t *sums, size_t count);
} jb_kernels;

enum { JB_PICKS_SIZE = JB_BATCH_ROWS + 16 };

typedef enum {
    JB_SIMD_AUTO,
    JB_SIMD_PORTABLE,
    JB_SIMD_AVX2,
    JB_SIMD_AVX512,
    JB_SIMD_CHOICES
} jb_simd;
extern const char *const jb_simd_names[JB_SIMD_CHOICES];

/* NULL where this CPU cannot run the variant. */
const jb_kernels *jb_kernels_for(jb_simd simd);
