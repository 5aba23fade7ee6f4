/* Matches batches of the probe side against the build side, which comes in one block or several,
 * and remembers which rows found a partner until it is certain that they will find none. */
#pragma once

#include "join/range_index.h"

typedef enum { JB_BY_HASH, JB_BY_MERGE, JB_BY_LOOP, JB_BY_RANGE } jb_method;

static inline bool jb_matches_codes(jb_method method) {
    return method <= JB_BY_MERGE;
}

typedef struct {
    jb_emitter *emitter;
    jb_method method;
    jb_side build_side, probe_side;
    const jb_block *block;
    jb_rows build;
    bool last_block;
    bool needs_matched;    /* whether anything depends on which probe rows matched */
    uint64_t *build_marks; /* by position in the block; NULL where the join type needs none */
    uint64_t *probe_marks; /* by order of arrival; also NULL where there is one block */
    uint64_t probed;
    jb_arena *arena;
    size_t block_capacity;
    jb_range_index ranges; /* taken and built when they are first needed */
    bool has_built_ranges;
    jb_key_cache likely_keys; /* may have no slots; see join/likely_keys.h */
} jb_matching;

/* `probe_rows` is 0 where there will be one block, else at least the number that each will see. */
jb_status jb_matching_take(jb_arena *arena, jb_emitter *emitter, jb_method method,
                           jb_side build_side, size_t block_capacity, uint64_t probe_rows,
                           jb_matching *matching);

/* Each block must be followed by the same probe rows in the same order. */
void jb_matching_begin_block(jb_matching *matching, const jb_block *block, bool last);
/* Lanes come a batch at a time; packed rows in any number, and for a merge in sorted order. */
jb_status jb_match(jb_matching *matching, const jb_rows *probe);
/* Settles rows of a batch that match, against the only block, and sets `matched`. The others have
 * left no trace, and must come again by jb_match if they may have a partner. */
jb_status jb_match_early(jb_matching *matching, const jb_rows *probe, jb_row_bits *matched);
/* Matches all that `stream` gives, from its start. */
jb_status jb_match_all(jb_matching *matching, const jb_stream *stream);
/* Emits what the join type keeps of one of `shares` even shares of the block. */
jb_status jb_matching_end_block(jb_matching *matching, size_t share, size_t shares);

/* Builds it for this block if need be. False where there is no term for one, or no memory. */
bool jb_has_range_index(jb_matching *matching);

/* The ways to match one batch. They emit its pairs, mark the block, and set `matched` where
 * it is needed. */
jb_status jb_match_codes(jb_matching *matching, const jb_rows *probe, jb_row_bits *matched);
jb_status jb_match_likely(jb_matching *matching, const jb_rows *probe, jb_row_bits *matched);
jb_status jb_match_loop(jb_matching *matching, const jb_rows *probe, jb_row_bits *matched);
jb_status jb_match_ranges(jb_matching *matching, const jb_rows *probe, jb_row_bits *matched);
