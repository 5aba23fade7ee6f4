#include "comm/comm.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void jb_comm_open(MPI_Comm ranks, jb_comm *comm) {
    comm->all = ranks;
    MPI_Comm_rank(ranks, &comm->rank);
    MPI_Comm_size(ranks, &comm->size);
    MPI_Comm_split_type(ranks, MPI_COMM_TYPE_SHARED, comm->rank, MPI_INFO_NULL, &comm->node);
    MPI_Comm_rank(comm->node, &comm->node_rank);
    MPI_Comm_size(comm->node, &comm->node_size);
    MPI_Comm_split(ranks, comm->node_rank == 0 ? 0 : MPI_UNDEFINED, comm->rank, &comm->leaders);

    int node = 0;
    if (comm->node_rank == 0)
        MPI_Comm_rank(comm->leaders, &node);
    MPI_Bcast(&node, 1, MPI_INT, 0, comm->node);
    comm->node_of = jb_new((size_t)comm->size, sizeof(int));
    MPI_Allgather(&node, 1, MPI_INT, comm->node_of, 1, MPI_INT, ranks);
    comm->nodes = (int)jb_comm_sum(comm, comm->node_rank == 0);
}

void jb_comm_close(jb_comm *comm) {
    if (comm->leaders != MPI_COMM_NULL)
        MPI_Comm_free(&comm->leaders);
    MPI_Comm_free(&comm->node);
    free(comm->node_of);
}

jb_status jb_gravest_status(const jb_comm *comm, jb_status local) {
    struct {
        int status, rank;
    } gravest = {(int)local, comm->rank};
    MPI_Allreduce(MPI_IN_PLACE, &gravest, 1, MPI_2INT, MPI_MAXLOC, comm->all);
    if (gravest.status != JB_OK) {
        char message[JB_MESSAGE_SIZE] = "";
        snprintf(message, sizeof message, "%s", jb_message());
        MPI_Bcast(message, sizeof message, MPI_CHAR, gravest.rank, comm->all);
        jb_set_message("%s", message);
    }
    return (jb_status)gravest.status;
}

/* Signed, because MPI libraries have got MPI_MIN and MPI_MAX wrong for large unsigned values. */
static uint64_t reduce_ordered(const jb_comm *comm, uint64_t value, MPI_Op op) {
    const uint64_t sign = (uint64_t)1 << 63;
    int64_t shifted = (int64_t)(value ^ sign);
    MPI_Allreduce(MPI_IN_PLACE, &shifted, 1, MPI_INT64_T, op, comm->all);
    return (uint64_t)shifted ^ sign;
}

uint64_t jb_comm_sum(const jb_comm *comm, uint64_t value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, MPI_SUM, comm->all);
    return value;
}

uint64_t jb_comm_min(const jb_comm *comm, uint64_t value) {
    return reduce_ordered(comm, value, MPI_MIN);
}

uint64_t jb_comm_max(const jb_comm *comm, uint64_t value) {
    return reduce_ordered(comm, value, MPI_MAX);
}

void jb_comm_share_text(const jb_comm *comm, char **text) {
    int size = comm->rank == 0 && *text ? (int)strlen(*text) + 1 : 0;
    MPI_Bcast(&size, 1, MPI_INT, 0, comm->all);
    if (comm->rank != 0) {
        free(*text);
        *text = size ? jb_new((size_t)size, 1) : NULL;
    }
    if (size)
        MPI_Bcast(*text, size, MPI_CHAR, 0, comm->all);
}

void jb_comm_count_sent(const jb_comm *comm, jb_meter *meter, jb_traffic traffic, int receiver,
                        uint64_t bytes) {
    meter->sent[traffic] += bytes;
    meter->sent_to[receiver] += bytes;
    if (comm->node_of[receiver] != comm->node_of[comm->rank])
        meter->sent_off_node += bytes;
}
