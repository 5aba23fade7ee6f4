#include "strategy/routing.h"

#include "base/numbers.h"
#include "comm/exchange.h"

/* Where rows go: into a match at once if there is one to be had, else into a store. */
typedef struct {
    jb_meter *meter;
    jb_store *store;
    jb_matching *matching;
    bool counts_as_probed;
} destination;

static jb_status deliver(void *self, const uint64_t *rows, size_t count) {
    const destination *to = self;
    to->meter->rows_probed += to->counts_as_probed ? count : 0;
    if (!to->matching)
        return jb_store_append(to->store, rows, count);
    jb_rows arrived = jb_packed_rows(rows, to->store->words, count);
    jb_phase resumed = jb_meter_enter(to->meter, JB_PHASE_PROBE);
    jb_status status = jb_match(to->matching, &arrived);
    jb_meter_enter(to->meter, resumed);
    return status;
}

/* Copies the rows of the batch whose bit equals `wanted` to `routes->picked`. */
static size_t pick(jb_routes *routes, size_t words, size_t count, const jb_row_bits *bits,
                   bool wanted) {
    const jb_kernels *kernels = routes->run->engine->kernels;
    uint32_t picks[JB_PICKS_SIZE];
    size_t picked = kernels->list_bits(bits->words, count, wanted, picks);
    kernels->pick_rows(routes->packed, words, picks, picked, routes->picked);
    return picked;
}

/* Routes the rows in `routes->packed`, which have these codes. */
static jb_status route_by_heat(jb_routes *routes, jb_side side, const uint64_t *codes, size_t count,
                               const void *upcoming, jb_exchange *exchange) {
    jb_engine *engine = routes->run->engine;
    size_t words = exchange->words;
    jb_row_bits kept = jb_hot_rows(engine->kernels, &routes->hot[side], codes, count);
    jb_row_bits partners =
        jb_hot_rows(engine->kernels, &routes->hot[jb_other_side(side)], codes, count);
    uint64_t any = 0;
    for (size_t word = 0; word < JB_COUNT_OF(kept.words); word++)
        any |= kept.words[word] | partners.words[word];
    if (!any)
        return jb_exchange_push(exchange, routes->packed, count, upcoming);

    destination here = {&engine->meter, &routes->kept[side], routes->kept_matching,
                        side == JB_FACT};
    JB_TRY(deliver(&here, routes->picked, pick(routes, words, count, &kept, true)));
    JB_TRY(jb_store_append(&routes->partners[side], routes->picked,
                           pick(routes, words, count, &partners, true)));
    for (size_t word = 0; word < JB_COUNT_OF(kept.words); word++)
        kept.words[word] |= partners.words[word];
    return jb_exchange_push(exchange, routes->picked, pick(routes, words, count, &kept, false),
                            upcoming);
}

/* Only hot rows can match the partners. Where most are hot, it is cheaper to look all of them up
 * straight from their lanes than to find and pack the hot ones first. Those that fail are looked
 * up twice, which an inequality would make common. */
static bool matches_early(const jb_routes *routes, jb_side side) {
    return routes->kept_matching && routes->hot[side].share > 0.5 &&
           routes->run->layout.residual_count == 0;
}

static jb_status match_then_route(jb_routes *routes, jb_side side, const jb_rows *rows,
                                  jb_exchange *exchange) {
    jb_engine *engine = routes->run->engine;
    jb_row_bits matched;
    jb_phase resumed = jb_meter_enter(&engine->meter, JB_PHASE_PROBE);
    jb_status status = jb_match_early(routes->kept_matching, rows, &matched);
    jb_meter_enter(&engine->meter, resumed);
    JB_TRY(status);

    uint32_t picks[JB_PICKS_SIZE];
    uint64_t codes[JB_BATCH_ROWS];
    size_t count = engine->kernels->list_bits(matched.words, rows->count, false, picks);
    engine->meter.rows_probed += side == JB_FACT ? rows->count - count : 0;
    jb_pack(&routes->run->scans[side].fetcher, rows, routes->picked);
    engine->kernels->pick_rows(routes->picked, exchange->words, picks, count, routes->packed);
    engine->kernels->gather(rows->key_words[0], sizeof *codes, picks, count, codes);
    return route_by_heat(routes, side, codes, count, NULL, exchange);
}

static jb_status route_batch(jb_routes *routes, jb_side side, const jb_rows *rows,
                             jb_exchange *exchange) {
    if (matches_early(routes, side))
        return match_then_route(routes, side, rows, exchange);
    jb_pack(&routes->run->scans[side].fetcher, rows, routes->packed);
    /* The first lane is mostly the key, which the scan has asked for. */
    const void *upcoming = rows->upcoming[1];
    if (routes->run->hot_keys.count == 0)
        return jb_exchange_push(exchange, routes->packed, rows->count, upcoming);
    return route_by_heat(routes, side, rows->key_words[0], rows->count, upcoming, exchange);
}

static jb_status route_all(jb_routes *routes, jb_side side, jb_exchange *exchange) {
    routes->run->scans[side].reads_keys_ahead = !matches_early(routes, side);
    jb_source source = jb_scan_source(&routes->run->scans[side]);
    for (;;) {
        jb_rows rows;
        JB_TRY(source.next(source.self, &rows));
        if (rows.count == 0)
            return JB_OK;
        JB_TRY(route_batch(routes, side, &rows, exchange));
    }
}

jb_status jb_route_side(jb_routes *routes, jb_side side) {
    jb_engine *engine = routes->run->engine;
    size_t words = routes->owned[side].words;
    destination owner = {&engine->meter, &routes->owned[side], routes->owned_matching,
                         side == JB_FACT};
    jb_exchange exchange = {.comm = engine->comm,
                            .kernels = engine->kernels,
                            .meter = &engine->meter,
                            .traffic = (jb_traffic)side,
                            .words = words,
                            .slot_rows = jb_max(routes->slot_bytes / 8 / words, 1),
                            .sink = {deliver, &owner}};
    jb_arena arena = {.budget = engine->budget};
    jb_meter_enter(&engine->meter, JB_PHASE_WAIT);
    jb_status status = jb_exchange_open(&arena, &exchange);
    jb_meter_enter(&engine->meter, JB_PHASE_PARTITION);
    if (status == JB_OK)
        status = jb_exchange_finish(&exchange, route_all(routes, side, &exchange));
    jb_arena_release(&arena);
    return status;
}
