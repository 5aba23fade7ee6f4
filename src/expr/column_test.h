/* A comparison of a column with a fixed value, made on the lanes as they are stored. Private to
 * this layer. */
#pragma once

#include "expr/evaluation.h"

typedef struct {
    const jb_column *column;
    const uint8_t *lane_widths; /* of the column's */
    jb_operator op;
    jb_wide least, most; /* of an integer; with JB_NOT_EQUAL, the one that is left out */
    uint64_t *words;     /* of a string, by lane */
} jb_column_test;

/* For the rows where a comparison has the value `wanted`. False where it is not of this kind. */
bool jb_make_column_test(const jb_evaluation *evaluation, const jb_expr *comparison, bool wanted,
                         jb_column_test *test);
/* Makes `test` demand both, if one range can. */
bool jb_merge_column_tests(jb_column_test *test, const jb_column_test *other);
void jb_apply_column_test(const jb_kernels *kernels, const jb_column_test *test,
                          const jb_batch *batch, jb_selection_vector *picks);
