/* Times the link between a node and the network. */
#pragma once

#include "base/memory.h"
#include "comm/comm.h"

/* Both are collective, in a job of several nodes, and give the slowest rank's time. */

/* For one short message from each node to the next. */
double jb_time_network_message(const jb_comm *comm);
/* For `bytes` from every other node to the next, shared among its ranks, since one alone may not
 * fill a fast link. One way only: a reply to the sender could queue behind the receiver's bytes. */
jb_status jb_time_network_transfer(const jb_comm *comm, jb_budget *budget, uint64_t bytes,
                                   double *seconds);
