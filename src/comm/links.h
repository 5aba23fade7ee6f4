/* Times MPI alone, moving bytes as the joins do but with no work on them. All are collective, and
 * give the slowest rank's time. */
#pragma once

#include "base/memory.h"
#include "comm/exchange.h"

/* Every rank sends `bytes` to the others in all, through an exchange whose rows are one word. */
jb_status jb_time_all_to_all(const jb_comm *comm, jb_budget *budget, uint64_t bytes,
                             jb_exchange_form form, double *seconds);

/* Broadcasts a table of `bytes`, of which each rank has an even share. */
jb_status jb_time_broadcast(const jb_comm *comm, jb_budget *budget, uint64_t bytes,
                            double *seconds);
