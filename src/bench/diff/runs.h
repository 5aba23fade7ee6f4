/* The timed runs of a sweep folder or a record, reduced to what a diff needs. */
#pragma once

#include "base/words.h"
#include "comm/comm.h"

#include <jansson.h>

/* Collective. On rank 0, `*runs` gets an object for each run:
 *
 *   join       the join, and the rows and columns of its tables
 *   data       the generator's options, or the names of the tables' files without their folders
 *   setup      all else that can change a time, by its path in the record
 *   result     of this run, or if it did not fit of another on the same data; or null
 *   is_alone   whether it is of `run`, which picks one strategy
 *   measured   what a diff's record says of it
 *   samples, phases
 *
 * `files` gets those that must not be replaced. The caller frees both, even on failure. */
jb_status jb_read_runs(const jb_comm *comm, const char *path, json_t **runs, jb_words *files);

/* The fields in which two set-ups differ, each with its two values. What only one of the records
 * could have recorded is left out. */
json_t *jb_setup_differences(const json_t *before, const json_t *after);
