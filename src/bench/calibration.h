/* Measures what the cost planner needs: MPI's costs between all ranks, and the strategies' own, by
 * running them on generated tables from the size of the L1 cache to far beyond the L3. */
#pragma once

#include "bench/job.h"
#include "bench/settings.h"

/* Collective. Of `settings`, the kernels, the memory limit and the round size count. */
jb_status jb_calibrate(jb_job *job, const jb_settings *settings, jb_calibration *calibration);
