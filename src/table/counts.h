/* The words of order.h for a comparison whose sides count in different units. A count has 128 bits,
 * so none overflows but one that is compared with a wide decimal, and that stops beyond them all.
 */
#pragma once

#include "table/comparison.h"

/* An equality keeps the stored integers of one side, its anchor, as key words. The other side's
 * values become the anchor's, or match nothing. JB_SIDES where neither stores integers. */
jb_side jb_anchor_of(const jb_comparison *equality);

/* For the side that is not the anchor. `words` or `can_match` may be NULL. */
void jb_anchor_values(const jb_comparison *equality, jb_side side, const jb_batch *batch,
                      uint64_t *words, uint8_t *can_match);

/* 1 where an int64 holds every count of both sides, and else 2. */
size_t jb_count_word_count(const jb_comparison *comparison);
/* Also for two wide decimals that compare as stored. */
void jb_count_words(const jb_comparison *comparison, jb_side side, const jb_batch *batch,
                    size_t word, int64_t *words);
