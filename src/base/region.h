/* Bookkeeping that is freed all at once, such as the trees of a query. Starts zeroed. */
#pragma once

#include "base/status.h"

#include <stddef.h>

typedef struct {
    struct jb_region_block *last;
} jb_region;

/* Zeroed, and aligned for any type. */
void *jb_region_new(jb_region *region, size_t count, size_t size);
void *jb_region_copy(jb_region *region, const void *items, size_t count, size_t size);
char *jb_region_format(jb_region *region, const char *format, ...) JB_PRINTF(2);
/* A copy, which ends in "..." where the text has more than `most` bytes. */
char *jb_shortened(jb_region *region, const char *text, int most);
/* The array with room for one more than `count` items. It must have been grown so from none. */
void *jb_region_grow(jb_region *region, void *items, size_t count, size_t size);
void jb_region_free(jb_region *region);
