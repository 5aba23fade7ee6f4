/* What a group keeps for the aggregate functions. Calls share what they can: sum and avg a sum, and
 * all a count of rows where their argument has no nulls. Exact sums have 128 bits for each lane, so
 * no order of adding overflows, and only a final value can. */
#pragma once

#include "exec/word_format.h"
#include "expr/aggregate_function.h"

typedef enum { JB_COUNTING, JB_SUMMING, JB_KEEPING_LEAST, JB_KEEPING_GREATEST } jb_accumulation;

typedef struct {
    jb_accumulation kind;
    const jb_attribute *argument; /* NULL for a count of rows */
    const jb_attribute
        *distinct_of; /* the argument whose distinct values it gets, or NULL for all rows */
    const jb_column *column;
    size_t offset;
    jb_word_format format; /* of a least or greatest value, in which the one to keep is greater */
} jb_accumulator;

/* A call's result is made of these. Either may be NULL. */
typedef struct {
    const jb_accumulator *count, *value;
} jb_call_state;

typedef struct {
    const jb_kernels *kernels;
    const jb_aggregate_call *calls;
    jb_accumulator *items; /* owned, as the next is */
    jb_call_state *states; /* by call */
    size_t count;
    size_t words;     /* of a group, with its key */
    uint64_t **lanes; /* room for a batch of any one's words */
} jb_accumulators;

/* The column that a call's argument must have in the batches, which may then have no validity lane.
 */
jb_column jb_argument_column(const jb_aggregate_call *call, const jb_column *given);
jb_column jb_result_column(const jb_aggregate_call *call, const jb_column *given, bool has_keys);

/* `arguments` has the column of each call, or NULL. Check the arena's status before use. */
void jb_accumulators_take(jb_arena *arena, const jb_word_format *keys,
                          const jb_aggregate_call *calls, const jb_column *const *arguments,
                          size_t call_count, size_t batch_rows, jb_accumulators *accumulators);
void jb_accumulators_free(jb_accumulators *accumulators);

/* Adds each row to its group. */
void jb_accumulate(const jb_accumulators *accumulators, const jb_attribute *distinct_of,
                   const jb_batch *batch, uint64_t *const *groups);
/* The same for rows that are groups themselves; it skips those whose group is NULL. */
void jb_merge_groups(const jb_accumulators *accumulators, const uint64_t *rows, size_t count,
                     uint64_t *const *groups);
/* Fills the lanes of one call's result column. */
jb_status jb_finish_call(const jb_accumulators *accumulators, size_t call, const jb_column *column,
                         const uint64_t *groups, size_t count, void *const *lanes);
