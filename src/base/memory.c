#include "base/memory.h"

#include "base/numbers.h"
#include "base/units.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* AddressSanitizer cannot see the bounds of blocks that we map and reuse unless it is told. */
#ifdef JB_SANITIZE
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(data, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(data, size) ((void)0)
#endif

enum { CACHE_LINE = 64, SMALLEST_MAPPING = 64 * 1024 };

struct jb_allocation {
    jb_allocation *next;
    void *data;
    size_t size;
};

static void *or_exit(void *pointer) {
    if (!pointer) {
        fputs("joinbench: the system is out of memory\n", stderr);
        _Exit(EXIT_FAILURE);
    }
    return pointer;
}

void *jb_new(size_t count, size_t size) {
    return or_exit(calloc(jb_max(count, 1), size));
}

void *jb_resize(void *items, size_t count, size_t size) {
    return or_exit(reallocarray(items, jb_max(count, 1), size));
}

char *jb_format(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return or_exit(length < 0 ? NULL : text);
}

static void drop_idle_block(jb_budget *budget) {
    jb_allocation *block = budget->idle_blocks;
    budget->idle_blocks = block->next;
    budget->idle -= block->size;
    ASAN_UNPOISON_MEMORY_REGION(block->data, block->size);
    jb_unmap_pages(block->data, block->size);
    free(block);
}

void jb_budget_trim(jb_budget *budget) {
    while (budget->idle_blocks)
        drop_idle_block(budget);
    jb_unmap_spare_pages(&budget->spare);
}

jb_status jb_budget_charge(jb_budget *budget, uint64_t bytes) {
    if (bytes > jb_budget_free(budget))
        return jb_fail(JB_NO_MEMORY,
                       "%s more do not fit the memory limit of %s per rank, of which %s are in "
                       "use; raise --memory-limit or add ranks",
                       jb_size_text(bytes).text, jb_size_text(budget->limit).text,
                       jb_size_text(budget->used).text);
    budget->used += bytes;
    budget->peak = jb_max(budget->peak, budget->used);
    while (budget->idle > jb_budget_free(budget))
        drop_idle_block(budget);
    return JB_OK;
}

void jb_budget_refund(jb_budget *budget, uint64_t bytes) {
    budget->used -= bytes;
}

void jb_reserve(jb_reservation *reservation, uint64_t bytes) {
    jb_budget *budget = reservation->budget;
    budget->reserved -= reservation->bytes;
    reservation->bytes = jb_min(bytes, jb_budget_free(budget));
    budget->reserved += reservation->bytes;
}

static jb_allocation *unlink_idle_block(jb_budget *budget, size_t size) {
    for (jb_allocation **link = &budget->idle_blocks; *link; link = &(*link)->next) {
        jb_allocation *block = *link;
        if (block->size == size) {
            *link = block->next;
            budget->idle -= size;
            return block;
        }
    }
    return NULL;
}

static jb_status obtain_block(jb_budget *budget, size_t size, jb_allocation **block) {
    *block = unlink_idle_block(budget, size);
    JB_TRY(jb_budget_charge(budget, size)); /* cannot fail for an idle block: it was counted */
    if (*block)
        return JB_OK;
    void *data = size >= SMALLEST_MAPPING ? jb_map_pages(&budget->spare, size)
                                          : aligned_alloc(CACHE_LINE, size);
    if (!data) {
        jb_budget_refund(budget, size);
        return jb_fail(JB_NO_MEMORY, "the system refused %s of memory; set a lower --memory-limit",
                       jb_size_text(size).text);
    }
    *block = jb_new(1, sizeof **block);
    **block = (jb_allocation){.data = data, .size = size};
    return JB_OK;
}

void *jb_take(jb_arena *arena, size_t count, size_t size) {
    if (arena->status != JB_OK)
        return NULL;
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        bytes = SIZE_MAX / 2;
    size_t rounded =
        jb_round_up(jb_max(bytes, 1), bytes >= SMALLEST_MAPPING ? JB_PAGE : CACHE_LINE);
    jb_allocation *block = NULL;
    arena->status = obtain_block(arena->budget, rounded, &block);
    if (arena->status != JB_OK)
        return NULL;
    block->next = arena->blocks;
    arena->blocks = block;
    ASAN_POISON_MEMORY_REGION(block->data, block->size);
    ASAN_UNPOISON_MEMORY_REGION(block->data, bytes);
    return block->data;
}

void *jb_take_zeroed(jb_arena *arena, size_t count, size_t size) {
    void *data = jb_take(arena, count, size);
    return data ? memset(data, 0, count * size) : NULL;
}

void jb_arena_release(jb_arena *arena) {
    jb_budget *budget = arena->budget;
    while (arena->blocks) {
        jb_allocation *block = arena->blocks;
        arena->blocks = block->next;
        jb_budget_refund(budget, block->size);
        if (block->size < SMALLEST_MAPPING) {
            free(block->data);
            free(block);
            continue;
        }
        ASAN_POISON_MEMORY_REGION(block->data, block->size);
        block->next = budget->idle_blocks;
        budget->idle_blocks = block;
        budget->idle += block->size;
    }
    arena->status = JB_OK;
}
