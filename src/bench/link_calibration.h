/* Measures what MPI costs, with no work on the bytes. Both are collective. */
#pragma once

#include "exec/session.h"
#include "plan/cost.h"

/* Among all of the session's ranks. */
jb_status jb_measure_collectives(jb_session *session, jb_collective_costs *costs);
/* A node's link, in a job of several nodes. */
jb_status jb_measure_network(jb_session *session, jb_link_cost *link);
