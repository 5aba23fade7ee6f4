/* Chooses how wide a string column's lanes are, from the lengths of its values. Pure. */
#pragma once

#include "table/text.h"

enum { JB_LENGTH_CLASSES = 34 };

/* Values by the lanes that they need; the last class has all that need more. Tallies add up field
 * by field, except for `longest`. */
typedef struct {
    uint64_t counts[JB_LENGTH_CLASSES], bytes[JB_LENGTH_CLASSES];
    uint64_t with_zero_bytes; /* inside them */
    uint64_t longest;
} jb_length_tally;

void jb_tally_length(jb_length_tally *tally, uint64_t length, uint64_t times);
void jb_merge_tallies(jb_length_tally *tally, const jb_length_tally *other);

/* The width at which these values should overflow, or 0 where padding them all costs little. */
size_t jb_overflow_width(const jb_length_tally *tally);

/* Those that are long at a width. */
typedef struct {
    uint64_t count, bytes;
} jb_long_values;

jb_long_values jb_long_values_at(const jb_length_tally *tally, size_t overflow_width);

/* The memory in which a store holds them without spilling. */
uint64_t jb_text_store_bytes(jb_long_values values);

/* Gives a column, of which `tally` counts all values, the form that jb_overflow_width chose for it
 * or for the columns that it must equal. */
void jb_apply_text_form(const jb_length_tally *tally, size_t overflow_width, jb_column *column);

/* Whether a file should hold `rows` of the column's values at their own lengths, and not padded. */
bool jb_pads_wastefully(const jb_column *column, uint64_t rows);
