/* Refuses, before any work is done, outputs that could not be written or would destroy something.
 */
#pragma once

#include "base/words.h"
#include "cli/options.h"
#include "comm/comm.h"

/* Collective. Checks `--json`, `--output` and `--trace` against each other, against the files that
 * other options name, and against `tables`, which may be NULL. */
jb_status jb_check_outputs(const jb_comm *comm, const jb_options *options, const jb_words *tables);

/* Collective. Refuses a name that promises something else than an HDF5 file of `tables`. */
jb_status jb_check_hdf5_name(const jb_comm *comm, const char *path, const char *tables);
