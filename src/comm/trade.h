/* A small exchange between two ranks. It carries no rows, so it is not metered. */
#pragma once

#include "comm/comm.h"

/* Both partners call it. Sends `bytes` bytes, and returns how many came back: at most `room`. */
size_t jb_comm_trade(const jb_comm *comm, int partner, const void *outgoing, size_t bytes,
                     void *incoming, size_t room);
