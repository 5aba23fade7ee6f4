/* An array of any length, zeroed at first: a spill file behind a cache of its pages. */
#pragma once

#include "base/memory.h"
#include "files/spill_file.h"

/* Start one with the first two fields. */
typedef struct {
    size_t item_bytes; /* a power of two, up to 1024 */
    jb_spill_file file;
    jb_status status; /* set for good where the file fails */

    struct jb_cached_page *pages;
    size_t page_count;
} jb_paged_array;

/* Takes a cache for `items`, of at most `most_bytes`. Check `arena->status` before use. */
void jb_paged_take_cache(jb_paged_array *array, jb_arena *arena, uint64_t items,
                         uint64_t most_bytes);
/* Writes the cache back, after which its arena may be released. */
jb_status jb_paged_drop_cache(jb_paged_array *array);

/* An item, which is valid until the next call on this array. */
const void *jb_paged_read(jb_paged_array *array, uint64_t index);
void *jb_paged_edit(jb_paged_array *array, uint64_t index);

static inline uint64_t jb_paged_word(jb_paged_array *array, uint64_t index) {
    return *(const uint64_t *)jb_paged_read(array, index);
}

static inline void jb_set_paged_word(jb_paged_array *array, uint64_t index, uint64_t word) {
    *(uint64_t *)jb_paged_edit(array, index) = word;
}
