/* Moves packed rows to the ranks that own their codes, in rounds of bounded size.
 *
 * Each destination has a slot in the send buffer. A rank starts a round when one of its slots is
 * full, or when it has no more rows, and takes part in rounds until no rank has any. Slots go
 * straight to their ranks, or by way of comm/relay.h. Where rounds overlap, one travels while the
 * rank consumes the one before and fills the next. A rank's own rows never cross the network. */
#pragma once

#include "base/memory.h"
#include "comm/comm.h"
#include "kernel/kernels.h"

/* Takes any number of packed rows, which are valid only during the call. */
typedef struct {
    jb_status (*consume)(void *self, const uint64_t *rows, size_t count);
    void *self;
} jb_row_sink;

/* The same on all ranks. */
typedef struct {
    size_t words, slot_rows;
    size_t
        unit_rows; /* where the caller fills slots with so many at a time, the sink gets them so */
    bool by_node, overlaps;
} jb_exchange_form;

typedef struct {
    /* Set by the caller. */
    const jb_comm *comm;
    const jb_kernels *kernels;
    jb_meter *meter;
    jb_traffic traffic;
    jb_exchange_form form;
    jb_row_sink sink;

    jb_bin *slots; /* by rank */
    size_t stride; /* from one slot to the next, in words */
    /* The first of each is that of the round at hand. Unless rounds overlap, the two are one. */
    uint64_t *outgoing[2], *incoming[2];
    size_t travelling_words; /* of the last round, to incoming[1] */
    size_t rows_since_advance;
    struct jb_hop *far;     /* among all ranks, or the plane */
    struct jb_relay *relay; /* or NULL */
    bool over, failed_elsewhere;
} jb_exchange;

/* The rank to which a row with this code goes. */
int jb_owner_of(const jb_comm *comm, uint64_t code);
size_t jb_slot_stride(size_t slot_words);

/* Collective. */
jb_status jb_exchange_open(jb_arena *arena, jb_exchange *exchange);
/* May run rounds, so no other collective may come between this and jb_exchange_finish. Prefetches a
 * word per row from `upcoming`, unless that is NULL. */
jb_status jb_exchange_push(jb_exchange *exchange, const uint64_t *rows, size_t count,
                           const void *upcoming);
/* For a caller that fills `slots` itself. The first keeps a round travelling, after `rows` more
 * were handled. The second runs a round, when a slot was found full. */
void jb_exchange_advance(jb_exchange *exchange, size_t rows);
jb_status jb_exchange_flush(jb_exchange *exchange);
/* Collective. `status` is how this rank's pushing went. Every rank returns the same status,
 * and after success may push again. */
jb_status jb_exchange_finish(jb_exchange *exchange, jb_status status);
