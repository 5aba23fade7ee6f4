/* Takes rows to the ranks that own their codes, and there into a store or straight to a match.
 *
 * If the cache can hold a chunk for each partition of each rank, the sender sorts rows into those,
 * and the receiver only copies whole chunks. Otherwise the sender picks the rank, through a chunk
 * for each where they are many, and the receiver the partition. So they also do for what is left in
 * the chunks at the end. */
#pragma once

#include "comm/exchange.h"
#include "exec/shuffle/store.h"
#include "join/matching.h"
#include "plan/shuffle_sizes.h"

/* Where rows go: into a match at once if there is one to be had, else into a store. */
typedef struct {
    jb_meter *meter;
    jb_store *store;
    jb_matching *matching;
    bool counts_as_probed;
} jb_destination;

jb_status jb_put_rows(const jb_destination *to, const uint64_t *rows, size_t count);

typedef struct {
    /* Set by the caller. The store must be empty. */
    jb_session *session;
    jb_side side;
    jb_destination to;
    uint64_t *packed; /* room for a batch */

    jb_exchange exchange;
    jb_chunks chunks; /* of 0 rows where there are none */
} jb_delivery;

jb_exchange_form jb_exchange_form_of(const jb_shuffle_sizes *sizes, size_t words);
/* Gives them their room, and leaves them empty; check the arena's status. */
void jb_take_chunks(jb_arena *arena, size_t words, jb_chunks *chunks);

/* Collective. No other collective may come before jb_delivery_finish. */
jb_status jb_delivery_open(jb_arena *arena, const jb_shuffle_sizes *sizes, jb_delivery *delivery);
/* Keys may be unmixed only where there are chunks. Prefetches a word per row from `upcoming`,
 * unless that is NULL. */
jb_status jb_deliver(jb_delivery *delivery, const jb_word_lanes *rows, const void *upcoming);
/* Collective. `status` is how this rank's part went. Every rank returns the same status. */
jb_status jb_delivery_finish(jb_delivery *delivery, jb_status status);
