/* In a semi or anti join on equalities alone, one right row of a key does the work of all. Dropping
 * the others keeps a key that is huge on both sides from taking a pass over one side for each block
 * of the other. */
#pragma once

#include "exec/shuffle/store.h"

static inline bool jb_right_repeats_add_nothing(const jb_packing *packing) {
    return jb_is_existence_join(packing->join->how) && !jb_has_residuals(packing);
}

/* Copies packed rows to `store`, leaving out those whose key was seen recently. */
jb_status jb_copy_without_repeats(const jb_stream *stream, size_t key_words, jb_store *store);
