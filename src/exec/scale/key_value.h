/* One row's key, spelt in words that are equal exactly where the keys are, whatever the columns'
 * types and forms. A number takes two words; a string takes its length, and then its bytes. */
#pragma once

#include "table/text.h"

typedef struct {
    uint64_t *words; /* owned */
    size_t count, room;
} jb_key_value;

/* One value of a batch. */
typedef struct {
    const jb_schema *schema;
    const jb_column *column;
    jb_batch *batch;
    size_t row;
} jb_cell;

bool jb_is_null_cell(jb_cell cell);
/* A long double holds every 64-bit integer. */
long double jb_cell_number(jb_cell cell);
void jb_set_cell_number(jb_cell cell, long double number);
/* To a column that is at least as wide. */
jb_status jb_copy_cell(jb_cell from, jb_cell to);

/* Makes the key `count` words longer, and returns those, zeroed. */
uint64_t *jb_extend_key(jb_key_value *key, size_t count);
void jb_append_cell(jb_key_value *key, jb_cell cell);
uint64_t jb_hash_key(const jb_key_value *key);

/* Sets a cell to the value at word `*at` of a key, and moves past it. A string gets `suffix`. */
jb_status jb_set_cell_from_key(jb_cell cell, const jb_key_value *key, size_t *at, jb_text suffix);
