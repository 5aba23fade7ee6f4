/* Times the link between a node and the network. */
#pragma once

#include "base/memory.h"
#include "comm/comm.h"

/* Collective, in a job of several nodes. Each node sends `bytes` to the next, shared among up to
 * `senders` of its ranks, while it receives as much, `times` times over. Gives the slowest rank's
 * seconds for one time. */
jb_status jb_time_node_shift(const jb_comm *comm, jb_budget *budget, uint64_t bytes, int senders,
                             int times, double *seconds);
