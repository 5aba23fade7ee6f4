#include "exec/shuffle/routing.h"

#include "base/numbers.h"
#include "join/likely_keys.h"

typedef struct {
    jb_routes *routes;
    jb_side side;
    const jb_kernels *kernels;
    jb_delivery delivery;
    uint64_t *packed;               /* room for a batch */
    uint64_t **picked, **unmatched; /* the same as lanes, where there are hot keys */
    jb_word_lanes waiting;          /* in `unmatched`, until they make a batch */
} router;

/* Copies the listed rows to `out`, from its row `first` on. */
static void copy_rows(const router *r, const jb_word_lanes *rows, const uint32_t *picks,
                      size_t count, uint64_t **out, size_t first) {
    for (size_t word = 0; word < rows->words; word++)
        r->kernels->gather(rows->lanes[word], sizeof(uint64_t), picks, count, out[word] + first);
}

/* The rows whose bit equals `wanted`. */
static jb_word_lanes pick(router *r, const jb_word_lanes *rows, const jb_row_bits *bits,
                          bool wanted) {
    uint32_t picks[JB_PICKS_SIZE];
    size_t count = r->kernels->list_bits(bits->words, rows->count, wanted, picks);
    copy_rows(r, rows, picks, count, r->picked, 0);
    return (jb_word_lanes){(const uint64_t **)r->picked, rows->words, count, rows->is_unmixed};
}

static jb_status put_marked(router *r, const jb_word_lanes *rows, const jb_row_bits *bits,
                            const jb_destination *to) {
    if (jb_count_bits(bits) == 0)
        return JB_OK;
    jb_word_lanes marked = pick(r, rows, bits, true);
    r->kernels->pack(marked.lanes, marked.words, marked.count, r->packed);
    return jb_put_rows(to, r->packed, marked.count);
}

static jb_status put_partners(router *r, const jb_word_lanes *rows, const jb_row_bits *partners) {
    jb_destination to = {.meter = &r->routes->run->session->meter,
                         .store = &r->routes->partners[r->side]};
    return r->routes->has_stored_partners[r->side] ? JB_OK : put_marked(r, rows, partners, &to);
}

static jb_status route_by_heat(router *r, const jb_word_lanes *rows, const void *upcoming) {
    jb_routes *routes = r->routes;
    jb_meter *meter = &routes->run->session->meter;
    jb_side side = r->side;
    jb_row_bits kept = jb_hot_rows(r->kernels, &routes->hot[side], rows->lanes[0], rows->count);
    jb_row_bits partners =
        jb_hot_rows(r->kernels, &routes->hot[jb_other_side(side)], rows->lanes[0], rows->count);
    jb_row_bits hot;
    for (size_t word = 0; word < JB_COUNT_OF(hot.words); word++)
        hot.words[word] = kept.words[word] | partners.words[word];
    if (jb_count_bits(&hot) == 0)
        return jb_deliver(&r->delivery, rows, upcoming);

    jb_destination here = {meter, &routes->kept[side], routes->kept_matching, side == JB_LEFT};
    JB_TRY(put_marked(r, rows, &kept, &here));
    JB_TRY(put_partners(r, rows, &partners));
    jb_word_lanes cold = pick(r, rows, &hot, false);
    return jb_deliver(&r->delivery, &cold, upcoming);
}

/* Only hot rows can match the partners. Where most are hot, it is cheaper to look all of them up
 * straight from their lanes than to find and pack the hot ones first. Those that fail are looked
 * up twice, which an inequality would make common. */
static bool matches_early(const jb_routes *routes, jb_side side) {
    return routes->kept_matching && routes->hot[side].share > 0.5 &&
           !jb_has_residuals(&routes->run->packing);
}

static jb_status route_unmatched(router *r) {
    jb_word_lanes rows = r->waiting;
    r->waiting.count = 0;
    if (rows.is_unmixed)
        r->kernels->mix(r->unmatched[0], NULL, rows.count, false, r->unmatched[0]);
    rows.is_unmixed = false;
    return route_by_heat(r, &rows, NULL);
}

static jb_status match_then_route(router *r, const jb_rows *rows) {
    jb_run *run = r->routes->run;
    jb_meter *meter = &run->session->meter;
    jb_row_bits matched;
    jb_phase resumed = jb_meter_enter(meter, JB_PHASE_PROBE);
    jb_status status = jb_match_early(r->routes->kept_matching, rows, &matched);
    jb_meter_enter(meter, resumed);
    JB_TRY(status);

    jb_word_lanes all = jb_words_of(&run->scans[r->side].fetcher, rows);
    uint32_t picks[JB_PICKS_SIZE];
    size_t count = r->kernels->list_bits(matched.words, all.count, false, picks);
    meter->rows_probed += r->side == JB_LEFT ? all.count - count : 0;
    if (r->waiting.count + count > run->packing.batch_rows)
        JB_TRY(route_unmatched(r));
    copy_rows(r, &all, picks, count, r->unmatched, r->waiting.count);
    r->waiting = (jb_word_lanes){(const uint64_t **)r->unmatched, all.words,
                                 r->waiting.count + count, all.is_unmixed};
    return JB_OK;
}

static jb_status route_batch(router *r, const jb_rows *rows) {
    jb_run *run = r->routes->run;
    if (matches_early(r->routes, r->side))
        return match_then_route(r, rows);
    jb_word_lanes words = jb_words_of(&run->scans[r->side].fetcher, rows);
    /* The first lane is mostly the key, which the scan has asked for. */
    const void *upcoming = rows->upcoming[1];
    return run->step->hot_keys.count ? route_by_heat(r, &words, upcoming)
                                     : jb_deliver(&r->delivery, &words, upcoming);
}

static jb_status route_all(router *r) {
    jb_run *run = r->routes->run;
    bool fills_chunks = r->delivery.chunks.rows > 0 && run->step->hot_keys.count == 0;
    jb_stream stream =
        jb_scan_stream(&run->scans[r->side], matches_early(r->routes, r->side) ? JB_FOR_PROBING_ONCE
                                             : fills_chunks                    ? JB_FOR_CHUNKS
                                                                               : JB_FOR_ROUTING);
    for (;;) {
        jb_rows rows;
        JB_TRY(stream.next(stream.self, &rows));
        if (rows.count == 0)
            return r->waiting.count > 0 ? route_unmatched(r) : JB_OK;
        JB_TRY(route_batch(r, &rows));
    }
}

static router take_router(jb_routes *routes, jb_side side, jb_arena *arena) {
    size_t words = routes->owned[side].words, batch_rows = routes->run->packing.batch_rows;
    router r = {.routes = routes, .side = side, .kernels = routes->run->session->tuning.kernels};
    r.packed = jb_take(arena, batch_rows * words, sizeof(uint64_t));
    if (routes->run->step->hot_keys.count > 0)
        r.picked = jb_take_word_lanes(arena, words, batch_rows);
    if (matches_early(routes, side)) {
        r.unmatched = jb_take_word_lanes(arena, words, batch_rows);
        jb_cache_likely_keys(routes->kept_matching, routes->hot[side].hottest_first,
                             routes->hot[side].count, routes->sizes->hot_bytes);
    }
    return r;
}

static jb_status seek_partners(router *r) {
    jb_scan *scan = &r->routes->run->scans[r->side];
    const jb_hot_set *hot = &r->routes->hot[jb_other_side(r->side)];
    for (uint64_t first = 0; first < scan->input->rows;) {
        jb_rows rows;
        JB_TRY(jb_scan_ahead(scan, &first, &rows));
        if (rows.count == 0)
            continue;
        jb_word_lanes words = jb_words_of(&scan->fetcher, &rows);
        jb_row_bits partners = jb_hot_rows(r->kernels, hot, words.lanes[0], words.count);
        JB_TRY(put_partners(r, &words, &partners));
    }
    return JB_OK;
}

jb_status jb_store_partners(jb_routes *routes, jb_side side) {
    jb_arena arena = {.budget = &routes->run->session->budget};
    router r = take_router(routes, side, &arena);
    jb_status status = arena.status == JB_OK ? seek_partners(&r) : arena.status;
    routes->has_stored_partners[side] = true;
    jb_arena_release(&arena);
    return status;
}

jb_status jb_route_side(jb_routes *routes, jb_side side) {
    jb_session *session = routes->run->session;
    jb_arena arena = {.budget = &session->budget};
    router r = take_router(routes, side, &arena);
    r.delivery = (jb_delivery){
        .session = session,
        .side = side,
        .to = {&session->meter, &routes->owned[side], routes->owned_matching, side == JB_LEFT},
        .packed = r.packed};
    jb_meter_enter(&session->meter, JB_PHASE_WAIT);
    jb_status status = jb_delivery_open(&arena, routes->sizes, &r.delivery);
    jb_meter_enter(&session->meter, JB_PHASE_PARTITION);
    if (status == JB_OK)
        status = jb_delivery_finish(&r.delivery, route_all(&r));
    jb_arena_release(&arena);
    return status;
}
