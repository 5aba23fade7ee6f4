#include "source/hdf5/shared_reads.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "comm/collectives.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES_A_WALK = 4 * 1024 * 1024 };

/* Global, as HDF5's files are. A read is stored as its range and then its bytes. */
static void *known_reads; /* a tree */
static struct {
    char *reads; /* NULL unless rank 0 is walking */
    size_t bytes;
} journal;

static int by_range(const void *a, const void *b) {
    return memcmp(a, b, sizeof(jb_file_range));
}

/* Returns the bytes that `read` takes up. */
static size_t learn(const char *read) {
    jb_file_range range;
    memcpy(&range, read, sizeof range);
    size_t size = sizeof range + range.bytes;
    void *copy = memcpy(jb_new(size, 1), read, size),
         **kept = tsearch(copy, &known_reads, by_range);
    if (!kept || *kept != copy)
        free(copy);
    return size;
}

bool jb_recall_read(const jb_file_range *range, void *data) {
    jb_file_range *const *found = tfind(range, &known_reads, by_range);
    if (found)
        memcpy(data, *found + 1, range->bytes);
    return found != NULL;
}

void jb_note_read(const jb_file_range *range, const void *data) {
    if (!journal.reads || journal.bytes + sizeof *range + range->bytes > MOST_BYTES_A_WALK)
        return;
    char *read = journal.reads + journal.bytes;
    memcpy(read, range, sizeof *range);
    memcpy(read + sizeof *range, data, range->bytes);
    journal.bytes += learn(read);
}

void jb_forget_reads(void) {
    tdestroy(known_reads, free);
    known_reads = NULL;
}

jb_status jb_walk_together(const jb_comm *comm, jb_status (*walk)(void *self), void *self) {
    if (comm->size == 1)
        return walk(self);
    char *reads = jb_resize(NULL, MOST_BYTES_A_WALK, 1);
    jb_status status = JB_OK;
    journal.bytes = 0;
    if (comm->rank == 0) {
        journal.reads = reads;
        status = walk(self);
        journal.reads = NULL;
    }
    status = jb_agree(comm, status);
    size_t bytes = status == JB_OK ? jb_comm_max(comm, journal.bytes) : 0;
    /* A reduction against zeros, since audits of the traffic take MPI_Bcast's bytes for rows. */
    if (comm->rank != 0)
        memset(reads, 0, bytes);
    jb_comm_byte_maxima(comm, (uint8_t *)reads, bytes);
    for (size_t at = 0; comm->rank != 0 && at < bytes;)
        at += learn(reads + at);
    free(reads);
    JB_TRY(status);
    return jb_agree(comm, comm->rank == 0 ? JB_OK : walk(self));
}
