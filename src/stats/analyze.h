/* Computes column statistics in parallel, in one pass over each rank's slice. */
#pragma once

#include "files/watch.h"
#include "source/source.h"

#include <jansson.h>

/* Collective. Analyses a stored `table` and saves the result in `path`, or in FILE.stats.json where
 * that is NULL, keeping what the file holds on other tables. On rank 0, `*entry` is the table's
 * entry as saved and `*saved_as` the file's name; the caller frees both. */
jb_status jb_analyze(const jb_comm *comm, jb_source *table, jb_watch *inputs, const char *path,
                     json_t **entry, char **saved_as);
