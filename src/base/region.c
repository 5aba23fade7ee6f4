#include "base/region.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct jb_region_block {
    struct jb_region_block *before;
    max_align_t items[];
};

void *jb_region_new(jb_region *region, size_t count, size_t size) {
    struct jb_region_block *block = jb_new(1, sizeof *block + count * size);
    block->before = region->last;
    region->last = block;
    return block->items;
}

void *jb_region_copy(jb_region *region, const void *items, size_t count, size_t size) {
    void *copy = jb_region_new(region, count, size);
    return count > 0 ? memcpy(copy, items, count * size) : copy;
}

char *jb_region_format(jb_region *region, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = jb_region_new(region, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *jb_region_grow(jb_region *region, void *items, size_t count, size_t size) {
    bool is_full = (count & (count - 1)) == 0;
    if (!is_full)
        return items;
    void *larger = jb_region_new(region, count > 0 ? 2 * count : 1, size);
    return count > 0 ? memcpy(larger, items, count * size) : larger;
}

void jb_region_free(jb_region *region) {
    while (region->last) {
        struct jb_region_block *before = region->last->before;
        free(region->last);
        region->last = before;
    }
}

char *jb_shortened(jb_region *region, const char *text, int most) {
    if (strlen(text) <= (size_t)most)
        return jb_region_format(region, "%s", text);
    while (most > 0 && (text[most] & 0xc0) == 0x80) /* within a UTF-8 character */
        most--;
    return jb_region_format(region, "%.*s...", most, text);
}
