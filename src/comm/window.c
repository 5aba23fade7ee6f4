/* A window is a mapped file of /dev/shm, as MPI's are. MPI_Win_allocate_shared itself cannot serve:
 * where it fails on one rank, it leaves the others waiting inside it. */
#include "comm/window.h"

#include "base/numbers.h"
#include "base/units.h"
#include "comm/collectives.h"
#include "comm/communicators.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define SHARED_FOLDER "/dev/shm"

uint64_t jb_window_room(const jb_comm *comm) {
    struct statvfs space;
    uint64_t room =
        statvfs(SHARED_FOLDER, &space) == 0 ? space.f_bavail * space.f_frsize / 10 * 9 : UINT64_MAX;
    return jb_comm_min(comm, room);
}

static jb_status cannot_share(uint64_t bytes, int error) {
    return jb_fail(JB_FAILED,
                   "could not share %s on a node through " SHARED_FOLDER
                   ": %s; use --broadcast-scope rank",
                   jb_size_text(bytes).text, strerror(error));
}

static jb_status map(const char *path, uint64_t bytes, jb_window *window) {
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return cannot_share(bytes, errno);
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    int error = errno;
    close(file);
    if (memory == MAP_FAILED)
        return cannot_share(bytes, error);
    *window = (jb_window){memory, bytes};
    return JB_OK;
}

/* Without this, a write to a full folder would be a SIGBUS. */
static jb_status reserve(int file, uint64_t bytes) {
    int error = EINTR;
    while (error == EINTR)
        error = posix_fallocate(file, 0, (off_t)bytes);
    return error ? cannot_share(bytes, error) : JB_OK;
}

jb_status jb_window_resize(const jb_comm *comm, uint64_t bytes, jb_window *window) {
    bytes = jb_max(bytes, 1);
    if (window->bytes == bytes)
        return JB_OK;
    jb_window_free(window);
    char path[] = SHARED_FOLDER "/joinbench-XXXXXX";
    int file = comm->node_rank == 0 ? mkstemp(path) : -1;
    jb_status status =
        jb_agree(comm, comm->node_rank == 0 && file < 0 ? cannot_share(bytes, errno) : JB_OK);
    if (status == JB_OK) {
        jb_comm_share_on_node(comm, path, sizeof path);
        status = jb_agree(comm, map(path, bytes, window));
    }
    if (file >= 0) {
        unlink(path); /* while it is still empty, so that a killed job leaves no memory behind */
        status = status == JB_OK ? reserve(file, bytes) : status;
        close(file);
    }
    status = jb_agree(comm, status);
    if (status != JB_OK)
        jb_window_free(window);
    return status;
}

void jb_window_sync(const jb_comm *comm) {
    atomic_thread_fence(memory_order_seq_cst);
    MPI_Barrier(comm->mpi->node);
    atomic_thread_fence(memory_order_seq_cst);
}

void jb_window_free(jb_window *window) {
    if (window->memory)
        munmap(window->memory, window->bytes);
    *window = (jb_window){0};
}
