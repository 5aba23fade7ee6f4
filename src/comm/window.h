/* Memory that the ranks of a node share. */
#pragma once

#include "comm/comm.h"

/* Starts zeroed. It is kept from one run to the next, as the budget keeps private memory. */
typedef struct {
    void *memory; /* aligned to a page; NULL when there is no window */
    uint64_t bytes;
} jb_window;

/* Collective. The largest window that every node has room for. */
uint64_t jb_window_room(const jb_comm *comm);

/* Collective. After a failure, no rank has a window. */
jb_status jb_window_resize(const jb_comm *comm, uint64_t bytes, jb_window *window);
/* Collective on the node. A barrier after which each rank sees what the others wrote before it. */
void jb_window_sync(const jb_comm *comm);
/* All ranks must call it, or none. */
void jb_window_free(jb_window *window);
