/* Times MPI alone, moving bytes as the joins do but with no work on them. All are collective, and
 * give the slowest rank's time. */
#pragma once

#include "base/memory.h"
#include "comm/comm.h"

/* Every rank sends `bytes` to the others in all, in `MPI_Alltoallv` rounds of `slot_bytes` a peer.
 */
jb_status jb_time_all_to_all(const jb_comm *comm, jb_budget *budget, uint64_t bytes,
                             uint64_t slot_bytes, double *seconds);

/* Each rank in turn broadcasts its share of `bytes`. */
jb_status jb_time_broadcast(const jb_comm *comm, jb_budget *budget, uint64_t bytes,
                            double *seconds);
