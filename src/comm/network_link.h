/* Times the link between a node and the network. */
#pragma once

#include "base/memory.h"
#include "comm/comm.h"

/* Both are collective, in a job of several nodes, and give the slowest rank's time. */

/* For one short message from each node to the next. */
double jb_time_network_message(const jb_comm *comm);
/* For `bytes` from every other node to the next, and a short reply. All ranks share them, since one
 * may not fill a fast link. They go one way only, or MPI's handshakes would queue behind them. */
jb_status jb_time_network_transfer(const jb_comm *comm, jb_budget *budget, uint64_t bytes,
                                   double *seconds);
