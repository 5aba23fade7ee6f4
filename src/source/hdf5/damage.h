/* Two defences against damaged files, which HDF5 trusts: 1.10 overruns buffers or loops for ever
 * on one changed byte. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `bytes` of `data` were read at `offset` of a file whose lengths take 8 bytes. Tells whether they
 * start a heap of strings whose entries do not add up. */
bool jb_starts_damaged_heap(int descriptor, uint64_t offset, const void *data, size_t bytes);

/* Says which table HDF5 is about to read, or NULL once it has. A crash in between names the table,
 * removes staged files and exits at once. Open MPI's own handler can hang on a corrupt malloc. */
void jb_blame_crashes_on(const char *table);
