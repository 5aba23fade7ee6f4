#include "exec/long_texts.h"

#include "base/numbers.h"
#include "comm/broadcast.h"
#include "comm/places.h"
#include "exec/text_parcels.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_BLOCK = 4 * 1024 * 1024, BLOCK_PART = 16, OUTBOX_PART = 8 };

bool jb_carries_long_texts(const jb_run *run, jb_side side) {
    const jb_join *join = run->step->join;
    bool carries = false;
    for (size_t i = 0; i < join->schemas[side]->count; i++)
        carries |= join->carried[side][i] && join->schemas[side]->columns[i].overflows;
    return carries;
}

static void open_store(jb_session *session, uint64_t allowance, jb_text_store *store) {
    jb_text_store_open(&session->budget, allowance, session->tuning.spill_folder, &session->meter,
                       store);
}

void jb_open_run_texts(jb_run *run, uint64_t allowance) {
    open_store(run->session, allowance, &run->texts);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        run->emitter.fetchers[side].texts = &run->texts.texts;
}

jb_status jb_visit_long_texts(jb_run *run, jb_side side, jb_long_text_taker taker) {
    const jb_join *join = run->step->join;
    jb_rows rows;
    for (uint64_t first = 0;
         jb_carries_long_texts(run, side) && first < run->step->inputs[side]->rows;) {
        JB_TRY(jb_scan_seek_long_texts(&run->scans[side], &first, &rows));
        for (size_t c = 0; rows.count > 0 && c < join->schemas[side]->count; c++) {
            const jb_column *column = &join->schemas[side]->columns[c];
            uint32_t picks[JB_BATCH_ROWS];
            size_t count =
                join->carried[side][c] ? jb_list_long_texts(column, rows.batch, picks) : 0;
            for (size_t i = 0; i < count; i++) {
                jb_text_id id = jb_text_id_at(column, rows.batch, picks[i]);
                jb_text text = jb_find_text(rows.batch->texts, id);
                JB_TRY(rows.batch->texts[0]->status);
                JB_TRY(taker.take(taker.self, &rows, picks[i], id, text));
            }
        }
    }
    return JB_OK;
}

/* Where a rank is in sending its outbox. */
typedef struct {
    jb_text_store *outbox;
    uint64_t cursor, values_left, bytes_left;
    jb_text_id id;
    jb_text text;
    size_t offset;
} sender;

/* At least what the rest takes. */
static uint64_t words_left(const sender *s) {
    return s->bytes_left == 0 ? 0
                              : s->bytes_left / 8 + (JB_PARCEL_HEADER_WORDS + 1) * s->values_left +
                                    JB_FEWEST_PARCEL_WORDS;
}

static void fill(sender *s, jb_bin *bin) {
    for (bool has_room = true; has_room && s->bytes_left > 0;) {
        if (s->offset == s->text.length) {
            s->offset = 0;
            if (!jb_text_store_next(s->outbox, &s->cursor, &s->id) ||
                !s->outbox->texts.find(&s->outbox->texts, s->id, &s->text))
                return; /* the store has failed */
        }
        size_t before = s->offset;
        has_room = jb_pack_parcel(s->id, s->text, &s->offset, bin);
        s->bytes_left -= s->offset - before;
        s->values_left -= has_room;
    }
}

/* Collective. Places fill the block in turn. `words` comes with what each has left, by place. */
static jb_status share_block(jb_run *run, sender *s, jb_traffic traffic, uint64_t *words,
                             uint64_t *block, uint64_t capacity) {
    jb_session *session = run->session;
    int place = jb_comm_place(session->comm);
    uint64_t before = 0, total = 0;
    for (int other = 0; other < place; other++)
        before += words[other];
    jb_bin own = {block, block + jb_min(words[place], capacity - jb_min(capacity, before))};
    fill(s, &own);
    uint64_t filled = (uint64_t)(own.next - block);
    jb_list_by_place(session->comm, &filled, 1, words);
    for (int other = 0; other < session->comm->size; total += words[other++])
        if (other == place)
            memmove(block + total, block, filled * sizeof *block);
    jb_broadcast_slices(session->comm, &session->meter, traffic, false, block, words);
    JB_TRY(s->outbox->texts.status);
    return jb_unpack_parcels(block, total, &run->texts);
}

jb_status jb_share_outbox(jb_run *run, jb_text_store *outbox, jb_traffic traffic,
                          jb_status status) {
    const jb_comm *comm = run->session->comm;
    jb_arena arena = {.budget = &run->session->budget};
    sender s = {.outbox = outbox, .values_left = outbox->count, .bytes_left = outbox->bytes};
    uint64_t total = jb_comm_sum(comm, words_left(&s));
    uint64_t room =
        jb_comm_min(comm, jb_min(jb_budget_free(arena.budget) / BLOCK_PART, LARGEST_BLOCK));
    uint64_t capacity = jb_min(total, jb_max(room / 8, JB_FEWEST_PARCEL_WORDS));
    uint64_t *block = jb_take(&arena, capacity, sizeof *block),
             *words = jb_new((size_t)comm->size, sizeof *words);
    for (status = status == JB_OK ? arena.status : status;;) {
        uint64_t left = words_left(&s);
        int64_t any_left = left > 0;
        status = jb_agree_on_maxima(comm, status, &any_left, 1);
        if (status != JB_OK || !any_left)
            break;
        jb_list_by_place(comm, &left, 1, words);
        status = share_block(run, &s, traffic, words, block, capacity);
    }
    free(words);
    jb_arena_release(&arena);
    return status;
}

static jb_status add_to_store(void *store, const jb_rows *rows, size_t row, jb_text_id id,
                              jb_text text) {
    (void)rows;
    (void)row;
    return jb_text_store_add_part(store, id, text.length, 0, text);
}

static jb_status check_against_store(void *store, const jb_rows *rows, size_t row, jb_text_id id,
                                     jb_text text) {
    (void)rows;
    (void)row;
    return jb_text_store_check(store, id, text);
}

jb_status jb_broadcast_long_texts(jb_run *run, jb_side side, jb_traffic traffic,
                                  uint64_t allowance) {
    if (!jb_carries_long_texts(run, side))
        return JB_OK;
    jb_session *session = run->session;
    jb_phase resumed = jb_meter_enter(&session->meter, traffic == JB_BROADCAST ? JB_PHASE_BROADCAST
                                                                               : JB_PHASE_EXCHANGE);
    jb_text_store outbox;
    open_store(session, jb_budget_free(&session->budget) / OUTBOX_PART, &outbox);
    jb_status status = jb_visit_long_texts(run, side, (jb_long_text_taker){add_to_store, &outbox});
    jb_text_store_seal(&outbox);
    uint64_t available = jb_budget_free(&session->budget);
    jb_open_run_texts(run, jb_min(allowance, available - available / OUTBOX_PART));
    status = jb_share_outbox(run, &outbox, traffic, status);
    jb_text_store_close(&outbox);
    jb_text_store_seal(&run->texts);
    /* The rows that stay will be matched, and emitted, by their ids too. */
    if (status == JB_OK && run->texts.count > 0)
        status = jb_visit_long_texts(run, jb_other_side(side),
                                     (jb_long_text_taker){check_against_store, &run->texts});
    jb_meter_enter(&session->meter, resumed);
    return jb_agree(session->comm, status);
}
