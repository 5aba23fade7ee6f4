/* Memory that the ranks of a node share, through an MPI window. */
#pragma once

#include "comm/comm.h"

/* Starts zeroed. It is kept from one run to the next, as the budget keeps private memory. */
typedef struct {
    struct jb_window_handle *handle; /* owned */
    void *memory;                    /* aligned to a cache line; NULL when there is no window */
    uint64_t bytes;
} jb_window;

/* Collective. The largest window that every node has room for. */
uint64_t jb_window_room(const jb_comm *comm);

/* Collective, all three. */
jb_status jb_window_resize(const jb_comm *comm, uint64_t bytes, jb_window *window);
/* A barrier after which each rank of the node sees what the others wrote before it. */
void jb_window_sync(const jb_comm *comm, const jb_window *window);
void jb_window_free(jb_window *window);
