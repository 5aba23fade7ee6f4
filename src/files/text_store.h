/* Keeps long values by their ids (see table/text.h), each once. The values and the hash table on
 * them are in memory as far as an allowance goes, and beyond it in a spill file. */
#pragma once

#include "base/meter.h"
#include "files/spill_file.h"
#include "table/text_form.h"

typedef struct {
    jb_texts texts;
    jb_meter *meter; /* or NULL */
    jb_arena value_arena, table_arena;
    uint64_t allowance, reserved; /* in all, and what is left of it */
    jb_spill_file file;

    struct jb_text_entry *entries; /* NULL where the table is in the file */
    uint64_t table_offset, slots, count, bytes;
    char *room, *room_end; /* for further values */
    struct {
        char *bytes; /* owned */
        size_t size;
    } read_back[2];
    unsigned turn;
} jb_text_store;

/* Sets up to `allowance` bytes of the budget aside. The store must stay where it is. */
void jb_text_store_open(jb_budget *budget, uint64_t allowance, const char *spill_folder,
                        jb_meter *meter, jb_text_store *store);
/* Gives back what the store has not taken of its allowance. */
void jb_text_store_seal(jb_text_store *store);
/* Forgets all values, and keeps the allowance. */
void jb_text_store_clear(jb_text_store *store);
/* Takes a zeroed store too. */
void jb_text_store_close(jb_text_store *store);

/* Adds the bytes from `offset` on of a value of `length`. Parts come in order, though several
 * copies of a value may come in turns. */
jb_status jb_text_store_add_part(jb_text_store *store, jb_text_id id, size_t length, size_t offset,
                                 jb_text part);
/* Fails if the store has another value under this id. */
jb_status jb_text_store_check(jb_text_store *store, jb_text_id id, jb_text text);
/* The first id from slot `*cursor` on, which starts at 0 and is moved past it. False at the end. */
bool jb_text_store_next(jb_text_store *store, uint64_t *cursor, jb_text_id *id);
