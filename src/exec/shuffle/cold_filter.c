#include "exec/shuffle/cold_filter.h"

#include "base/numbers.h"
#include "comm/broadcast.h"
#include "exec/bloom_filter.h"
#include "plan/bloom.h"
#include "stats/distinct_counter.h"

#include <math.h>

/* The keys just short of hot still repeat. A wrong guess costs one pass over the build side's keys.
 */
enum { USUAL_COLD_REPEATS = 4 };

static uint64_t filter_bytes(const jb_routes *routes, jb_side build_side, uint64_t keys) {
    const jb_run *run = routes->run;
    return jb_cold_filter_bytes(keys, run->total_rows[build_side],
                                sizeof(uint64_t) * run->packing.formats[build_side].words,
                                (uint64_t)run->session->comm->size, routes->sizes->join_bytes);
}

bool jb_expects_few_cold_keys(const jb_routes *routes, jb_side build_side,
                              double spared_share[JB_SIDES]) {
    const jb_run *run = routes->run;
    jb_side probe_side = jb_other_side(build_side);
    double hot_share = fmin(routes->hot[probe_side].share, 1);
    if (hot_share <= 0.5 || run->step->policy.bloom == JB_BLOOM_OFF ||
        run->scans[build_side].bloom_filter.words)
        return false;
    double keys = (1 - hot_share) * (double)run->total_rows[probe_side] / USUAL_COLD_REPEATS;
    if (filter_bytes(routes, build_side, (uint64_t)keys) == 0)
        return false;
    spared_share[probe_side] = hot_share;
    spared_share[build_side] = 1 - keys / (double)run->total_rows[build_side];
    return true;
}

static jb_status visit_partition(const jb_store *store, size_t partition, uint64_t *page,
                                 jb_code_visitor *visit, void *self) {
    jb_store_reader reader;
    jb_stream stream = jb_store_stream(store, partition, JB_BATCH_ROWS, page, &reader);
    for (;;) {
        jb_rows rows;
        JB_TRY(stream.next(stream.self, &rows));
        if (rows.count == 0)
            return JB_OK;
        jb_lookup codes = jb_codes_of(&rows);
        visit(store->pool->session->tuning.kernels, self, &codes);
    }
}

static void count_codes(const jb_kernels *kernels, void *counter, const jb_lookup *codes) {
    (void)kernels;
    for (size_t i = 0; i < codes->count; i++)
        jb_count_hash(counter, jb_scramble(codes->codes[i * codes->stride]));
}

/* Collective. Each key is in one partition of one rank, and all partitions have about as many. */
static jb_status count_cold_keys(const jb_comm *comm, const jb_store *cold, uint64_t *page,
                                 uint64_t *keys) {
    jb_distinct_counter counter = {{0}};
    JB_TRY(jb_agree(comm, visit_partition(cold, 0, page, count_codes, &counter)));
    *keys = jb_comm_sum(comm, jb_distinct_estimate(&counter) << cold->bits);
    return JB_OK;
}

/* Collective. Leaves `filter` without words where none pays. */
static jb_status build_filter(jb_routes *routes, jb_side build_side, uint64_t *page,
                              jb_arena *arena, jb_key_filter *filter) {
    const jb_comm *comm = routes->run->session->comm;
    const jb_store *cold = &routes->owned[jb_other_side(build_side)];
    uint64_t keys = 0;
    JB_TRY(count_cold_keys(comm, cold, page, &keys));
    uint64_t bytes = filter_bytes(routes, build_side, keys + routes->run->step->hot_keys.count);
    if (bytes == 0)
        return JB_OK;
    *filter = (jb_key_filter){jb_take_zeroed(arena, bytes, 1), bytes / sizeof(uint64_t),
                              .is_exact = false};
    jb_status status = arena->status;
    /* A partition's codes share their top bits, and so a cache-sized part of the filter. */
    for (size_t i = 0; status == JB_OK && i < cold->bins.count; i++)
        status = visit_partition(cold, i, page, jb_add_codes, filter);
    JB_TRY(jb_agree(comm, status));
    jb_merge_bitmaps(comm, filter->words, filter->word_count);
    /* Their rows have partners, so the scan must not settle them as unmatched. */
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        for (size_t i = 0; i < routes->hot[side].count; i++)
            jb_bloom_add(filter, routes->hot[side].hottest_first[i]);
    return JB_OK;
}

jb_status jb_route_needed_rows(jb_routes *routes, jb_side build_side, uint64_t *page) {
    jb_session *session = routes->run->session;
    jb_scan *scan = &routes->run->scans[build_side];
    jb_arena arena = {.budget = &session->budget};
    jb_meter_enter(&session->meter, JB_PHASE_BLOOM);
    jb_status status = build_filter(routes, build_side, page, &arena, &scan->bloom_filter);
    if (status == JB_OK)
        status = jb_route_side(routes, build_side);
    if (status == JB_OK) {
        jb_hot_keys *report = &routes->run->step->hot_keys;
        report->filter_bytes = sizeof(uint64_t) * scan->bloom_filter.word_count;
        report->held_back_rows = jb_comm_sum(session->comm, scan->ruled_out_rows);
    }
    scan->bloom_filter = (jb_key_filter){0};
    jb_arena_release(&arena);
    return status;
}
