#include "comm/trade.h"

#include "comm/communicators.h"

enum { TRADE_TAG = 77 };

size_t jb_comm_trade(const jb_comm *comm, int partner, const void *outgoing, size_t bytes,
                     void *incoming, size_t room) {
    MPI_Status status;
    MPI_Request receipt = MPI_REQUEST_NULL;
    MPI_Irecv(incoming, (int)room, MPI_BYTE, partner, TRADE_TAG, comm->mpi->all, &receipt);
    MPI_Send(outgoing, (int)bytes, MPI_BYTE, partner, TRADE_TAG, comm->mpi->all);
    MPI_Wait(&receipt, &status);
    int received = 0;
    MPI_Get_count(&status, MPI_BYTE, &received);
    return (size_t)received;
}
