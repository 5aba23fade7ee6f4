/* What the launcher, the batch system and the kernel have granted this job. */
#pragma once

#include "base/numbers.h"
#include "comm/comm.h"

/* Resident memory outside the budget: the libraries, their buffers, and bookkeeping. */
#define JB_MEMORY_OVERHEAD (96 * JB_MIB)

/* Before MPI starts. Open MPI takes any process within a step of srun for one of its ranks, and
 * aborts if the step has no PMI. This lets one that is alone there start as a job of one rank. */
void jb_prepare_launch(void);

/* Fails where a launcher of another MPI has started many jobs of one rank each. */
jb_status jb_check_launch(const jb_comm *comm);

/* The limit for each of a node's ranks, which leaves a fifth to the system and the page cache; and
 * the other way round. */
uint64_t jb_memory_share(uint64_t node_bytes, uint64_t ranks);
uint64_t jb_node_memory_for(uint64_t limit, uint64_t ranks);

/* Collective. A rank's share of what the node, the cgroup or the Slurm job allows. */
uint64_t jb_default_memory_limit(const jb_comm *comm);
