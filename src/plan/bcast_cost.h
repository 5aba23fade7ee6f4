/* The time of one MPI_Bcast, whose algorithm Open MPI 4.1 and 5 pick by the group and the size.
 * They differ severalfold, and move the crossing as much. */
#pragma once

#include "plan/traffic.h"

/* `hop` is the cost of one message. Where `shares_link`, those that a member sends at once take
 * turns, as on a network; within a node each receiver copies for itself. */
double jb_bcast_seconds(jb_link_cost hop, bool shares_link, uint64_t members, double bytes);
