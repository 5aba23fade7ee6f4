/* The inner loops. One source, in variant/, is compiled for each instruction set, and the run picks
 * a table of them. Unless a kernel says otherwise, `count` is at most JB_BATCH_ROWS. */
#pragma once

#include "base/status.h"
#include "kernel/entry.h"
#include "kernel/key_cache.h"
#include "kernel/key_filter.h"
#include "kernel/line_tree.h"
#include "table/batch.h"

/* Packed rows: row i starts at `data + i * stride`, or is the one of them whose number is
 * `order[i].value` or `numbers[i]`. */
typedef struct {
    const uint64_t *data;
    size_t stride;
    const jb_entry *order;
    const uint64_t *numbers;
    bool is_far; /* they are too many for the L2 cache, and in no order */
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
    const void *upcoming; /* a word per row to prefetch meanwhile, or NULL */
} jb_bins;

static inline size_t jb_bin_of(uint64_t code, unsigned shift, uint32_t bins) {
    return ((uint64_t)(uint32_t)(code >> shift) * bins) >> 32;
}

/* A batch of rows as one lane per word. */
typedef struct {
    const uint64_t **lanes;
    size_t words, count;
    bool is_unmixed; /* the first lane has one-word keys, not yet their codes */
} jb_word_lanes;

/* A little room for each partition of each rank, where its rows gather until they make a chunk.
 * Chunk i is that of rank `i >> partition_bits`, and ends `(i + 1) * stride` bytes into `room`. */
typedef struct {
    char *room;
    uint32_t *next;      /* for each chunk, where in `room` its next row goes */
    size_t rows, stride; /* the rows fill whole cache lines, and the stride is a power of two */
    uint32_t ranks;
    unsigned partition_bits;
    uint64_t *scratch; /* for a batch of packed rows */
    /* Full chunks go to their rank's slot, or if that is `rank`, to their partition's page. */
    uint32_t rank;
    jb_bin *slots, *pages;
    jb_status (*make_room)(void *self, size_t chunk); /* where that place is full */
    void *self;
} jb_chunks;

#define JB_NO_RANK UINT32_MAX

/* Chunks are written past the caches, and in no order. Only after this may another core or a
 * network card read them. */
static inline void jb_publish_chunks(void) {
#if defined(__x86_64__)
    __builtin_ia32_sfence();
#endif
}

/* Entries sorted by code, which a directory makes a hash table without chains: equal keys lie side
 * by side, and no code is reserved. The code's bits below the top `shared_bits`, which are the same
 * in all, pick one of a bucket's 32 slots, and an entry takes the first free slot from there. The
 * bucket's word has a bit for each slot that is taken, and above them the position of its first
 * entry. At about two bytes per entry, the directory stays in the cache long after the entries have
 * left it, and it rules out most absent keys by itself. */
typedef struct {
    jb_entry *entries;   /* `count`, then JB_SENTINEL_ENTRIES with the largest code */
    uint64_t *directory; /* `buckets` */
    uint32_t *counters;  /* the same room, as the sort's scratch; see jb_block_bytes */
    uint32_t count, buckets;
    size_t cache_entries; /* how many can be sorted within the L2 cache */
    unsigned shared_bits;
    bool unique;      /* no code repeats */
    bool has_slots;   /* the sort has left most of the directory */
    bool was_crowded; /* kept from sort to sort: repeats would overflow the slots again */
    /* If not 0, entry i is {i << direct_shift, values[i]}, and there is no directory. A probe then
     * takes keys in place of codes, of which entry i has `direct_base + i`. */
    unsigned direct_shift;
    uint64_t direct_base, *values;
} jb_index;

static inline void jb_place_sentinels(const jb_index *index) {
    for (size_t i = 0; i < JB_SENTINEL_ENTRIES; i++)
        index->entries[index->count + i] = (jb_entry){UINT64_MAX, 0};
}

/* Whether rows of `words` words, one for each entry, are well past what the L2 cache holds. */
static inline bool jb_is_far(const jb_index *index, size_t words) {
    return index->count * words > 8 * index->cache_entries;
}

typedef struct {
    const jb_entry *entries;
    size_t count;
} jb_stretch;

/* Entries to sort, wherever they lie. `scratch` has room for all, and may be where they are. */
typedef struct {
    const jb_stretch *stretches;
    size_t count;
    jb_entry *scratch;
} jb_unsorted;

/* The first of entries[low..high) whose code is not below `code`, or `high`. */
static inline size_t jb_lower_bound(const jb_entry *entries, size_t low, size_t high,
                                    uint64_t code) {
    if (low >= high)
        return low;
    for (size_t size = high - low; size > 1; size -= size / 2)
        low += entries[low + size / 2].code < code ? size / 2 : 0;
    return low + (entries[low].code < code);
}

/* A batch of codes to look up, one every `stride` words. The lookup leaves the way to memory idle,
 * so it also prefetches a word per row from each `upcoming` place that is not NULL. */
typedef struct {
    const uint64_t *codes;
    size_t stride, count;
    bool is_unmixed; /* they are one-word keys, side by side, and not yet codes */
    const void *upcoming[2];
} jb_lookup;

/* Each row's code and, where its bit is set, the value and position of the first entry with it.
 * Other rows have the value of some entry, or 0. */
typedef struct {
    _Alignas(64) uint64_t codes[JB_BATCH_ROWS], values[JB_BATCH_ROWS];
    uint32_t positions[JB_BATCH_ROWS];
    uint64_t matched[JB_BATCH_ROWS / 64];
} jb_found;

/* One lane to fold into row hashes; see join/checksum.h. */
typedef struct {
    const void *items;
    const uint8_t *valid; /* or NULL */
    size_t width;
    jb_kind kind;
    uint64_t salt, null_term;
} jb_folded_lane;

/* Lanes of 64-bit integers without nulls, which can be folded as they are. */
typedef struct {
    const uint64_t **words;
    uint64_t *salts;
    size_t count;
} jb_plain_lanes;

/* The items of a lane from `least` to `least + span`, counting on past the largest to 0. */
typedef struct {
    size_t width;
    uint64_t least, span;
} jb_item_range;

typedef enum { JB_ADDITION, JB_SUBTRACTION, JB_MULTIPLICATION } jb_arithmetic;

typedef struct {
    const char *name;

    /* out = mix(words ^ salt), and back; `salt` may be NULL. With `reads_ahead`, as many words
     * after these are prefetched. */
    void (*mix)(const uint64_t *words, const uint64_t *salt, size_t count, bool reads_ahead,
                uint64_t *out);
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

    /* The same, extended to words. `picks` may be NULL for the first `count` items. */
    void (*widen)(const void *items, size_t width, bool is_signed, const uint32_t *picks,
                  size_t count, int64_t *out);
    /* False where a result does not fit. */
    bool (*calculate)(jb_arithmetic op, const int64_t *a, const int64_t *b, size_t count,
                      int64_t *out);
    /* As jb_divide_small. */
    bool (*divide)(const int64_t *words, size_t count, double divisor, double *out);

    /* Between one lane per word and packed rows. `picks` may be NULL for the first `count` rows. */
    void (*pack)(const uint64_t *const *lanes, size_t words, size_t count, uint64_t *rows);
    void (*unpack)(const jb_packed *rows, const uint32_t *picks, size_t count, size_t first_word,
                   size_t end_word, uint64_t *const *lanes);

    /* Appends any number of rows to their bins, until one finds its bin full; returns how many. */
    size_t (*scatter)(const uint64_t *rows, size_t words, size_t count, const jb_bins *bins);
    /* Packs rows into their chunks, and moves on each that fills. */
    jb_status (*fill_chunks)(const jb_word_lanes *rows, const jb_chunks *chunks);
    /* Moves any number of rows, which are full chunks of this rank, to their pages. */
    jb_status (*store_chunks)(const uint64_t *rows, size_t words, size_t count,
                              const jb_chunks *chunks);

    /* Sorts `index->count` entries into the index, stably. */
    void (*sort)(const jb_unsorted *unsorted, jb_index *index);
    /* The same in steps, for cores that share the work, by pieces of codes with the same top
     * `bits`. Each piece is filled backwards from its end. Piece i then starts at entry
     * `starts[i]`, and sorting it may clear `index->unique`. `scratch` has room for the largest. */
    void (*count_pieces)(jb_stretch unsorted, unsigned bits, uint32_t *counts);
    void (*move_to_pieces)(jb_stretch unsorted, unsigned bits, uint32_t *ends, jb_entry *entries);
    void (*sort_pieces)(const uint32_t *starts, size_t pieces, unsigned bits, jb_entry *scratch,
                        jb_index *index);
    /* Follows the sort, once for each bucket from `first` to before `end`. */
    void (*build_directory)(const jb_index *index, size_t first, size_t end);
    void (*probe)(const jb_index *index, const jb_lookup *lookup, jb_found *found);
    /* The same for sorted codes, without the directory. */
    void (*merge)(const jb_index *index, const jb_lookup *lookup, jb_found *found);
    /* The same for unmixed keys. It gives no codes and no positions. */
    void (*probe_cache)(const jb_key_cache *cache, const jb_lookup *lookup, jb_found *found);

    /* List the rows that may be in a key filter in `kept`, which has room for 16 more. The first is
     * for an exact one and signed keys of 4 bytes, whose range then holds its own, or of 8. It
     * looks at the rows in `picks`, which may be `kept`, or NULL for the first `count`. */
    size_t (*sieve_keys)(const jb_key_filter *filter, const void *keys, size_t width,
                         const uint32_t *picks, size_t count, uint32_t *kept);
    size_t (*sieve_codes)(const jb_key_filter *filter, const uint64_t *codes, size_t count,
                          uint32_t *kept);
    /* The same for the words of a lookup as they stand, which lie side by side. */
    size_t (*sieve_by_sketch)(const jb_key_sketch *sketch, const jb_lookup *lookup, uint32_t *kept);
    /* A bitmap of the rows that may be in a Bloom filter. */
    void (*mark_in_bloom)(const jb_key_filter *filter, const jb_lookup *lookup, uint64_t *bitmap);
    /* The codes must be mixed. */
    void (*add_to_bloom)(const jb_key_filter *filter, const jb_lookup *lookup);
    /* As sieve_keys, for the rows whose item is in a range. */
    size_t (*select_range)(const jb_item_range *range, const void *items, const uint32_t *picks,
                           size_t count, uint32_t *kept);

    /* In a tree of the last: for each row, the first value that is not below its own, of those from
     * `first` to `end`, which are sorted. */
    void (*find_in_ranges)(const jb_line_tree *tree, const uint32_t *first, const uint32_t *end,
                           const uint64_t *values, size_t count, uint32_t *found);
    /* In a tree of the greatest: the last value of a range that is at least `bound`, or
     * JB_NOT_FOUND. */
    size_t (*last_reaching)(const jb_line_tree *tree, size_t first, size_t end, uint64_t bound);

    /* One step of a word-by-word comparison of `a` with `b`, or with b[0] if `b_is_scalar`: of the
     * rows still `equal`, adds the smaller to `less` and keeps only the equal. */
    void (*compare)(const int64_t *a, const int64_t *b, bool b_is_scalar, size_t count,
                    uint64_t *less, uint64_t *equal);
    /* A bitmap of the rows whose byte is not 0. */
    void (*mark_nonzero)(const uint8_t *bytes, size_t count, uint64_t *bitmap);
    size_t (*count_bits)(const uint64_t *bitmap, size_t words);
    /* Lists the rows whose bit equals `wanted`, in `picks`, which has room for 16 more. */
    size_t (*list_bits)(const uint64_t *bitmap, size_t count, bool wanted, uint32_t *picks);

    /* Adds the terms of a lane into `sums`. */
    void (*fold)(const jb_folded_lane *lane, size_t count, uint64_t *sums);
    /* The total of the rows' hashes, from further lanes and from `sums`, which it clears. `sums`
     * may be NULL, and so may `selected`, a bitmap of the rows that count. */
    uint64_t (*total)(const jb_plain_lanes *plain, uint64_t *sums, size_t count,
                      const uint64_t *selected);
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
