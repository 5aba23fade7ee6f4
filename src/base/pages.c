#include "base/pages.h"

#include "base/simulation.h"

#include <stdint.h>
#include <sys/mman.h>

enum { LONGEST_SHARING = 4 * JB_HUGE_PAGE, SHARED_MAPPING = 4 * LONGEST_SHARING };

/* The kernel backs only aligned ranges with huge pages, so map extra and cut the ends off. */
static char *map_aligned(size_t size, int advice) {
    char *start =
        mmap(NULL, size + JB_HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    size_t head = -(uintptr_t)start % JB_HUGE_PAGE;
    jb_unmap_pages(start, head);
    jb_unmap_pages(start + head + size, JB_HUGE_PAGE - head);
    madvise(start + head, size, advice);
    return start + head;
}

void *jb_map_pages(jb_spare_pages *spare, size_t size) {
    if (size > LONGEST_SHARING)
        return map_aligned(size, MADV_HUGEPAGE);
    if (size > spare->size) {
        jb_unmap_spare_pages(spare);
        /* Simulated ranks share one machine, where their barely used huge pages would add up. */
        spare->start =
            map_aligned(SHARED_MAPPING, jb_simulated() ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
        if (!spare->start)
            return NULL;
        spare->size = SHARED_MAPPING;
    }
    char *start = spare->start;
    *spare = (jb_spare_pages){start + size, spare->size - size};
    return start;
}

void jb_unmap_pages(void *start, size_t size) {
    if (size > 0)
        munmap(start, size);
}

void jb_unmap_spare_pages(jb_spare_pages *spare) {
    jb_unmap_pages(spare->start, spare->size);
    *spare = (jb_spare_pages){0};
}
