/* One MPI_Alltoallv of words among a group of ranks, and the headers that announce it. */
#pragma once

#include "base/memory.h"
#include "comm/communicators.h"

/* Rising in weight: a group's state is the greatest of its members'. */
typedef enum { JB_IS_DONE, JB_HAS_MORE, JB_HAS_FAILED } jb_sender_state;

typedef struct jb_hop {
    MPI_Comm group;
    int size, self;
    int *send_words, *send_offsets; /* by member; the caller fills them while nothing travels */
    int *receive_words, *receive_offsets;
    struct jb_hop_header *sent, *received;
    MPI_Request request; /* MPI_REQUEST_NULL unless words are travelling */
} jb_hop;

/* NULL where the arena has failed. */
jb_hop *jb_hop_take(jb_arena *arena, MPI_Comm group);

/* Collective over the group. Fills `receive_words`, and returns the group's state. */
jb_sender_state jb_hop_announce(jb_hop *hop, jb_sender_state state);

/* Collective over the group. Lays the members' words side by side in `incoming`, and returns how
 * many they are. With `in_background`, on all members or none, both buffers are in use until
 * jb_hop_wait. */
size_t jb_hop_send(jb_hop *hop, jb_meter *meter, const uint64_t *outgoing, uint64_t *incoming,
                   bool in_background);
/* MPI moves a message only during its own calls, so call this now and then. */
void jb_hop_advance(jb_hop *hop);
void jb_hop_wait(jb_hop *hop);
