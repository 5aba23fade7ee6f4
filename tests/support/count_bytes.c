/* Counts what a program hands to MPI for other ranks, from outside it, through MPI's profiling
 * interface. Preload it; each rank writes three totals to the file $COUNT_BYTES.RANK. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static long long broadcast, all_to_all, point_to_point;

static long long bytes_of(int count, MPI_Datatype type) {
    int size = 0;
    PMPI_Type_size(type, &size);
    return (long long)count * size;
}

static int rank_in(MPI_Comm comm) {
    int rank = 0;
    PMPI_Comm_rank(comm, &rank);
    return rank;
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm) {
    broadcast += rank_in(comm) == root ? 0 : bytes_of(count, datatype);
    return PMPI_Bcast(buffer, count, datatype, root, comm);
}

int MPI_Alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                  MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
                  MPI_Datatype recvtype, MPI_Comm comm) {
    int size = 0;
    PMPI_Comm_size(comm, &size);
    for (int rank = 0; rank < size; rank++)
        all_to_all += rank == rank_in(comm) ? 0 : bytes_of(sendcounts[rank], sendtype);
    return PMPI_Alltoallv(sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts, rdispls,
                          recvtype, comm);
}

int MPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                 void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
                 MPI_Comm comm, MPI_Status *status) {
    point_to_point += bytes_of(sendcount, sendtype);
    return PMPI_Sendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype,
                         source, recvtag, comm, status);
}

int MPI_Finalize(void) {
    char name[4096];
    snprintf(name, sizeof name, "%s.%d", getenv("COUNT_BYTES"), rank_in(MPI_COMM_WORLD));
    FILE *out = fopen(name, "w");
    if (out) {
        fprintf(out, "%lld %lld %lld\n", broadcast, all_to_all, point_to_point);
        fclose(out);
    }
    return PMPI_Finalize();
}
