#include "exec/text_post.h"

#include "base/numbers.h"
#include "exec/shuffle/delivery.h"
#include "exec/text_parcels.h"

size_t jb_longest_value(const jb_schema *schema) {
    size_t longest = 0;
    for (size_t i = 0; i < schema->count; i++)
        longest = jb_max(longest, schema->columns[i].longest);
    return longest;
}

/* Slots of one-word rows, with room for the longest value if memory allows. Rounds do not overlap,
 * since a parcel must reach the sink whole. */
static jb_exchange_form choose_form(const jb_session *session, jb_text_load load) {
    jb_machine machine = jb_session_machine(session);
    machine.overlaps = false;
    jb_shuffle_shape shape = {.words = {1, 1}, .batch_rows = JB_BATCH_ROWS};
    shape.rows[0] = load.bytes / 8;
    shape.most_rows[0] = jb_max(load.longest / 8 * machine.ranks, shape.rows[0] / machine.ranks);
    jb_shuffle_sizes sizes = jb_size_shuffle(&machine, &shape, load.room);
    jb_exchange_form form = jb_exchange_form_of(&sizes, 1);
    form.slot_rows = jb_max(form.slot_rows, JB_FEWEST_PARCEL_WORDS);
    return form;
}

static jb_status receive(void *store, const uint64_t *words, size_t count) {
    return jb_unpack_parcels(words, count, store);
}

jb_status jb_text_post_open(jb_session *session, jb_text_load load, jb_traffic traffic,
                            jb_text_store *store, jb_text_post *post) {
    *post = (jb_text_post){.store = store,
                           .arena = {.budget = &session->budget},
                           .exchange = {.comm = session->comm,
                                        .meter = &session->meter,
                                        .traffic = traffic,
                                        .form = choose_form(session, load),
                                        .sink = {receive, store}}};
    jb_status status = jb_exchange_open(&post->arena, &post->exchange);
    if (status != JB_OK)
        jb_arena_release(&post->arena);
    return status;
}

jb_status jb_post_text(jb_text_post *post, int rank, jb_text_id id, jb_text text) {
    if (rank == post->exchange.comm->rank)
        return jb_text_store_add_part(post->store, id, text.length, 0, text);
    for (size_t offset = 0; !jb_pack_parcel(id, text, &offset, &post->exchange.slots[rank]);)
        JB_TRY(jb_exchange_flush(&post->exchange));
    return JB_OK;
}

jb_status jb_text_post_finish(jb_text_post *post, jb_status status) {
    status = jb_exchange_finish(&post->exchange, status);
    jb_arena_release(&post->arena);
    return status;
}
