/* The two ways in which a planned join takes part in a flow. Private to this folder. */
#pragma once

#include "exec/query/flows.h"

/* A join that has its sides and its plan. The part is in no flow. */
typedef struct {
    jb_part part;
    jb_join join;
    jb_held *held[JB_SIDES];
    jb_part *flow; /* of the side that is not held, if any */
    jb_sieve **sieves;
    size_t sieve_count;
    jb_workload workload;
    jb_join_outcome *outcome;
} jb_planned_join;

/* The first is collective: it broadcasts the build side, and adds a step that probes it to the flow
 * of the other. The second makes a source of a join of two held sides, by any strategy. Each closes
 * the join with itself. */
jb_status jb_add_probe(jb_planned_join *planned, jb_part **flow);
jb_status jb_open_join_source(jb_planned_join *planned, jb_part **flow);
