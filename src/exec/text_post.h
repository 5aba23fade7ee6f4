/* Sends long strings (table/text.h) to the ranks that the sender picks, into a store on each. */
#pragma once

#include "comm/exchange.h"
#include "exec/session.h"
#include "files/text_store.h"

/* The same on all ranks. */
typedef struct {
    uint64_t bytes; /* that all ranks will send, roughly */
    size_t longest; /* of one value */
    uint64_t room;  /* of which the buffers take a part, as a shuffle's do */
} jb_text_load;

/* Must stay where it is. */
typedef struct {
    jb_text_store *store;
    jb_arena arena;
    jb_exchange exchange;
} jb_text_post;

/* The `longest` of a load from rows of `schema`. */
size_t jb_longest_value(const jb_schema *schema);

/* Collective. What this rank is sent goes to `store`. After success, no other collective may come
 * before jb_text_post_finish; after failure there is nothing to release. */
jb_status jb_text_post_open(jb_session *session, jb_text_load load, jb_traffic traffic,
                            jb_text_store *store, jb_text_post *post);
/* `rank` may be this one. `text` must not be a view of the receiving store, which may change. */
jb_status jb_post_text(jb_text_post *post, int rank, jb_text_id id, jb_text text);
/* Collective. `status` is how this rank's sending went. Every rank returns the same status. */
jb_status jb_text_post_finish(jb_text_post *post, jb_status status);
