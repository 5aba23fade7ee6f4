/* Spares the file system every rank's walk of the same metadata.
 *
 * Rank 0 walks first and hands the others the bytes that it read. They then make the same calls to
 * HDF5, and source/hdf5/file_driver.h answers their reads from those bytes. A rank reads for itself
 * whatever it was not handed, such as a file that is not the very one that rank 0 saw. */
#pragma once

#include "comm/comm.h"

#include <stdint.h>

/* A range of one version of one file. It has no device number, since those differ between nodes. */
typedef struct {
    uint64_t inode, file_bytes, modified; /* the last in nanoseconds */
    uint64_t offset, bytes;
} jb_file_range;

/* Collective. Has every rank call `walk`, unless it fails on rank 0, and agrees on the status. */
jb_status jb_walk_together(const jb_comm *comm, jb_status (*walk)(void *self), void *self);

/* For the driver. The first returns false for bytes that this rank must read. */
bool jb_recall_read(const jb_file_range *range, void *data);
void jb_note_read(const jb_file_range *range, const void *data);
void jb_forget_reads(void);
