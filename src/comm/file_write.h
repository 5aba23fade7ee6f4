/* Writing to a file that a library has opened with MPI-IO. */
#pragma once

#include "base/status.h"

#include <stddef.h>
#include <stdint.h>

/* `handle` points to its MPI_File, and `name` is for the message. Takes under 2 GiB at a time. */
jb_status jb_write_at(void *handle, const char *name, uint64_t offset, const void *data,
                      size_t bytes);
