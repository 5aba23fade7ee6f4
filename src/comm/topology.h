/* What hwloc knows of the nodes, and where the ranks run on them. */
#pragma once

#include "comm/comm.h"

typedef struct {
    char host[256], cpu[96], cpus[96];
    int packages, numa_nodes, cores, threads;
    int numa_node; /* of the rank; -1 if it may run on several */
    uint64_t l1, l2, l3, memory;
    bool bound;          /* to one core */
    bool oversubscribed; /* the node's ranks outnumber the CPUs that they may use */
} jb_rank_place;

typedef struct {
    jb_rank_place *ranks; /* on rank 0, by rank; owned */
    /* The rest is the same on all ranks. */
    bool bound, oversubscribed;
    uint64_t l2_share, l3_share; /* the least that any rank has to itself */
} jb_topology;

/* Collective. */
jb_status jb_topology_discover(const jb_comm *comm, jb_topology *topology);
void jb_topology_free(jb_topology *topology);

const char *jb_hwloc_version(void);
