/* Which keys a scaled dim has: some whole copies of the table, and one of a sample of its keys.
 *
 * The sample is stratified, by a key's rows, those that pass the filter, and whether fact has it.
 * Where it is all there is, the hottest keys are *pinned* in it, and fact's rows of the other keys
 * go to *heirs*: sampled keys that are not pinned, and have as many rows that pass. */
#pragma once

#include "exec/scale/census.h"

enum { JB_ROW_CLASSES = 48 };

typedef struct {
    uint64_t whole_copies, rows;
    uint64_t sampled_keys; /* that are not null; each one's `place` is its ordinal among them */
    /* By the class of a key's passing rows. A lost key's `place` is the orphans before its own. */
    struct {
        uint64_t first_heir, heirs, orphans;
    } classes[JB_ROW_CLASSES];
} jb_selection;

/* Marks the keys for as near to `rows` rows as whole keys come. The census must be awake. */
jb_selection jb_select_keys(jb_census *census, uint64_t rows);

/* The number of the key that takes one of a lost key's fact rows, or JB_NO_KEY if it is to miss. */
uint64_t jb_heir_of(jb_census *census, const jb_selection *selection, const jb_counted_key *lost,
                    uint64_t random);
