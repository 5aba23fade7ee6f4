#include "comm/comm.h"

#include "base/memory.h"
#include "comm/collectives.h"
#include "comm/communicators.h"
#include "comm/launch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void open_ranks(MPI_Comm ranks, jb_comm *comm) {
    comm->mpi = jb_new(1, sizeof *comm->mpi);
    comm->mpi->all = ranks;
    MPI_Comm_rank(ranks, &comm->rank);
    MPI_Comm_size(ranks, &comm->size);
    MPI_Comm_split_type(ranks, MPI_COMM_TYPE_SHARED, comm->rank, MPI_INFO_NULL, &comm->mpi->node);
    MPI_Comm_rank(comm->mpi->node, &comm->node_rank);
    MPI_Comm_size(comm->mpi->node, &comm->node_size);
    MPI_Comm_split(ranks, comm->node_rank == 0 ? 0 : MPI_UNDEFINED, comm->rank,
                   &comm->mpi->leaders);

    int node = 0;
    if (comm->node_rank == 0)
        MPI_Comm_rank(comm->mpi->leaders, &node);
    MPI_Bcast(&node, 1, MPI_INT, 0, comm->mpi->node);
    comm->node_of = jb_new((size_t)comm->size, sizeof(int));
    MPI_Allgather(&node, 1, MPI_INT, comm->node_of, 1, MPI_INT, ranks);
    comm->nodes = (int)jb_comm_sum(comm, comm->node_rank == 0);
    comm->fullest_node = (int)jb_comm_max(comm, (uint64_t)comm->node_size);
    comm->emptiest_node = (int)jb_comm_min(comm, (uint64_t)comm->node_size);
    MPI_Comm_split(ranks, comm->node_rank % comm->emptiest_node, comm->rank, &comm->mpi->plane);
}

void jb_comm_start(jb_comm *world) {
    jb_prepare_launch();
    MPI_Init(NULL, NULL);
    open_ranks(MPI_COMM_WORLD, world);
}

void jb_comm_stop(jb_comm *world) {
    jb_comm_close(world);
    /* A launcher kills the other ranks when one exits with an error, so let rank 0 finish first. */
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}

void jb_comm_open_node(const jb_comm *whole, jb_comm *node) {
    open_ranks(whole->mpi->node, node);
}

void jb_comm_close(jb_comm *comm) {
    if (comm->mpi->leaders != MPI_COMM_NULL)
        MPI_Comm_free(&comm->mpi->leaders);
    MPI_Comm_free(&comm->mpi->plane);
    MPI_Comm_free(&comm->mpi->node);
    free(comm->node_of);
    free(comm->mpi);
}

double jb_mpi_clock(void) {
    return MPI_Wtime();
}

char *jb_mpi_version(void) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    MPI_Get_library_version(version, &length);
    for (char *tab = strchr(version, '\t'); tab; tab = strchr(tab, '\t'))
        *tab = ' ';
    return jb_format("%.*s", (int)strcspn(version, ",\n"), version);
}

jb_status jb_gravest_status(const jb_comm *comm, jb_status local) {
    struct {
        int status, rank;
    } gravest = {(int)local, comm->rank};
    MPI_Allreduce(MPI_IN_PLACE, &gravest, 1, MPI_2INT, MPI_MAXLOC, comm->mpi->all);
    if (gravest.status != JB_OK) {
        char message[JB_MESSAGE_SIZE] = "";
        snprintf(message, sizeof message, "%s", jb_message());
        MPI_Bcast(message, sizeof message, MPI_CHAR, gravest.rank, comm->mpi->all);
        jb_set_message("%s", message);
    }
    return (jb_status)gravest.status;
}

void jb_comm_count_sent(const jb_comm *comm, jb_meter *meter, jb_traffic traffic, int receiver,
                        uint64_t bytes) {
    meter->sent[traffic] += bytes;
    meter->sent_to[receiver] += bytes;
    if (comm->node_of[receiver] != comm->node_of[comm->rank])
        meter->sent_off_node += bytes;
}
