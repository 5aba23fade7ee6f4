/* Reads names out of the small text pickles (protocol 0) that pandas keeps in attributes. The
 * functions are pure, take any bytes, and run nothing that the pickle asks for. */
#pragma once

#include "base/words.h"

/* Appends the strings and numbers in a list, however nested, as UTF-8 text. The parts of a tuple of
 * such values are joined by dots. False for a malformed pickle and for one that holds other
 * objects. The caller frees `names` either way. */
bool jb_parse_pandas_names(const char *pickle, size_t length, jb_words *names);

/* The string or number that a dictionary, however nested, has for `key`, or NULL. The caller frees
 * it. */
char *jb_parse_pandas_entry(const char *pickle, size_t length, const char *key);

/* The time zone that a table's `info` has for `member`, or without one, the zone that is pickled.
 * "UTC" for a zone without a name, and NULL for none. The caller frees it. */
char *jb_parse_pandas_zone(const char *pickle, size_t length, const char *member);
