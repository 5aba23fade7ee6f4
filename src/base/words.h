/* Lists of words: owning them, looking one up, and suggesting the one that was meant. */
#pragma once

#include "base/status.h"

#include <stddef.h>

typedef struct {
    char **items; /* owned */
    size_t count;
} jb_words;

/* Appends a copy of the first `length` bytes of `text`. */
void jb_words_add(jb_words *words, const char *text, size_t length);
bool jb_words_contain(const jb_words *words, const char *word);
void jb_words_free(jb_words *words);

/* "a, b, c", cut short with a count where the list is long. The caller frees it. */
char *jb_list_words(const char *const *words, size_t count);

/* The word that `given` most likely misspells, or NULL. */
const char *jb_nearest_word(const char *given, const char *const *words, size_t count);

/* Finds `given`, which may be Spark's spelling, among `words`; or fails with JB_USAGE, listing them
 * and suggesting one. */
jb_status jb_choose_word(const char *what, const char *given, const char *const *words,
                         size_t count, int *index);

/* Replaces control characters, which a terminal would obey, with `?`. */
void jb_make_printable(char *text);

/* The path as one word of a shell's command, and never an option. The caller frees it. */
char *jb_path_for_shell(const char *path);
