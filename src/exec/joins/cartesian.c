/* The cartesian product: every rank's slice of the smaller side goes round the ring of ranks, a
 * block at a time, and meets every slice of the other. No rank ever holds the whole of either. */
#include "base/numbers.h"
#include "comm/broadcast.h"
#include "exec/joins/strategy.h"
#include "join/matching.h"

typedef struct {
    jb_run *run;
    jb_side side;
    jb_block held, arriving;
    jb_matching matching;
} ring;

static jb_status go_round(ring *r) {
    jb_engine *engine = r->run->engine;
    jb_source resting = jb_scan_source(&r->run->scans[jb_other_side(r->side)]);
    for (int step = 1;; step++) {
        jb_meter_enter(&engine->meter, JB_PHASE_PROBE);
        jb_matching_begin_block(&r->matching, &r->held, true);
        jb_status status = r->held.count ? jb_match_all(&r->matching, &resting) : JB_OK;
        engine->meter.rows_probed += r->side == JB_FACT ? r->held.count : 0;
        jb_meter_enter(&engine->meter, JB_PHASE_WAIT);
        JB_TRY(jb_agree(engine->comm, status));
        if (step == engine->comm->size)
            return JB_OK;

        jb_meter_enter(&engine->meter, JB_PHASE_EXCHANGE);
        jb_block sent = r->held;
        r->held = r->arriving;
        r->arriving = sent;
        r->held.count =
            jb_pass_along(engine->comm, &engine->meter, (jb_traffic)r->side, sent.rows,
                          sent.count * sent.words, r->held.rows, sent.capacity * sent.words) /
            sent.words;
    }
}

jb_status jb_cartesian_product(jb_run *run, jb_side build_side) {
    jb_engine *engine = run->engine;
    jb_scan *scan = &run->scans[build_side];
    jb_source source = jb_scan_source(scan);
    size_t words = run->layout.formats[build_side].words;
    uint64_t bytes =
        jb_comm_min(engine->comm, jb_min(jb_budget_free(engine->budget) / 3, 16 * JB_MIB));
    size_t capacity = jb_min(jb_comm_max(engine->comm, source.most_rows),
                             jb_max(bytes / 8 / words, run->layout.batch_rows));

    jb_arena arena = {.budget = engine->budget};
    ring r = {.run = run, .side = build_side};
    r.held = jb_block_take(&arena, capacity, words, false);
    r.arriving = jb_block_take(&arena, capacity, words, false);
    jb_status status =
        jb_agree(engine->comm, jb_matching_take(&arena, &run->emitter, JB_BY_LOOP, build_side,
                                                capacity, 0, &r.matching));
    for (uint64_t left = source.most_rows;
         status == JB_OK && jb_comm_max(engine->comm, left) > 0;) {
        jb_meter_enter(&engine->meter, JB_PHASE_PARTITION);
        jb_block_clear(&r.held);
        status = jb_agree(engine->comm,
                          jb_block_fill(&r.held, capacity, &scan->fetcher, &source, &left));
        if (status == JB_OK)
            status = go_round(&r);
    }
    if (build_side == JB_DIM)
        engine->meter.rows_probed +=
            run->scans[JB_FACT].filtering->passing_rows - run->scans[JB_FACT].unmatchable_rows;
    jb_arena_release(&arena);
    return status;
}
