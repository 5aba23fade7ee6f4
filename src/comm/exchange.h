/* Moves packed rows to the ranks that own their codes, in rounds of bounded size.
 *
 * Each destination has a slot in the send buffer. A rank starts a round when one of its slots is
 * full, or when it has no more rows, and takes part in rounds until no rank has any. The buffers
 * are no larger than the caches, and a rank's own rows never pass through MPI. */
#pragma once

#include "comm/comm.h"
#include "kernel/kernels.h"

/* Takes any number of packed rows, which are valid only during the call. */
typedef struct {
    jb_status (*consume)(void *self, const uint64_t *rows, size_t count);
    void *self;
} jb_row_sink;

typedef struct {
    /* Set by the caller. `words` and `slot_rows` must be the same on all ranks. */
    const jb_comm *comm;
    const jb_kernels *kernels;
    jb_meter *meter;
    jb_traffic traffic;
    size_t words, slot_rows;
    jb_row_sink sink;

    uint64_t *outgoing, *incoming;
    jb_bin *slots;
    struct jb_round_header *sent, *received;
    int *send_words, *send_offsets, *receive_words, *receive_offsets;
    bool over, failed_elsewhere;
} jb_exchange;

/* Collective. */
jb_status jb_exchange_open(jb_arena *arena, jb_exchange *exchange);
/* May run rounds, so no other collective may come between this and jb_exchange_finish. Prefetches a
 * word per row from `upcoming`, unless that is NULL. */
jb_status jb_exchange_push(jb_exchange *exchange, const uint64_t *rows, size_t count,
                           const void *upcoming);
/* Runs a round, for a caller that fills `slots` itself and has found one full. */
jb_status jb_exchange_flush(jb_exchange *exchange);
/* Collective. `status` is how this rank's pushing went. Every rank returns the same status,
 * and after success may push again. */
jb_status jb_exchange_finish(jb_exchange *exchange, jb_status status);
