/* Turns values into 64-bit words that compare exactly across types, so that kernels need to compare
 * nothing but words: key words for equality, and order words for every operator. */
#pragma once

#include "table/comparison.h"

/* How many key words each side of an equality takes. */
size_t jb_key_word_count(const jb_comparison *equality);
/* Whether a column's lanes are the low bytes of its key words, and so need not travel twice. */
bool jb_key_words_keep_value(const jb_comparison *equality, jb_side side);
/* Key word number `word` of each row: a lane of `batch` itself, or else `buffer`, filled. Values
 * that can match are equal exactly when their key words are. */
const uint64_t *jb_key_words(const jb_schema *schema, const jb_comparison *equality, jb_side side,
                             const jb_batch *batch, size_t word, uint64_t *buffer);

/* Whether some value on this side can equal no value of the other side's type, as 2.5 can equal no
 * integer; and which rows hold one: their bytes in `can_match` are cleared. */
bool jb_has_unmatchable_values(const jb_comparison *equality, jb_side side);
void jb_clear_unmatchable(const jb_comparison *equality, jb_side side, const jb_batch *batch,
                          uint8_t *can_match);

/* The same for order words: values compare as their words do, signed and first word first. */
size_t jb_order_word_count(const jb_comparison *comparison);
const int64_t *jb_order_words(const jb_schema *schema, const jb_comparison *comparison,
                              jb_side side, const jb_batch *batch, size_t word, int64_t *buffer);

/* A string's lane, back from its order word. */
static inline uint64_t jb_text_of_order_word(int64_t word) {
    return __builtin_bswap64((uint64_t)word ^ (uint64_t)1 << 63);
}
