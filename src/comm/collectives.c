#include "comm/collectives.h"

#include "base/memory.h"
#include "comm/communicators.h"

#include <stdlib.h>
#include <string.h>

void jb_comm_barrier(const jb_comm *comm) {
    MPI_Barrier(comm->mpi->all);
}

static void reduce(const jb_comm *comm, void *values, size_t count, MPI_Datatype type, MPI_Op op) {
    MPI_Allreduce(MPI_IN_PLACE, values, (int)count, type, op, comm->mpi->all);
}

/* Signed, because MPI libraries have got MPI_MIN and MPI_MAX wrong for large unsigned values. */
static uint64_t reduce_ordered(const jb_comm *comm, uint64_t value, MPI_Op op) {
    const uint64_t sign = (uint64_t)1 << 63;
    int64_t shifted = (int64_t)(value ^ sign);
    reduce(comm, &shifted, 1, MPI_INT64_T, op);
    return (uint64_t)shifted ^ sign;
}

uint64_t jb_comm_sum(const jb_comm *comm, uint64_t value) {
    jb_comm_sums(comm, &value, 1);
    return value;
}

uint64_t jb_comm_min(const jb_comm *comm, uint64_t value) {
    return reduce_ordered(comm, value, MPI_MIN);
}

uint64_t jb_comm_max(const jb_comm *comm, uint64_t value) {
    return reduce_ordered(comm, value, MPI_MAX);
}

double jb_comm_slowest(const jb_comm *comm, double seconds) {
    reduce(comm, &seconds, 1, MPI_DOUBLE, MPI_MAX);
    return seconds;
}

uint64_t jb_comm_sum_before(const jb_comm *comm, uint64_t value) {
    uint64_t end = 0;
    MPI_Scan(&value, &end, 1, MPI_UINT64_T, MPI_SUM, comm->mpi->all);
    return end - value;
}

void jb_comm_sums(const jb_comm *comm, uint64_t *values, size_t count) {
    reduce(comm, values, count, MPI_UINT64_T, MPI_SUM);
}

void jb_comm_real_sums(const jb_comm *comm, double *values, size_t count) {
    reduce(comm, values, count, MPI_DOUBLE, MPI_SUM);
}

void jb_comm_maxima(const jb_comm *comm, int64_t *values, size_t count) {
    reduce(comm, values, count, MPI_INT64_T, MPI_MAX);
}

jb_status jb_agree_on_maxima(const jb_comm *comm, jb_status local, int64_t *values, size_t count) {
    int64_t all[1 + JB_MOST_AGREED_MAXIMA] = {local != JB_OK};
    memcpy(all + 1, values, count * sizeof *values);
    jb_comm_maxima(comm, all, 1 + count);
    memcpy(values, all + 1, count * sizeof *values);
    return all[0] ? jb_agree(comm, local) : JB_OK;
}

void jb_comm_byte_maxima(const jb_comm *comm, uint8_t *values, size_t count) {
    reduce(comm, values, count, MPI_UINT8_T, MPI_MAX);
}

void jb_node_sums(const jb_comm *comm, const uint32_t *own, size_t count, uint32_t *so_far,
                  uint32_t *totals) {
    MPI_Scan(own, so_far, (int)count, MPI_UINT32_T, MPI_SUM, comm->mpi->node);
    MPI_Allreduce(own, totals, (int)count, MPI_UINT32_T, MPI_SUM, comm->mpi->node);
}

bool jb_node_any(const jb_comm *comm, bool own) {
    int any = own;
    MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, comm->mpi->node);
    return any;
}

void jb_comm_share(const jb_comm *comm, int root, void *data, size_t bytes) {
    MPI_Bcast(data, (int)bytes, MPI_BYTE, root, comm->mpi->all);
}

void jb_comm_share_on_node(const jb_comm *comm, void *data, size_t bytes) {
    MPI_Bcast(data, (int)bytes, MPI_BYTE, 0, comm->mpi->node);
}

void jb_comm_share_text(const jb_comm *comm, char **text) {
    int size = comm->rank == 0 && *text ? (int)strlen(*text) + 1 : 0;
    MPI_Bcast(&size, 1, MPI_INT, 0, comm->mpi->all);
    if (comm->rank != 0) {
        free(*text);
        *text = size ? jb_new((size_t)size, 1) : NULL;
    }
    if (size)
        MPI_Bcast(*text, size, MPI_CHAR, 0, comm->mpi->all);
}

void jb_comm_hand_to_first(const jb_comm *comm, int sender, void *data, size_t bytes) {
    if (comm->rank != 0)
        MPI_Ssend(data, (int)bytes, MPI_BYTE, 0, 0, comm->mpi->all);
    else if (sender != 0)
        MPI_Recv(data, (int)bytes, MPI_BYTE, sender, 0, comm->mpi->all, MPI_STATUS_IGNORE);
}

void jb_comm_list(const jb_comm *comm, uint64_t value, uint64_t *values) {
    MPI_Allgather(&value, 1, MPI_UINT64_T, values, 1, MPI_UINT64_T, comm->mpi->all);
}

void *jb_comm_gather(const jb_comm *comm, const void *own, size_t bytes) {
    void *all = jb_new(comm->rank == 0 ? (size_t)comm->size * bytes : 0, 1);
    MPI_Gather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, 0, comm->mpi->all);
    return all;
}

static void *gather_varying(const jb_comm *comm, bool everywhere, const void *own, size_t bytes,
                            size_t *total) {
    int size = (int)bytes, *sizes = jb_new((size_t)comm->size, sizeof(int));
    int *starts = jb_new((size_t)comm->size, sizeof(int));
    if (everywhere)
        MPI_Allgather(&size, 1, MPI_INT, sizes, 1, MPI_INT, comm->mpi->all);
    else
        MPI_Gather(&size, 1, MPI_INT, sizes, 1, MPI_INT, 0, comm->mpi->all);
    *total = 0;
    for (int rank = 0; rank < comm->size; *total += (size_t)sizes[rank++])
        starts[rank] = (int)*total;
    void *all = jb_new(*total, 1);
    if (!everywhere)
        MPI_Gatherv(own, size, MPI_BYTE, all, sizes, starts, MPI_BYTE, 0, comm->mpi->all);
    else if (*total > 0)
        MPI_Allgatherv(own, size, MPI_BYTE, all, sizes, starts, MPI_BYTE, comm->mpi->all);
    free(sizes);
    free(starts);
    return all;
}

void *jb_comm_gather_varying(const jb_comm *comm, const void *own, size_t bytes, size_t *total) {
    return gather_varying(comm, false, own, bytes, total);
}

void *jb_comm_pool(const jb_comm *comm, const void *own, size_t bytes, size_t *total) {
    return gather_varying(comm, true, own, bytes, total);
}
