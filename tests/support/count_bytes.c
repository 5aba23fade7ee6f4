/* Counts what a program hands to MPI for other ranks, from outside it, through MPI's profiling
 * interface. Preload it; each rank writes to the file $COUNT_BYTES.RANK its bytes in broadcasts and
 * their gathers, in all-to-alls and from point to point, and to $COUNT_BYTES.calls.RANK its number
 * of collectives. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static long long broadcast, all_to_all, point_to_point, collectives;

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

static void count_all_to_all(const int counts[], MPI_Datatype type, MPI_Comm comm) {
    int size = 0;
    PMPI_Comm_size(comm, &size);
    for (int rank = 0; rank < size; rank++)
        all_to_all += rank == rank_in(comm) ? 0 : bytes_of(counts[rank], type);
    collectives++;
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm) {
    broadcast += rank_in(comm) == root ? 0 : bytes_of(count, datatype);
    collectives++;
    return PMPI_Bcast(buffer, count, datatype, root, comm);
}

/* Rows travel as words, and reports as bytes. */
int MPI_Gatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                const int recvcounts[], const int displs[], MPI_Datatype recvtype, int root,
                MPI_Comm comm) {
    broadcast += rank_in(comm) == root || sendtype == MPI_BYTE ? 0 : bytes_of(sendcount, sendtype);
    collectives++;
    return PMPI_Gatherv(sendbuf, sendcount, sendtype, recvbuf, recvcounts, displs, recvtype, root,
                        comm);
}

int MPI_Alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                  MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
                  MPI_Datatype recvtype, MPI_Comm comm) {
    count_all_to_all(sendcounts, sendtype, comm);
    return PMPI_Alltoallv(sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts, rdispls,
                          recvtype, comm);
}

int MPI_Ialltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                   MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
                   const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm,
                   MPI_Request *request) {
    count_all_to_all(sendcounts, sendtype, comm);
    return PMPI_Ialltoallv(sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts, rdispls,
                           recvtype, comm, request);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm) {
    collectives++;
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int MPI_Allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                  int recvcount, MPI_Datatype recvtype, MPI_Comm comm) {
    collectives++;
    return PMPI_Allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

int MPI_Barrier(MPI_Comm comm) {
    collectives++;
    return PMPI_Barrier(comm);
}

int MPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                 void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
                 MPI_Comm comm, MPI_Status *status) {
    point_to_point += bytes_of(sendcount, sendtype);
    return PMPI_Sendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype,
                         source, recvtag, comm, status);
}

static void write_counts(const char *infix, const long long *counts, size_t size) {
    char name[4096];
    snprintf(name, sizeof name, "%s%s.%d", getenv("COUNT_BYTES"), infix, rank_in(MPI_COMM_WORLD));
    FILE *out = fopen(name, "w");
    if (!out)
        return;
    for (size_t i = 0; i < size; i++)
        fprintf(out, "%lld\n", counts[i]);
    fclose(out);
}

int MPI_Finalize(void) {
    write_counts("", (long long[]){broadcast, all_to_all, point_to_point}, 3);
    write_counts(".calls", &collectives, 1);
    return PMPI_Finalize();
}
