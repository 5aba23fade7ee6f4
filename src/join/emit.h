/* Turns matching rows into result batches. The six join types are known here and nowhere else: each
 * is a choice of whether pairs appear, and of which rows of each side appear alone. */
#pragma once

#include "expr/predicate.h"
#include "join/pair_condition.h"

typedef enum { JB_KEEP_NONE, JB_KEEP_MATCHED, JB_KEEP_UNMATCHED } jb_keep;

typedef struct {
    const jb_kernels *kernels;
    const jb_packing *packing;
    bool emits_pairs;
    jb_keep keeps[JB_SIDES];
    jb_sink sink;

    jb_fetcher fetchers[JB_SIDES];
    jb_wanted compared[JB_SIDES], paired[JB_SIDES], alone[JB_SIDES];
    jb_predicate residuals;
    jb_pair_condition condition;
    jb_batch result;
    uint8_t *all_null;
    uint64_t failed_pairs; /* of equal keys, or from a range index */
    bool is_quiet;         /* an earlier run has given the warning */
    uint64_t **widened;    /* one lane per key: for a string that is wider in the result */
} jb_emitter;

/* Close it even on failure. */
jb_status jb_emitter_take(jb_arena *arena, const jb_kernels *kernels, const jb_packing *packing,
                          const jb_coding *coding, jb_sink sink, jb_emitter *emitter);
void jb_emitter_close(jb_emitter *emitter);

/* Which of up to a batch of pairs, whose codes are equal, satisfy the whole condition. */
jb_status jb_test_pairs(jb_emitter *emitter, const jb_pairs *pairs, jb_selection_vector *passing);
/* Whether that can be other than all of them. */
bool jb_pairs_need_testing(const jb_emitter *emitter);

/* About a second's worth. */
#define JB_MANY_FAILED_PAIRS ((uint64_t)1 << 28)
/* Warns, once, when they come to that many. */
void jb_note_failed_pairs(jb_emitter *emitter, uint64_t count);

/* Up to a batch of pairs that match. Does nothing in a semi or anti join. */
jb_status jb_emit_pairs(jb_emitter *emitter, const jb_pairs *pairs);

/* Emits those of up to a batch of rows that the join type keeps, given which found a match. */
jb_status jb_emit_settled(jb_emitter *emitter, jb_side side, const jb_rows *rows,
                          const uint64_t *matched);
