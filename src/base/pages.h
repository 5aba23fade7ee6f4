/* Memory straight from the kernel, in huge pages where it gives them. One fault for 2 MiB costs a
 * fraction of 512 small ones, which would otherwise be most of a small join's first run. */
#pragma once

#include <stddef.h>

enum { JB_PAGE = 4096, JB_HUGE_PAGE = 2 * 1024 * 1024 };

/* What is left of the mapping that short blocks share. Starts zeroed. */
typedef struct {
    char *start;
    size_t size;
} jb_spare_pages;

/* `size` is a multiple of JB_PAGE. NULL if the system refuses. */
void *jb_map_pages(jb_spare_pages *spare, size_t size);
void jb_unmap_pages(void *start, size_t size);
void jb_unmap_spare_pages(jb_spare_pages *spare);
