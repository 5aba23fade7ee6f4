/* The part of a join's condition that is no comparison of two columns. It is tested on a batch that
 * has a row for each pair. */
#pragma once

#include "expr/evaluation.h"
#include "join/fetch.h"

/* Rows picked from the two sides; a NULL list of picks means the first `count` rows. */
typedef struct {
    const jb_rows *rows[JB_SIDES];
    const uint32_t *picks[JB_SIDES];
    size_t count;
    const uint64_t *selected; /* if not NULL, a bitmap of the pairs that count; see jb_sink */
} jb_pairs;

/* Must stay where it is. */
typedef struct {
    jb_region region;
    jb_schema schema;
    jb_wanted wanted[JB_SIDES];
    jb_batch batch;
    jb_selector *selector; /* NULL where the join has no such condition */
} jb_pair_condition;

/* Close it even on failure. */
jb_status jb_pair_condition_open(jb_arena *arena, const jb_fetcher fetchers[JB_SIDES],
                                 jb_pair_condition *condition);
void jb_pair_condition_close(jb_pair_condition *condition);

/* Narrows `passing`, which lists some of the pairs. */
jb_status jb_test_condition(jb_pair_condition *condition, jb_fetcher fetchers[JB_SIDES],
                            const jb_pairs *pairs, jb_selection_vector *passing);
