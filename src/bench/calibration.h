/* Measures what the cost planner needs: MPI's costs between all ranks, and the strategies' own, by
 * running them on generated tables from the size of the L1 cache to far beyond the L3. */
#pragma once

#include "exec/session.h"
#include "plan/cost.h"

/* Collective. */
jb_status jb_calibrate(jb_session *session, jb_calibration *calibration);
