#include "comm/node_traffic.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "comm/communicators.h"

#include <stdlib.h>

jb_node_traffic jb_sum_traffic_by_node(const jb_comm *comm, const uint64_t *sent_to,
                                       size_t most_rows) {
    size_t group = jb_divide_up((size_t)comm->nodes, most_rows);
    size_t rows = jb_divide_up((size_t)comm->nodes, group);
    uint64_t *own = jb_new(rows, sizeof *own);
    for (int rank = 0; rank < comm->size; rank++)
        own[(size_t)comm->node_of[rank] / group] += sent_to[rank];

    bool leads = comm->node_rank == 0;
    uint64_t *part = jb_new(leads ? rows * rows : 0, sizeof *part);
    uint64_t *row = leads ? part + (size_t)comm->node_of[comm->rank] / group * rows : NULL;
    MPI_Reduce(own, row, (int)rows, MPI_UINT64_T, MPI_SUM, 0, comm->mpi->node);
    uint64_t *whole = comm->rank == 0 ? jb_new(rows * rows, sizeof *whole) : NULL;
    if (leads)
        MPI_Reduce(part, whole, (int)(rows * rows), MPI_UINT64_T, MPI_SUM, 0, comm->mpi->leaders);
    free(own);
    free(part);
    return (jb_node_traffic){.rows = rows, .nodes_per_row = group, .bytes = whole};
}
