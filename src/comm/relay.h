/* Combines a node's slots before they cross the network.
 *
 * The ranks that have the same place in their nodes form a plane. Each node's member of a plane is
 * its relay: it collects what all the node's ranks have for that plane, and sends each member one
 * message. So a rank has K + N peers in place of K x N, and messages are K times as long. There are
 * as many planes as the emptiest node has ranks; a fuller node's further ranks join them in turn,
 * and only receive. */
#pragma once

#include "comm/hop.h"
#include "kernel/kernels.h"

typedef struct jb_relay {
    const jb_comm *comm;
    int planes, width;    /* of a header: a state, and words for each member of the largest plane */
    int *ranks;           /* all of the job's, plane by plane; the slots must lie in this order */
    int *plane_starts;    /* in `ranks`; and its end */
    int *sent, *received; /* headers, by rank of the node */
    jb_hop *near;
    uint64_t *collected, *combined;
} jb_relay;

/* NULL where the arena has failed. */
jb_relay *jb_relay_take(jb_arena *arena, const jb_comm *comm, size_t slot_words);

/* Collective over the node. Takes the slots, which start `stride` words apart in `outgoing`, to
 * their relays, overwriting them. Returns the node's state, as far as a relay needs to know it. */
jb_sender_state jb_relay_collect(jb_relay *relay, jb_meter *meter, const jb_bin *slots,
                                 uint64_t *outgoing, size_t stride, jb_sender_state state);

/* Sorts what was collected by receiver into `combined`, and tells `far`, the plane's hop. */
void jb_relay_combine(jb_relay *relay, jb_hop *far);
