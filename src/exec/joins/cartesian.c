/* The cartesian product: every rank's slice of the smaller side goes round the ring of ranks, a
 * block at a time, and meets every slice of the other. No rank ever holds the whole of either, but
 * for the long strings of the first. */
#include "base/numbers.h"
#include "comm/broadcast.h"
#include "exec/joins/strategy.h"
#include "exec/long_texts.h"
#include "join/matching.h"

typedef struct {
    jb_run *run;
    jb_side side;
    jb_block held, arriving;
    jb_matching matching;
} ring;

/* Collective. A rank that has failed, as `status` may say already, still passes blocks along, so
 * ranks need to agree only after the whole turn. Returns this rank's status. */
static jb_status go_round(ring *r, jb_status status) {
    jb_session *session = r->run->session;
    jb_stream resting = jb_scan_stream(&r->run->scans[jb_other_side(r->side)], JB_FOR_PACKING);
    for (int step = 1;; step++) {
        jb_meter_enter(&session->meter, JB_PHASE_PROBE);
        jb_matching_begin_block(&r->matching, &r->held, true);
        if (status == JB_OK && r->held.count > 0)
            status = jb_match_all(&r->matching, &resting);
        session->meter.rows_probed += r->side == JB_LEFT ? r->held.count : 0;
        if (step == session->comm->size)
            return status;

        jb_meter_enter(&session->meter, JB_PHASE_EXCHANGE);
        jb_block sent = r->held;
        r->held = r->arriving;
        r->arriving = sent;
        r->held.count =
            jb_pass_along(session->comm, &session->meter, (jb_traffic)r->side, sent.rows,
                          sent.count * sent.words, r->held.rows, sent.capacity * sent.words) /
            sent.words;
    }
}

jb_status jb_cartesian_product(jb_run *run, jb_side build_side) {
    jb_session *session = run->session;
    JB_TRY(jb_broadcast_long_texts(run, build_side, (jb_traffic)build_side,
                                   jb_budget_free(&session->budget) / 2));
    jb_scan *scan = &run->scans[build_side];
    jb_stream stream = jb_scan_stream(scan, JB_FOR_PACKING);
    size_t words = run->packing.formats[build_side].words;
    uint64_t bytes =
        jb_comm_min(session->comm, jb_min(jb_budget_free(&session->budget) / 3, 16 * JB_MIB));
    size_t capacity = jb_min(jb_comm_max(session->comm, stream.most_rows),
                             jb_max(bytes / 8 / words, run->packing.batch_rows));

    jb_arena arena = {.budget = &session->budget};
    ring r = {.run = run, .side = build_side};
    r.held = jb_block_take(&arena, capacity, words, false);
    r.arriving = jb_block_take(&arena, capacity, words, false);
    jb_status status =
        jb_matching_take(&arena, &run->emitter, JB_BY_LOOP, build_side, capacity, 0, &r.matching);
    for (uint64_t left = stream.most_rows;;) {
        int64_t any_left = left > 0;
        jb_meter_enter(&session->meter, JB_PHASE_WAIT);
        status = jb_agree_on_maxima(session->comm, status, &any_left, 1);
        if (status != JB_OK || !any_left)
            break;
        jb_meter_enter(&session->meter, JB_PHASE_PARTITION);
        jb_block_clear(&r.held);
        status = go_round(&r, jb_block_fill(&r.held, capacity, &scan->fetcher, &stream, &left));
    }
    if (build_side == JB_RIGHT)
        session->meter.rows_probed +=
            run->scans[JB_LEFT].filtering->passing_rows - run->scans[JB_LEFT].unmatchable_rows;
    jb_arena_release(&arena);
    return status;
}
