/* For short messages among many ranks, Open MPI broadcasts along a tree of radix 4. SMPI's version
 * first surveys the communicator with a message for every pair of ranks, which at 1,024 ranks is
 * most of a simulation's work. This is the same tree without the survey. */
#include <mpi.h>

enum { RADIX = 4, MANY_RANKS = 128, LONG_MESSAGE = 256 * 1024, TAG = 32000 };

int MPI_Bcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
    int rank = 0, size = 0, item_bytes = 0;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    PMPI_Type_size(type, &item_bytes);
    if (size < MANY_RANKS || (long)count * item_bytes >= LONG_MESSAGE)
        return PMPI_Bcast(data, count, type, root, comm);

    int place = (rank - root + size) % size, span = 1;
    while (span < size && place % (span * RADIX) == 0)
        span *= RADIX;
    if (place != 0) {
        int parent = place - place % (span * RADIX);
        PMPI_Recv(data, count, type, (parent + root) % size, TAG, comm, MPI_STATUS_IGNORE);
    }
    for (span /= RADIX; span > 0; span /= RADIX) {
        MPI_Request sends[RADIX];
        int children = 0;
        for (int child = place + span; children < RADIX - 1 && child < size; child += span)
            PMPI_Isend(data, count, type, (child + root) % size, TAG, comm, &sends[children++]);
        PMPI_Waitall(children, sends, MPI_STATUSES_IGNORE);
    }
    return MPI_SUCCESS;
}
