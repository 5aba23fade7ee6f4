/* Small collectives, for sizes, decisions and reports. None carries rows, so none is metered. */
#pragma once

#include "comm/comm.h"

#include <stdbool.h>

void jb_comm_barrier(const jb_comm *comm);

uint64_t jb_comm_sum(const jb_comm *comm, uint64_t value);
uint64_t jb_comm_min(const jb_comm *comm, uint64_t value);
uint64_t jb_comm_max(const jb_comm *comm, uint64_t value);
double jb_comm_slowest(const jb_comm *comm, double seconds);
/* The sum over the ranks before this one. */
uint64_t jb_comm_sum_before(const jb_comm *comm, uint64_t value);

/* Item by item, in place. */
void jb_comm_sums(const jb_comm *comm, uint64_t *values, size_t count);
void jb_comm_real_sums(const jb_comm *comm, double *values, size_t count);
void jb_comm_maxima(const jb_comm *comm, int64_t *values, size_t count);
void jb_comm_byte_maxima(const jb_comm *comm, uint8_t *values, size_t count);

/* Among the node's ranks: sums over this rank and those before it, and over all; an or. */
void jb_node_sums(const jb_comm *comm, const uint32_t *own, size_t count, uint32_t *so_far,
                  uint32_t *totals);
bool jb_node_any(const jb_comm *comm, bool own);

/* jb_agree and jb_comm_maxima in one reduction, for a few values. */
enum { JB_MOST_AGREED_MAXIMA = 3 };
jb_status jb_agree_on_maxima(const jb_comm *comm, jb_status local, int64_t *values, size_t count);

/* Overwrites `data` with that of rank `root`; of the node's first rank. */
void jb_comm_share(const jb_comm *comm, int root, void *data, size_t bytes);
void jb_comm_share_on_node(const jb_comm *comm, void *data, size_t bytes);
/* Replaces `*text` on the other ranks with a copy of rank 0's, which may be NULL. */
void jb_comm_share_text(const jb_comm *comm, char **text);

/* For rank 0 and `sender` alone. Overwrites the former's `data`; the latter waits until it has. */
void jb_comm_hand_to_first(const jb_comm *comm, int sender, void *data, size_t bytes);

/* Fills `values`, by rank, on all ranks. */
void jb_comm_list(const jb_comm *comm, uint64_t value, uint64_t *values);

/* These return every rank's bytes, one after another, and the caller frees them. The first needs as
 * many from each rank. The first two return them on rank 0, and none on the others. */
void *jb_comm_gather(const jb_comm *comm, const void *own, size_t bytes);
void *jb_comm_gather_varying(const jb_comm *comm, const void *own, size_t bytes, size_t *total);
void *jb_comm_pool(const jb_comm *comm, const void *own, size_t bytes, size_t *total);
