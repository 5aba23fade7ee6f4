#include "exec/scale/paged_array.h"

#include "base/numbers.h"

#include <string.h>

enum { PAGE_BYTES = 1024 };

typedef struct jb_cached_page {
    uint64_t number;
    bool is_edited;
    _Alignas(uint64_t) char bytes[PAGE_BYTES];
} page;

void jb_paged_take_cache(jb_paged_array *array, jb_arena *arena, uint64_t items,
                         uint64_t most_bytes) {
    array->page_count =
        1 + jb_min(items * array->item_bytes / PAGE_BYTES, most_bytes / sizeof(page));
    array->pages = jb_take(arena, array->page_count, sizeof(page));
    for (size_t i = 0; array->pages && i < array->page_count; i++) {
        array->pages[i].number = UINT64_MAX;
        array->pages[i].is_edited = false;
    }
}

static void write_back(jb_paged_array *array, page *cached) {
    uint64_t start = cached->number * PAGE_BYTES, offset = 0;
    if (!cached->is_edited)
        return;
    cached->is_edited = false;
    if (array->status == JB_OK && start >= array->file.size)
        array->status = jb_spill_extend(&array->file, start + PAGE_BYTES, &offset);
    if (array->status == JB_OK)
        array->status = jb_spill_write(&array->file, start, PAGE_BYTES, cached->bytes);
}

jb_status jb_paged_drop_cache(jb_paged_array *array) {
    for (size_t i = 0; array->pages && i < array->page_count; i++)
        write_back(array, &array->pages[i]);
    array->pages = NULL;
    return array->status;
}

static void *item_at(jb_paged_array *array, uint64_t index, bool edits) {
    uint64_t offset = index * array->item_bytes, number = offset / PAGE_BYTES;
    page *cached = &array->pages[number % array->page_count];
    if (cached->number != number) {
        write_back(array, cached);
        cached->number = number;
        memset(cached->bytes, 0, PAGE_BYTES);
        if (array->status == JB_OK && offset < array->file.size)
            array->status =
                jb_spill_read(&array->file, number * PAGE_BYTES, PAGE_BYTES, cached->bytes);
    }
    cached->is_edited |= edits;
    return cached->bytes + offset % PAGE_BYTES;
}

const void *jb_paged_read(jb_paged_array *array, uint64_t index) {
    return item_at(array, index, false);
}

void *jb_paged_edit(jb_paged_array *array, uint64_t index) {
    return item_at(array, index, true);
}
