#include "exec/shuffle/local_join.h"

#include "base/numbers.h"
#include "exec/shuffle/repeats.h"
#include "plan/shuffle_sizes.h"

/* A partition is worth splitting beyond this many times what fits the L2 cache. */
enum { LARGEST_UNSPLIT = 16 };

static uint64_t largest_partition(const jb_store *store) {
    uint64_t rows = 0;
    for (size_t i = 0; i < store->bins.count; i++)
        rows = jb_max(rows, jb_store_rows(store, i));
    return rows;
}

static void take_block(jb_local_join *join, jb_side side, uint64_t wanted, uint64_t bytes) {
    const jb_packing *packing = &join->run->packing;
    size_t words = packing->formats[side].words;
    uint64_t fitting = jb_max(jb_block_rows_within(bytes, words, true), packing->batch_rows);
    join->blocks[side] = jb_block_take(&join->arena, jb_min(wanted, fitting), words, true);
}

jb_status jb_local_join_open(jb_local_join *join, const jb_store stores[JB_SIDES], uint64_t bytes) {
    jb_side build_side = join->build_side, probe_side = jb_other_side(build_side);
    join->arena = (jb_arena){.budget = &join->run->session->budget};
    take_block(join, build_side, largest_partition(&stores[build_side]),
               join->method == JB_BY_MERGE ? bytes / 2 : bytes);
    if (join->method == JB_BY_MERGE) {
        /* Short runs sort fastest, but each passes over the whole build block. */
        uint64_t run = jb_max(jb_cache_rows(join->run->session, stores[probe_side].words) / 4,
                              join->blocks[build_side].capacity);
        take_block(join, probe_side,
                   jb_min(largest_partition(&stores[probe_side]), run + JB_BATCH_ROWS), bytes / 2);
    }
    return join->arena.status;
}

void jb_local_join_close(jb_local_join *join) {
    jb_arena_release(&join->arena);
}

/* Fills and sorts one side's block. */
static jb_status load_block(jb_local_join *join, jb_side side, const jb_stream *stream,
                            unsigned shared_bits, uint64_t *left) {
    jb_session *session = join->run->session;
    jb_block *block = &join->blocks[side];
    bool merges = join->method == JB_BY_MERGE;
    jb_meter_enter(&session->meter, merges ? JB_PHASE_SORT : JB_PHASE_BUILD);
    jb_block_clear(block);
    JB_TRY(jb_block_fill_to_sort(block, &join->run->scans[side].fetcher, stream, left));
    jb_block_sort(session->tuning.kernels, shared_bits, jb_cache_rows(session, JB_ENTRY_WORDS),
                  block);
    if (!merges)
        jb_block_hash(session->tuning.kernels, join->run->coding, block);
    jb_meter_enter(&session->meter, merges ? JB_PHASE_MERGE : JB_PHASE_PROBE);
    return JB_OK;
}

static jb_status merge_runs(jb_local_join *join, jb_matching *matching, const jb_stream *probe,
                            unsigned shared_bits) {
    probe->rewind(probe->self);
    for (uint64_t left = probe->most_rows; left > 0;) {
        JB_TRY(load_block(join, matching->probe_side, probe, shared_bits, &left));
        jb_rows run = jb_block_rows(&join->blocks[matching->probe_side]);
        JB_TRY(jb_match(matching, &run));
    }
    return JB_OK;
}

static jb_status match_blocks(jb_local_join *join, jb_matching *matching,
                              const jb_stream streams[JB_SIDES], unsigned shared_bits) {
    const jb_stream *build = &streams[matching->build_side],
                    *probe = &streams[matching->probe_side];
    uint64_t left = build->most_rows;
    do {
        JB_TRY(load_block(join, matching->build_side, build, shared_bits, &left));
        jb_matching_begin_block(matching, &join->blocks[matching->build_side], left == 0);
        JB_TRY(join->method == JB_BY_MERGE ? merge_runs(join, matching, probe, shared_bits)
                                           : jb_match_all(matching, probe));
        JB_TRY(jb_matching_end_block(matching, 0, 1));
    } while (left > 0);
    return JB_OK;
}

static jb_status join_in_blocks(jb_local_join *join, const jb_stream streams[JB_SIDES],
                                unsigned shared_bits) {
    jb_side side = join->build_side;
    size_t capacity = join->blocks[side].capacity;
    uint64_t probe_rows =
        streams[side].most_rows > capacity ? streams[jb_other_side(side)].most_rows : 0;
    jb_arena arena = {.budget = join->arena.budget};
    jb_matching matching;
    jb_status status = jb_matching_take(&arena, &join->run->emitter, join->method, side, capacity,
                                        probe_rows, &matching);
    if (status == JB_OK)
        status = match_blocks(join, &matching, streams, shared_bits);
    jb_arena_release(&arena);
    return status;
}

/* Joins a pair of partitions that will not be split. */
static jb_status join_pair(jb_local_join *join, const jb_store *right,
                           const jb_stream streams[JB_SIDES]) {
    const jb_packing *packing = &join->run->packing;
    unsigned shared_bits = right->shared_bits + right->bits;
    bool is_one_block =
        streams[join->build_side].most_rows <= join->blocks[join->build_side].capacity;
    if (is_one_block || !jb_right_repeats_add_nothing(packing))
        return join_in_blocks(join, streams, shared_bits);

    jb_meter_enter(&join->run->session->meter, JB_PHASE_PARTITION);
    jb_store fewer = jb_store_open(right->pool, right->words, shared_bits, 0);
    jb_status status = jb_copy_without_repeats(&streams[JB_RIGHT], packing->key_words, &fewer);
    jb_store_reader reader;
    jb_stream thinned[JB_SIDES] = {
        streams[JB_LEFT],
        jb_store_stream(&fewer, 0, packing->batch_rows, join->page_buffers[JB_RIGHT], &reader)};
    if (status == JB_OK)
        status = join_in_blocks(join, thinned, shared_bits);
    jb_store_close(&fewer);
    return status;
}

static jb_status copy_rows(const jb_stream *stream, jb_store *store) {
    for (;;) {
        jb_rows rows;
        JB_TRY(stream->next(stream->self, &rows));
        if (rows.count == 0)
            return JB_OK;
        JB_TRY(jb_store_append(store, rows.packed.data, rows.count));
    }
}

static jb_status join_partitions(jb_local_join *join, const jb_store stores[JB_SIDES],
                                 unsigned splits, uint64_t parent_rows);

static jb_status split_and_join(jb_local_join *join, const jb_store stores[JB_SIDES],
                                const jb_stream streams[JB_SIDES], unsigned splits) {
    jb_meter_enter(&join->run->session->meter, JB_PHASE_PARTITION);
    jb_store parts[JB_SIDES];
    jb_status status = JB_OK;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        const jb_store *whole = &stores[side];
        parts[side] = jb_store_open(whole->pool, whole->words, whole->shared_bits + whole->bits,
                                    JB_SPLIT_BITS);
        if (status == JB_OK)
            status = copy_rows(&streams[side], &parts[side]);
    }
    if (status == JB_OK)
        status = join_partitions(join, parts, splits + 1, streams[join->build_side].most_rows);
    jb_store_close(&parts[JB_LEFT]);
    jb_store_close(&parts[JB_RIGHT]);
    return status;
}

static bool adds_nothing(const jb_emitter *emitter, const jb_stream streams[JB_SIDES]) {
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        if (streams[side].most_rows == 0 &&
            emitter->keeps[jb_other_side(side)] != JB_KEEP_UNMATCHED)
            return true;
    return false;
}

static jb_status join_partitions(jb_local_join *join, const jb_store stores[JB_SIDES],
                                 unsigned splits, uint64_t parent_rows) {
    jb_run *run = join->run;
    const jb_store *build = &stores[join->build_side];
    uint64_t largest = jb_min(join->blocks[join->build_side].capacity,
                              LARGEST_UNSPLIT * jb_cache_rows(run->session, build->words));
    for (size_t i = 0; i < build->bins.count; i++) {
        jb_store_reader readers[JB_SIDES];
        jb_stream streams[JB_SIDES];
        for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
            streams[side] = jb_store_stream(&stores[side], i, run->packing.batch_rows,
                                            join->page_buffers[side], &readers[side]);
        if (adds_nothing(&run->emitter, streams))
            continue;
        uint64_t rows = streams[join->build_side].most_rows;
        bool splitting_helps = rows > largest && rows < parent_rows / 2 && splits < JB_MOST_SPLITS;
        JB_TRY(splitting_helps ? split_and_join(join, stores, streams, splits)
                               : join_pair(join, &stores[JB_RIGHT], streams));
    }
    return JB_OK;
}

jb_status jb_join_stores(jb_local_join *join, const jb_store stores[JB_SIDES]) {
    return join_partitions(join, stores, 0, UINT64_MAX);
}

jb_status jb_index_whole_store(jb_local_join *join, const jb_store *store, jb_matching *matching) {
    jb_side side = join->build_side;
    jb_store_reader reader;
    jb_stream stream =
        jb_store_stream(store, 0, join->run->packing.batch_rows, join->page_buffers[side], &reader);
    uint64_t left = stream.most_rows;
    JB_TRY(
        jb_matching_take(&join->arena, &join->run->emitter, join->method, side, left, 0, matching));
    JB_TRY(load_block(join, side, &stream, 0, &left));
    jb_matching_begin_block(matching, &join->blocks[side], true);
    return JB_OK;
}
