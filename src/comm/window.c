#include "comm/window.h"

#include "base/memory.h"
#include "base/units.h"
#include "comm/collectives.h"
#include "comm/communicators.h"

#include <stdlib.h>
#include <sys/statvfs.h>

enum { CACHE_LINE = 64 };

struct jb_window_handle {
    MPI_Win mpi;
};

/* Both Open MPI and MPICH back windows with files there, and die with SIGBUS when it fills. */
uint64_t jb_window_room(const jb_comm *comm) {
    struct statvfs space;
    uint64_t room =
        statvfs("/dev/shm", &space) == 0 ? space.f_bavail * space.f_frsize / 10 * 9 : UINT64_MAX;
    return jb_comm_min(comm, room);
}

jb_status jb_window_resize(const jb_comm *comm, uint64_t bytes, jb_window *window) {
    if (window->memory && window->bytes == bytes)
        return JB_OK;
    jb_window_free(window);
    window->handle = jb_new(1, sizeof *window->handle);
    char *base = NULL;
    MPI_Comm_set_errhandler(comm->mpi->node, MPI_ERRORS_RETURN);
    int result =
        MPI_Win_allocate_shared(comm->node_rank == 0 ? (MPI_Aint)bytes + CACHE_LINE : 0, 1,
                                MPI_INFO_NULL, comm->mpi->node, &base, &window->handle->mpi);
    MPI_Comm_set_errhandler(comm->mpi->node, MPI_ERRORS_ARE_FATAL);
    jb_status status = JB_OK;
    if (result != MPI_SUCCESS)
        status = jb_fail(JB_FAILED, "MPI could not share %s on a node; use --broadcast-scope rank",
                         jb_size_text(bytes).text);
    JB_TRY(jb_agree(comm, status));

    MPI_Aint size = 0;
    int unit = 0;
    MPI_Win_shared_query(window->handle->mpi, 0, &size, &unit, &base);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window->handle->mpi);
    window->memory = base + -(uintptr_t)base % CACHE_LINE;
    window->bytes = bytes;
    return JB_OK;
}

void jb_window_sync(const jb_comm *comm, const jb_window *window) {
    MPI_Win_sync(window->handle->mpi);
    MPI_Barrier(comm->mpi->node);
    MPI_Win_sync(window->handle->mpi);
}

void jb_window_free(jb_window *window) {
    if (window->memory) {
        MPI_Win_unlock_all(window->handle->mpi);
        MPI_Win_free(&window->handle->mpi);
    }
    free(window->handle);
    *window = (jb_window){0};
}
