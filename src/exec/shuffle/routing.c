#include "exec/shuffle/routing.h"

#include "base/numbers.h"
#include "join/likely_keys.h"

#include <string.h>

typedef enum {
    ALL_ALIKE, /* no key is hot */
    BY_HEAT,   /* each row is tested */
    BY_SKETCH, /* rows wait as likely cold, and only those that a sketch suspects are tested */
    /* Only hot rows can match the partners. Where most are hot, it is cheaper to look all of them
     * up straight from their lanes than to pack the hot ones first. The rest go by the sketch. */
    MATCHING_FIRST,
} routing_way;

/* Rows in lanes that wait until they make a batch. One-word keys are unmixed. */
typedef struct {
    uint64_t **lanes;
    size_t count;
} waiting_rows;

typedef struct {
    jb_routes *routes;
    jb_side side;
    const jb_kernels *kernels;
    routing_way way;
    size_t words;
    jb_delivery delivery;
    uint64_t *packed;  /* room for a batch */
    uint64_t **picked; /* the same as lanes, where there are hot keys */
    jb_key_sketch sketch;
    waiting_rows likely_cold, suspects;
} router;

/* To `out`, from its row `first` on. `picks` may be NULL for the first `count` rows. */
static void copy_rows(const router *r, const uint64_t *const *lanes, const uint32_t *picks,
                      size_t count, uint64_t **out, size_t first) {
    for (size_t word = 0; word < r->words; word++) {
        if (picks)
            r->kernels->gather(lanes[word], sizeof(uint64_t), picks, count, out[word] + first);
        else
            memcpy(out[word] + first, lanes[word], count * sizeof(uint64_t));
    }
}

/* The rows whose bit equals `wanted`. */
static jb_word_lanes pick(router *r, const jb_word_lanes *rows, const jb_row_bits *bits,
                          bool wanted) {
    uint32_t picks[JB_PICKS_SIZE];
    size_t count = r->kernels->list_bits(bits->words, rows->count, wanted, picks);
    copy_rows(r, rows->lanes, picks, count, r->picked, 0);
    return (jb_word_lanes){(const uint64_t **)r->picked, rows->words, count, rows->is_unmixed};
}

static jb_status put_marked(router *r, const jb_word_lanes *rows, const jb_row_bits *bits,
                            const jb_destination *to) {
    if (jb_count_bits(r->kernels, bits) == 0)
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
    if (jb_count_bits(r->kernels, &hot) == 0)
        return jb_deliver(&r->delivery, rows, upcoming);

    jb_destination here = {meter, &routes->kept[side], routes->kept_matching, side == JB_LEFT};
    JB_TRY(put_marked(r, rows, &kept, &here));
    JB_TRY(put_partners(r, rows, &partners));
    jb_word_lanes cold = pick(r, rows, &hot, false);
    return jb_deliver(&r->delivery, &cold, upcoming);
}

/* Empties `waiting`. The rows last until more come to wait there. */
static jb_word_lanes take_waiting(const router *r, waiting_rows *waiting, bool wants_codes) {
    bool is_unmixed = r->routes->run->packing.key_words == 1;
    size_t count = waiting->count;
    waiting->count = 0;
    if (is_unmixed && wants_codes)
        r->kernels->mix(waiting->lanes[0], NULL, count, false, waiting->lanes[0]);
    return (jb_word_lanes){(const uint64_t **)waiting->lanes, r->words, count,
                           is_unmixed && !wants_codes};
}

/* Adds rows to `waiting`, which `move_on` empties if it has no room for them. */
static jb_status put_off(router *r, const uint64_t *const *lanes, const uint32_t *picks,
                         size_t count, waiting_rows *waiting, jb_status (*move_on)(router *)) {
    if (waiting->count + count > r->routes->run->packing.batch_rows) {
        jb_meter *meter = &r->routes->run->session->meter;
        jb_phase resumed = jb_meter_enter(meter, JB_PHASE_PARTITION);
        JB_TRY(move_on(r));
        jb_meter_enter(meter, resumed);
    }
    copy_rows(r, lanes, picks, count, waiting->lanes, waiting->count);
    waiting->count += count;
    return JB_OK;
}

static jb_status route_suspects(router *r) {
    jb_word_lanes rows = take_waiting(r, &r->suspects, true);
    return route_by_heat(r, &rows, NULL);
}

static jb_status route_likely_cold(router *r) {
    waiting_rows *cold = &r->likely_cold;
    jb_lookup keys = {.codes = cold->lanes[0], .stride = 1, .count = cold->count};
    uint32_t suspects[JB_PICKS_SIZE];
    size_t count = r->kernels->sieve_by_sketch(&r->sketch, &keys, suspects);
    JB_TRY(
        put_off(r, (const uint64_t **)cold->lanes, suspects, count, &r->suspects, route_suspects));
    while (count-- > 0) { /* the last rows take their places */
        cold->count--;
        for (size_t word = 0; word < r->words; word++)
            cold->lanes[word][suspects[count]] = cold->lanes[word][cold->count];
    }
    jb_word_lanes rows = take_waiting(r, cold, r->delivery.chunks.rows == 0);
    return jb_deliver(&r->delivery, &rows, NULL);
}

static jb_status match_then_route(router *r, const jb_rows *rows) {
    jb_run *run = r->routes->run;
    jb_row_bits matched;
    JB_TRY(jb_match_early(r->routes->kept_matching, rows, &matched));
    jb_word_lanes all = jb_words_of(&run->scans[r->side].fetcher, rows);
    uint32_t picks[JB_PICKS_SIZE];
    size_t count = r->kernels->list_bits(matched.words, all.count, false, picks);
    run->session->meter.rows_probed += r->side == JB_LEFT ? all.count - count : 0;
    return put_off(r, all.lanes, picks, count, &r->likely_cold, route_likely_cold);
}

static jb_status route_batch(router *r, const jb_rows *rows) {
    if (r->way == MATCHING_FIRST)
        return match_then_route(r, rows);
    jb_word_lanes words = jb_words_of(&r->routes->run->scans[r->side].fetcher, rows);
    if (r->way == BY_SKETCH)
        return put_off(r, words.lanes, NULL, words.count, &r->likely_cold, route_likely_cold);
    /* The first lane is mostly the key, which the scan has asked for. */
    const void *upcoming = rows->upcoming[1];
    return r->way == BY_HEAT ? route_by_heat(r, &words, upcoming)
                             : jb_deliver(&r->delivery, &words, upcoming);
}

static jb_scan_reader reader_for(const router *r) {
    if (r->way == MATCHING_FIRST)
        return JB_FOR_PROBING_ONCE;
    bool mixes_later = r->way == BY_SKETCH || (r->way == ALL_ALIKE && r->delivery.chunks.rows > 0);
    return mixes_later ? JB_FOR_CHUNKS : JB_FOR_ROUTING;
}

static jb_status route_all(router *r) {
    jb_run *run = r->routes->run;
    jb_meter *meter = &run->session->meter;
    jb_stream stream = jb_scan_stream(&run->scans[r->side], reader_for(r));
    jb_meter_enter(meter, r->way == MATCHING_FIRST ? JB_PHASE_PROBE : JB_PHASE_PARTITION);
    for (;;) {
        jb_rows rows;
        JB_TRY(stream.next(stream.self, &rows));
        if (rows.count == 0)
            break;
        JB_TRY(route_batch(r, &rows));
    }
    jb_meter_enter(meter, JB_PHASE_PARTITION);
    JB_TRY(r->likely_cold.count > 0 ? route_likely_cold(r) : JB_OK);
    return r->suspects.count > 0 ? route_suspects(r) : JB_OK;
}

static routing_way choose_way(const jb_routes *routes, jb_side side) {
    if (routes->run->step->hot_keys.count == 0)
        return ALL_ALIKE;
    /* Rows that fail to match are looked up twice, which an inequality would make common. */
    if (routes->kept_matching && routes->hot[side].share > 0.5 &&
        !jb_has_residuals(&routes->run->packing))
        return MATCHING_FIRST;
    /* What a Bloom filter leaves of a batch is too short to be worth routing by itself. */
    bool is_thinned = routes->run->scans[side].bloom_filter.words;
    return is_thinned && routes->hot[side].count == 0 ? BY_SKETCH : BY_HEAT;
}

static router take_router(jb_routes *routes, jb_side side, jb_arena *arena) {
    size_t words = routes->owned[side].words, batch_rows = routes->run->packing.batch_rows;
    const jb_hot_set *hot = &routes->hot[side];
    router r = {.routes = routes,
                .side = side,
                .kernels = routes->run->session->tuning.kernels,
                .way = choose_way(routes, side),
                .words = words};
    r.packed = jb_take(arena, batch_rows * words, sizeof(uint64_t));
    if (r.way != ALL_ALIKE)
        r.picked = jb_take_word_lanes(arena, words, batch_rows);
    if (r.way == MATCHING_FIRST || r.way == BY_SKETCH) {
        r.sketch = jb_sketch_hot_keys(routes->run, routes->hot, arena);
        r.likely_cold.lanes = jb_take_word_lanes(arena, words, batch_rows);
        r.suspects.lanes = jb_take_word_lanes(arena, words, batch_rows);
    }
    if (r.way == MATCHING_FIRST)
        jb_cache_likely_keys(routes->kept_matching, hot->hottest_first, hot->count,
                             routes->sizes->hot_bytes);
    return r;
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
    if (status == JB_OK)
        status = jb_delivery_finish(&r.delivery, route_all(&r));
    jb_arena_release(&arena);
    return status;
}
