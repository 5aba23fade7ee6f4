/* Gives every rank, or every node, all ranks' slices of a table. */
#pragma once

#include "comm/comm.h"

/* Collective. `table` holds a slice of `words[place]` words for each place (comm/places.h), in that
 * order, and each rank has filled its own. With `per_node`, a node's ranks share `table`, and only
 * its first rank sends and receives. */
void jb_broadcast_slices(const jb_comm *comm, jb_meter *meter, jb_traffic traffic, bool per_node,
                         uint64_t *table, const uint64_t *words);

/* Collective. Sets each bit that is set on any rank. */
void jb_merge_bitmaps(const jb_comm *comm, uint64_t *bitmap, size_t words);

/* Collective. Sends `words` words to the next rank, and returns how many the one before sent. */
size_t jb_pass_along(const jb_comm *comm, jb_meter *meter, jb_traffic traffic,
                     const uint64_t *outgoing, size_t words, uint64_t *incoming, size_t room);
