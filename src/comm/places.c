#include "comm/places.h"

#include "base/memory.h"
#include "comm/communicators.h"

#include <stdlib.h>

int jb_comm_place(const jb_comm *comm) {
    int place = comm->node_rank;
    for (int rank = 0; rank < comm->size; rank++)
        place += comm->node_of[rank] < comm->node_of[comm->rank];
    return place;
}

int *jb_first_places(const jb_comm *comm) {
    int *firsts = jb_new((size_t)comm->nodes + 1, sizeof *firsts);
    for (int rank = 0; rank < comm->size; rank++)
        firsts[comm->node_of[rank] + 1]++;
    for (int node = 0; node < comm->nodes; node++)
        firsts[node + 1] += firsts[node];
    return firsts;
}

static void list_among_leaders(const jb_comm *comm, int count, uint64_t *values) {
    int *starts = jb_first_places(comm), *counts = jb_new((size_t)comm->nodes, sizeof *counts);
    for (int node = 0; node < comm->nodes; node++) {
        counts[node] = (starts[node + 1] - starts[node]) * count;
        starts[node] *= count;
    }
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_UINT64_T, values, counts, starts, MPI_UINT64_T,
                   comm->mpi->leaders);
    free(starts);
    free(counts);
}

void jb_list_by_place(const jb_comm *comm, const uint64_t *own, int count, uint64_t *values) {
    if (comm->nodes == 1) {
        MPI_Allgather(own, count, MPI_UINT64_T, values, count, MPI_UINT64_T, comm->mpi->all);
        return;
    }
    MPI_Gather(own, count, MPI_UINT64_T, values + (size_t)jb_comm_place(comm) * (size_t)count,
               count, MPI_UINT64_T, 0, comm->mpi->node);
    if (comm->node_rank == 0)
        list_among_leaders(comm, count, values);
    MPI_Bcast(values, comm->size * count, MPI_UINT64_T, 0, comm->mpi->node);
}
