/* Sums what ranks sent each other by node, so that no rank holds a count for each pair of ranks. */
#pragma once

#include "comm/comm.h"

typedef struct {
    size_t rows;          /* and as many columns */
    size_t nodes_per_row; /* above 1 where the nodes outnumber the rows allowed */
    uint64_t *bytes;      /* by sender, then receiver; on rank 0, which frees it */
} jb_node_traffic;

/* Collective. `sent_to` has this rank's count for each rank. */
jb_node_traffic jb_sum_traffic_by_node(const jb_comm *comm, const uint64_t *sent_to,
                                       size_t most_rows);
