/* Memory in two kinds: table data and join state draw on a budget; small bookkeeping does not. */
#pragma once

#include "base/pages.h"
#include "base/status.h"

#include <stddef.h>
#include <stdint.h>

/* Bookkeeping: zeroed, released with free(). The process ends if even this much is not there. */
void *jb_new(size_t count, size_t size);
void *jb_resize(void *items, size_t count, size_t size);
char *jb_format(const char *format, ...) JB_PRINTF(1);

typedef struct jb_allocation jb_allocation;

/* One rank's allowance. Released blocks stay mapped for reuse, since the first touch of a page is
 * dear, and are given back to the system before `used + idle` could pass `limit`. */
typedef struct {
    uint64_t limit, used, peak, idle;
    uint64_t reserved; /* promised to an owner that takes it later; not counted as used */
    jb_allocation *idle_blocks;
    jb_spare_pages spare;
} jb_budget;

static inline uint64_t jb_budget_free(const jb_budget *budget) {
    return budget->limit - budget->used - budget->reserved;
}

/* Counts memory that was obtained elsewhere, such as a share of an MPI window. */
jb_status jb_budget_charge(jb_budget *budget, uint64_t bytes);
void jb_budget_refund(jb_budget *budget, uint64_t bytes);
/* Gives the idle blocks back to the system. */
void jb_budget_trim(jb_budget *budget);

/* Part of a budget, set aside for an owner that takes it while others run. */
typedef struct {
    jb_budget *budget;
    uint64_t bytes;
} jb_reservation;

/* Of `bytes`, or of what is free. Give it 0 to end it. Takes one that is zeroed but for its budget.
 */
void jb_reserve(jb_reservation *reservation, uint64_t bytes);

/* Owns blocks that are released together. Start one as `jb_arena arena = {.budget = budget}`.
 * After a failure `status` stays set, so that several takes need one check. */
typedef struct {
    jb_budget *budget;
    jb_allocation *blocks;
    jb_status status;
} jb_arena;

/* Uninitialised and aligned to a cache line; NULL on failure. */
void *jb_take(jb_arena *arena, size_t count, size_t size);
void *jb_take_zeroed(jb_arena *arena, size_t count, size_t size);
/* Returns every block to the budget, and leaves the arena ready for use again. */
void jb_arena_release(jb_arena *arena);
