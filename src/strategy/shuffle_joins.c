/* The two strategies that send both sides to the ranks that own their keys.
 *
 * The build side goes first. Arriving rows are partitioned to cache size and stored, then joined
 * partition by partition; only a hash table small enough for the cache is probed as rows arrive.
 *
 * The rows of a hot key stay where they are, and their partners on the other side are copied to
 * every rank, which makes that part of the join a small broadcast join. */
#include "base/numbers.h"
#include "comm/exchange.h"
#include "strategy/local_join.h"
#include "strategy/repeats.h"
#include "strategy/replica.h"
#include "strategy/shuffle_sizes.h"
#include "strategy/skew.h"

/* Where rows go: into a match at once if there is one to be had, else into a store. */
typedef struct {
    jb_meter *meter;
    jb_store *store;
    jb_matching *matching;
    bool counts_as_probed;
} destination;

typedef struct {
    jb_run *run;
    jb_side build_side, probe_side;
    jb_shuffle_sizes sizes;
    jb_arena arena;
    jb_page_pool pool;
    jb_hot_set hot[JB_SIDES];
    jb_store owned[JB_SIDES], kept[JB_SIDES], partners[JB_SIDES];
    jb_matching *owned_matching, *kept_matching; /* for the probe side, or NULL */
    jb_local_join local;
    uint64_t *packed, *picked; /* a batch each */
} shuffle;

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

/* Copies the rows of the batch whose bit equals `wanted` to `s->picked`. */
static size_t pick(shuffle *s, size_t words, size_t count, const jb_row_bits *bits, bool wanted) {
    const jb_kernels *kernels = s->run->engine->kernels;
    uint32_t picks[JB_PICKS_SIZE];
    size_t picked = kernels->list_bits(bits->words, count, wanted, picks);
    kernels->pick_rows(s->packed, words, picks, picked, s->picked);
    return picked;
}

/* Routes the rows in `s->packed`, which have these codes. */
static jb_status route_by_heat(shuffle *s, jb_side side, const uint64_t *codes, size_t count,
                               const void *upcoming, jb_exchange *exchange) {
    jb_engine *engine = s->run->engine;
    size_t words = exchange->words;
    jb_row_bits kept = jb_hot_rows(engine->kernels, &s->hot[side], codes, count);
    jb_row_bits partners = jb_hot_rows(engine->kernels, &s->hot[jb_other_side(side)], codes, count);
    uint64_t any = 0;
    for (size_t word = 0; word < JB_COUNT_OF(kept.words); word++)
        any |= kept.words[word] | partners.words[word];
    if (!any)
        return jb_exchange_push(exchange, s->packed, count, upcoming);

    destination here = {&engine->meter, &s->kept[side], s->kept_matching, side == JB_FACT};
    JB_TRY(deliver(&here, s->picked, pick(s, words, count, &kept, true)));
    JB_TRY(jb_store_append(&s->partners[side], s->picked, pick(s, words, count, &partners, true)));
    for (size_t word = 0; word < JB_COUNT_OF(kept.words); word++)
        kept.words[word] |= partners.words[word];
    return jb_exchange_push(exchange, s->picked, pick(s, words, count, &kept, false), upcoming);
}

/* Only hot rows can match the partners. Where most are hot, it is cheaper to look all of them up
 * straight from their lanes than to find and pack the hot ones first. */
static bool matches_early(const shuffle *s, jb_side side) {
    return s->kept_matching && s->hot[side].share > 0.5;
}

static jb_status match_then_route(shuffle *s, jb_side side, const jb_rows *rows,
                                  jb_exchange *exchange) {
    jb_engine *engine = s->run->engine;
    jb_row_bits matched;
    jb_phase resumed = jb_meter_enter(&engine->meter, JB_PHASE_PROBE);
    jb_status status = jb_match_early(s->kept_matching, rows, &matched);
    jb_meter_enter(&engine->meter, resumed);
    JB_TRY(status);

    uint32_t picks[JB_PICKS_SIZE];
    uint64_t codes[JB_BATCH_ROWS];
    size_t count = engine->kernels->list_bits(matched.words, rows->count, false, picks);
    engine->meter.rows_probed += side == JB_FACT ? rows->count - count : 0;
    jb_pack(&s->run->scans[side].fetcher, rows, s->picked);
    engine->kernels->pick_rows(s->picked, exchange->words, picks, count, s->packed);
    engine->kernels->gather(rows->key_words[0], sizeof *codes, picks, count, codes);
    return route_by_heat(s, side, codes, count, NULL, exchange);
}

static jb_status route_batch(shuffle *s, jb_side side, const jb_rows *rows, jb_exchange *exchange) {
    if (matches_early(s, side))
        return match_then_route(s, side, rows, exchange);
    jb_pack(&s->run->scans[side].fetcher, rows, s->packed);
    /* The first lane is mostly the key, which the scan has asked for. */
    const void *upcoming = rows->upcoming[1];
    if (s->run->hot_keys.count == 0)
        return jb_exchange_push(exchange, s->packed, rows->count, upcoming);
    return route_by_heat(s, side, rows->key_words[0], rows->count, upcoming, exchange);
}

static jb_status route_all(shuffle *s, jb_side side, jb_exchange *exchange) {
    s->run->scans[side].reads_keys_ahead = !matches_early(s, side);
    jb_source source = jb_scan_source(&s->run->scans[side]);
    for (;;) {
        jb_rows rows;
        JB_TRY(source.next(source.self, &rows));
        if (rows.count == 0)
            return JB_OK;
        JB_TRY(route_batch(s, side, &rows, exchange));
    }
}

/* Collective. */
static jb_status move_side(shuffle *s, jb_side side) {
    jb_engine *engine = s->run->engine;
    size_t words = s->owned[side].words;
    destination owner = {&engine->meter, &s->owned[side], s->owned_matching, side == JB_FACT};
    jb_exchange exchange = {.comm = engine->comm,
                            .kernels = engine->kernels,
                            .meter = &engine->meter,
                            .traffic = (jb_traffic)side,
                            .words = words,
                            .slot_rows = jb_max(s->sizes.slot_bytes / 8 / words, 1),
                            .sink = {deliver, &owner}};
    jb_arena arena = {.budget = engine->budget};
    jb_meter_enter(&engine->meter, JB_PHASE_WAIT);
    jb_status status = jb_exchange_open(&arena, &exchange);
    jb_meter_enter(&engine->meter, JB_PHASE_PARTITION);
    if (status == JB_OK)
        status = jb_exchange_finish(&exchange, route_all(s, side, &exchange));
    jb_arena_release(&arena);
    return status;
}

static jb_replica replica_of_partners(shuffle *s, jb_side side, jb_store_reader *reader) {
    return (jb_replica){.run = s->run,
                        .side = side,
                        .source = jb_store_source(&s->partners[side], 0, s->run->layout.batch_rows,
                                                  s->local.page_buffers[side], reader),
                        .method = JB_BY_HASH,
                        .traffic = (jb_traffic)side};
}

/* Collective. Moves the probe side. Where the partners of its hot keys fit one block, its hot rows
 * are joined on the way, and `*joined_hot` is set. */
static jb_status move_probe_side(shuffle *s, bool *joined_hot) {
    if (s->hot[s->probe_side].count == 0)
        return move_side(s, s->probe_side);
    jb_store_reader reader;
    jb_replica replica = replica_of_partners(s, s->build_side, &reader);
    jb_status status = jb_replica_open(&replica, s->sizes.hot_bytes, 0);
    *joined_hot = status == JB_OK && replica.is_whole;
    if (*joined_hot) {
        status = jb_replica_begin_block(&replica);
        s->kept_matching = &replica.matching;
    }
    if (status == JB_OK)
        status = move_side(s, s->probe_side);
    if (status == JB_OK && *joined_hot)
        status = jb_replica_end_block(&replica, JB_OK);
    s->kept_matching = NULL;
    jb_replica_close(&replica);
    return status;
}

/* Collective. */
static jb_status drop_repeats(shuffle *s, jb_store *dim) {
    jb_engine *engine = s->run->engine;
    jb_meter_enter(&engine->meter, JB_PHASE_PARTITION);
    jb_store_reader reader;
    jb_source source =
        jb_store_source(dim, 0, s->run->layout.batch_rows, s->local.page_buffers[JB_DIM], &reader);
    jb_store fewer = jb_store_open(&s->pool, dim->words, 0, 0);
    jb_status status = jb_copy_without_repeats(&source, s->run->layout.key_words, &fewer);
    jb_store_close(dim);
    *dim = fewer;
    jb_meter_enter(&engine->meter, JB_PHASE_WAIT);
    return jb_agree(engine->comm, status);
}

/* Collective. Joins the stored rows of the keys that are hot on `side`. */
static jb_status join_kept_rows(shuffle *s, jb_side side) {
    if (s->hot[side].count == 0)
        return JB_OK;
    if (jb_dim_repeats_add_nothing(&s->run->layout))
        JB_TRY(drop_repeats(s, side == JB_DIM ? &s->kept[JB_DIM] : &s->partners[JB_DIM]));
    jb_store_reader partner_reader, kept_reader;
    jb_replica replica = replica_of_partners(s, jb_other_side(side), &partner_reader);
    jb_source kept = jb_store_source(&s->kept[side], 0, s->run->layout.batch_rows,
                                     s->local.page_buffers[side], &kept_reader);
    return jb_replica_join(&replica, s->sizes.join_bytes, &kept);
}

static bool can_probe_on_arrival(const shuffle *s) {
    const jb_store *build = &s->owned[s->build_side];
    return s->local.method == JB_BY_HASH && build->bits == 0 &&
           jb_block_rows_within(s->sizes.join_bytes, build->words, true) >= jb_store_rows(build, 0);
}

static jb_status join_owned_rows(shuffle *s) {
    if (s->owned_matching) {
        jb_meter_enter(&s->run->engine->meter, JB_PHASE_PROBE);
        return jb_matching_end_block(s->owned_matching, 0, 1);
    }
    JB_TRY(jb_local_join_open(&s->local, s->owned, s->sizes.join_bytes));
    return jb_join_stores(&s->local, s->owned);
}

static jb_status move_and_join(shuffle *s, jb_matching *on_arrival) {
    jb_engine *engine = s->run->engine;
    JB_TRY(move_side(s, s->build_side));
    jb_status status = JB_OK;
    if (can_probe_on_arrival(s)) {
        s->owned_matching = on_arrival;
        status = jb_local_join_open(&s->local, s->owned, s->sizes.join_bytes);
        if (status == JB_OK)
            status = jb_index_whole_store(&s->local, &s->owned[s->build_side], on_arrival);
    }
    jb_meter_enter(&engine->meter, JB_PHASE_WAIT);
    JB_TRY(jb_agree(engine->comm, status));

    bool joined_hot = false;
    JB_TRY(move_probe_side(s, &joined_hot));
    status = join_owned_rows(s);
    jb_local_join_close(&s->local);
    jb_meter_enter(&engine->meter, JB_PHASE_WAIT);
    JB_TRY(jb_agree(engine->comm, status));

    JB_TRY(join_kept_rows(s, s->build_side));
    return joined_hot ? JB_OK : join_kept_rows(s, s->probe_side);
}

static jb_status prepare(shuffle *s) {
    jb_run *run = s->run;
    size_t widest = jb_max(run->layout.formats[JB_FACT].words, run->layout.formats[JB_DIM].words);
    s->packed = jb_take(&s->arena, run->layout.batch_rows * widest, sizeof(uint64_t));
    s->picked = jb_take(&s->arena, run->layout.batch_rows * widest, sizeof(uint64_t));
    JB_TRY(jb_find_hot_keys(run, &s->arena, s->hot));

    s->sizes = jb_size_shuffle(run, s->local.method, s->build_side);
    s->pool = (jb_page_pool){.engine = run->engine,
                             .page_bytes = s->sizes.page_bytes,
                             .slab_bytes = s->sizes.slab_bytes,
                             .allowance = s->sizes.page_allowance};
    jb_pool_open(&s->pool);
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        size_t words = run->layout.formats[side].words;
        s->owned[side] = jb_store_open(&s->pool, words, 0, s->sizes.partition_bits);
        s->kept[side] = jb_store_open(&s->pool, words, 0, 0);
        s->partners[side] = jb_store_open(&s->pool, words, 0, 0);
        s->local.page_buffers[side] = jb_take(&s->arena, s->sizes.page_bytes, 1);
    }
    return jb_agree(run->engine->comm, s->arena.status);
}

static jb_status shuffle_join(jb_run *run, jb_method method, jb_side build_side) {
    shuffle s = {.run = run,
                 .build_side = build_side,
                 .probe_side = jb_other_side(build_side),
                 .arena = {.budget = run->engine->budget},
                 .local = {.run = run, .method = method, .build_side = build_side}};
    jb_matching on_arrival;
    jb_meter_enter(&run->engine->meter, JB_PHASE_PARTITION);
    jb_status status = prepare(&s);
    if (status == JB_OK)
        status = move_and_join(&s, &on_arrival);

    jb_meter_enter(&run->engine->meter, JB_PHASE_PARTITION);
    jb_local_join_close(&s.local);
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        jb_store_close(&s.owned[side]);
        jb_store_close(&s.kept[side]);
        jb_store_close(&s.partners[side]);
    }
    jb_pool_close(&s.pool);
    jb_arena_release(&s.arena);
    return status;
}

jb_status jb_sort_merge_join(jb_run *run, jb_side build_side) {
    return shuffle_join(run, JB_BY_MERGE, build_side);
}

jb_status jb_shuffle_hash_join(jb_run *run, jb_side build_side) {
    return shuffle_join(run, JB_BY_HASH, build_side);
}
