/* Applies one side's filter. It runs before the final plan, which needs the number of rows left. */
#pragma once

#include "exec/relation.h"
#include "expr/evaluation.h"
#include "expr/filter.h"
#include "expr/predicate.h"

typedef struct {
    const jb_filter *filter;
    const jb_schema *schema;
    jb_predicate predicate;
    uint64_t passing_rows; /* on this rank */
    /* One bit per row of the slice. NULL without a filter, and where even that would take too much
     * memory, in which case each batch is tested again. */
    uint64_t *passing;
    jb_selector *selector; /* of a filter in SQL */
    jb_status status;      /* such a one can fail, and then does so in the first pass */
} jb_filtering;

jb_status jb_filter_relation(jb_relation *input, const jb_filter *filter, size_t batch_rows,
                             jb_arena *arena, jb_region *region, jb_filtering *filtering);

/* Which rows of `batch` pass. It starts at row `first` of the slice. */
jb_row_bits jb_passing_rows(jb_filtering *filtering, uint64_t first, const jb_batch *batch);
