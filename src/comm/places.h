/* A rank's place is its turn when ranks are listed node by node, which keeps what a node holds in
 * one stretch however the launcher dealt the ranks. */
#pragma once

#include "comm/comm.h"

int jb_comm_place(const jb_comm *comm);
/* The place of each node's first rank, and then the number of ranks. The caller frees it. */
int *jb_first_places(const jb_comm *comm);

/* Collective. Fills `values` on all ranks with the `count` words of each, by place. They cross the
 * network once for each node. */
void jb_list_by_place(const jb_comm *comm, const uint64_t *own, int count, uint64_t *values);
