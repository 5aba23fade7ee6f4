#include "comm/relay.h"

#include <stdlib.h>
#include <string.h>

/* Within a plane, ranks rise, as they do in its communicator. */
static void list_planes(jb_relay *relay) {
    const jb_comm *comm = relay->comm;
    int *seen = jb_new((size_t)comm->nodes, sizeof(int)),
        *plane_of = jb_new((size_t)comm->size, sizeof(int));
    int *ends = relay->plane_starts;
    for (int rank = 0; rank < comm->size; rank++) {
        plane_of[rank] = seen[comm->node_of[rank]]++ % relay->planes;
        ends[plane_of[rank]]++;
    }
    relay->width = 1 + ends[0];
    for (int plane = 1; plane <= relay->planes; plane++)
        ends[plane] += ends[plane - 1];
    for (int rank = comm->size; rank-- > 0;)
        relay->ranks[--ends[plane_of[rank]]] = rank;
    free(seen);
    free(plane_of);
}

/* Those of the plane that this rank relays to, if any. */
static int members_served(const jb_relay *relay) {
    int plane = relay->comm->node_rank;
    return plane < relay->planes ? relay->plane_starts[plane + 1] - relay->plane_starts[plane] : 0;
}

jb_relay *jb_relay_take(jb_arena *arena, const jb_comm *comm, size_t slot_words) {
    jb_relay *relay = jb_take(arena, 1, sizeof *relay);
    int *ranks = jb_take(arena, (size_t)comm->size, sizeof(int));
    int *starts = jb_take_zeroed(arena, (size_t)comm->emptiest_node + 1, sizeof(int));
    if (!relay || !ranks || !starts)
        return NULL;
    *relay = (jb_relay){
        .comm = comm, .planes = comm->emptiest_node, .ranks = ranks, .plane_starts = starts};
    list_planes(relay);
    size_t senders = (size_t)comm->node_size,
           words = senders * (size_t)members_served(relay) * slot_words;
    relay->sent = jb_take_zeroed(arena, senders * (size_t)relay->width, sizeof(int));
    relay->received = jb_take(arena, senders * (size_t)relay->width, sizeof(int));
    relay->near = jb_hop_take(arena, comm->mpi->node);
    relay->collected = jb_take(arena, words, sizeof(uint64_t));
    relay->combined = jb_take(arena, words, sizeof(uint64_t));
    return arena->status == JB_OK ? relay : NULL;
}

/* MPI wants each relay's words side by side. */
static void close_up_slots(jb_relay *relay, const jb_bin *slots, uint64_t *outgoing, size_t stride,
                           jb_sender_state state) {
    int end = 0;
    for (int plane = 0; plane < relay->planes; plane++) {
        int *header = relay->sent + plane * relay->width;
        *header++ = (int)state;
        relay->near->send_offsets[plane] = end;
        for (int at = relay->plane_starts[plane]; at < relay->plane_starts[plane + 1]; at++) {
            const uint64_t *start = outgoing + (size_t)at * stride;
            size_t words = (size_t)(slots[relay->ranks[at]].next - start);
            memmove(outgoing + end, start, words * sizeof *start);
            end += *header++ = (int)words;
        }
        relay->near->send_words[plane] = end - relay->near->send_offsets[plane];
    }
}

jb_sender_state jb_relay_collect(jb_relay *relay, jb_meter *meter, const jb_bin *slots,
                                 uint64_t *outgoing, size_t stride, jb_sender_state state) {
    jb_hop *near = relay->near;
    jb_meter_enter(meter, JB_PHASE_EXCHANGE);
    close_up_slots(relay, slots, outgoing, stride, state);
    jb_meter_enter(meter, JB_PHASE_WAIT);
    MPI_Alltoall(relay->sent, relay->width, MPI_INT, relay->received, relay->width, MPI_INT,
                 near->group);
    jb_meter_enter(meter, JB_PHASE_EXCHANGE);
    for (int sender = 0, members = members_served(relay); sender < near->size; sender++) {
        const int *header = relay->received + sender * relay->width;
        state = header[0] > (int)state ? (jb_sender_state)header[0] : state;
        near->receive_words[sender] = 0;
        for (int member = 0; member < members; member++)
            near->receive_words[sender] += header[1 + member];
    }
    jb_hop_send(near, meter, outgoing, relay->collected, false);
    return state;
}

void jb_relay_combine(jb_relay *relay, jb_hop *far) {
    int *next = relay->near->receive_offsets, end = 0; /* by sender */
    for (int member = 0, members = members_served(relay); member < members; member++) {
        far->send_offsets[member] = end;
        for (int sender = 0; sender < relay->near->size; sender++) {
            int words = relay->received[sender * relay->width + 1 + member];
            memcpy(relay->combined + end, relay->collected + next[sender],
                   (size_t)words * sizeof(uint64_t));
            next[sender] += words;
            end += words;
        }
        far->send_words[member] = end - far->send_offsets[member];
    }
}
