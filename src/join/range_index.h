/* Narrows the rows of a block by up to two comparisons, without looking at each.
 *
 * The rows of each key are sorted by the first, so those that pass it lie side by side. A tree over
 * their values for the second then leads from one that passes to the next. For a point in
 * intervals, these are the starts and the ends; a long interval costs no more than a short one.
 * Values of several words are replaced by their ranks. */
#pragma once

#include "join/block.h"
#include "join/emit.h"

typedef struct {
    int64_t value;     /* of the first axis while they are sorted, and then the tree's */
    uint32_t position; /* in the block */
    uint32_t greater;  /* one past the nearest entry before it with a greater value; or 0 */
} jb_range_entry;

/* One of the emitter's residuals. */
typedef struct {
    size_t term;
    jb_operator op;   /* with the block's value on the left */
    int64_t *values;  /* by position; those of the first axis then give way to its tree */
    int64_t *kept;    /* where values are ranked, those of all rows; else NULL */
    uint32_t *ranked; /* and their positions in order */
} jb_range_axis;

typedef struct {
    jb_emitter *emitter;
    jb_side side;
    jb_range_axis axes[2];
    size_t axis_count, count;
    jb_range_entry *entries, *scratch; /* the second then holds the tree */
    jb_line_tree sorted;               /* the first axis */
    jb_line_tree tree; /* the second, as values that pass where they reach a bound */
} jb_range_index;

/* 0 where the join has no term to index. */
uint64_t jb_range_index_bytes(const jb_packing *packing, uint64_t capacity);
/* Check `arena->status` before use. */
void jb_range_index_take(jb_arena *arena, jb_emitter *emitter, jb_side side, size_t capacity,
                         jb_range_index *index);
/* `entries` are those of a sorted block, or NULL where the rows have no key. */
void jb_range_index_build(jb_range_index *index, const jb_rows *rows, const jb_entry *entries);

/* For each row of a batch, where to search. Of the entries from `first` to `end`, those before
 * `low` are below its value, and those from `high` on above. */
typedef struct {
    uint32_t first[JB_BATCH_ROWS], end[JB_BATCH_ROWS]; /* set by the caller */
    uint32_t low[JB_BATCH_ROWS], high[JB_BATCH_ROWS];
    uint64_t bounds[JB_BATCH_ROWS]; /* for the tree */
} jb_range_searches;

void jb_range_index_locate(const jb_range_index *index, const jb_rows *probe,
                           jb_range_searches *searches);
