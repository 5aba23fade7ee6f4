#include "comm/hop.h"

#include <limits.h>

/* MPI_Ialltoallv posts all its messages at once. SimGrid cannot hold that many in flight for a
 * large group, and moves them without being called. */
#ifdef SMPI_H
enum { LARGEST_BACKGROUND_GROUP = 16, NEEDS_ADVANCING = 0 };
#else
enum { LARGEST_BACKGROUND_GROUP = INT_MAX, NEEDS_ADVANCING = 1 };
#endif

struct jb_hop_header {
    int words, state;
};

jb_hop *jb_hop_take(jb_arena *arena, MPI_Comm group) {
    jb_hop hop = {.group = group, .request = MPI_REQUEST_NULL};
    MPI_Comm_size(group, &hop.size);
    MPI_Comm_rank(group, &hop.self);
    size_t size = (size_t)hop.size;
    hop.send_words = jb_take_zeroed(arena, size, sizeof(int));
    hop.send_offsets = jb_take_zeroed(arena, size, sizeof(int));
    hop.receive_words = jb_take_zeroed(arena, size, sizeof(int));
    hop.receive_offsets = jb_take(arena, size, sizeof(int));
    hop.sent = jb_take(arena, size, sizeof *hop.sent);
    hop.received = jb_take(arena, size, sizeof *hop.received);
    jb_hop *taken = jb_take(arena, 1, sizeof hop);
    if (taken)
        *taken = hop;
    return taken;
}

jb_sender_state jb_hop_announce(jb_hop *hop, jb_sender_state state) {
    for (int member = 0; member < hop->size; member++)
        hop->sent[member] = (struct jb_hop_header){hop->send_words[member], (int)state};
    MPI_Alltoall(hop->sent, 2, MPI_INT, hop->received, 2, MPI_INT, hop->group);
    for (int member = 0; member < hop->size; member++) {
        hop->receive_words[member] = hop->received[member].words;
        if (hop->received[member].state > (int)state)
            state = (jb_sender_state)hop->received[member].state;
    }
    return state;
}

size_t jb_hop_send(jb_hop *hop, jb_meter *meter, const uint64_t *outgoing, uint64_t *incoming,
                   bool in_background) {
    int total = 0;
    for (int member = 0; member < hop->size; total += hop->receive_words[member++])
        hop->receive_offsets[member] = total;
    meter->transferred += sizeof *incoming * (uint64_t)(total - hop->receive_words[hop->self]);
    if (in_background && hop->size <= LARGEST_BACKGROUND_GROUP)
        MPI_Ialltoallv(outgoing, hop->send_words, hop->send_offsets, MPI_UINT64_T, incoming,
                       hop->receive_words, hop->receive_offsets, MPI_UINT64_T, hop->group,
                       &hop->request);
    else
        MPI_Alltoallv(outgoing, hop->send_words, hop->send_offsets, MPI_UINT64_T, incoming,
                      hop->receive_words, hop->receive_offsets, MPI_UINT64_T, hop->group);
    return (size_t)total;
}

void jb_hop_advance(jb_hop *hop) {
    int has_arrived = 0;
    if (NEEDS_ADVANCING && hop->request != MPI_REQUEST_NULL)
        MPI_Test(&hop->request, &has_arrived, MPI_STATUS_IGNORE);
}

void jb_hop_wait(jb_hop *hop) {
    if (hop->request != MPI_REQUEST_NULL)
        MPI_Wait(&hop->request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker):
                                                       started in jb_hop_send */
}
