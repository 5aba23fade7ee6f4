#include "exec/replica.h"

#include "base/numbers.h"
#include "comm/broadcast.h"
#include "comm/places.h"
#include "join/shared_build.h"

#include <string.h>

/* What each rank tells the others after it has packed its part of a block. */
enum { PACKED_WORDS, ROWS_LEFT, HAS_FAILED, REPORT_WORDS };

static jb_phase moving_phase(const jb_replica *replica) {
    return replica->traffic == JB_BROADCAST ? JB_PHASE_BROADCAST : JB_PHASE_EXCHANGE;
}

static jb_status take_block(jb_replica *replica, uint64_t capacity, size_t words, bool indexed) {
    jb_session *session = replica->run->session;
    if (!replica->window) {
        replica->block = jb_block_take(&replica->arena, capacity, words, indexed);
        return JB_OK;
    }
    uint64_t bytes = jb_block_bytes(capacity, words, indexed);
    uint64_t share = bytes / (uint64_t)session->comm->node_size;
    jb_status status = jb_budget_charge(&session->budget, share);
    replica->window_share = status == JB_OK ? share : 0;
    JB_TRY(jb_agree(session->comm, status));
    JB_TRY(jb_window_resize(session->comm, bytes, replica->window));
    replica->block = jb_block_place(replica->window->memory, capacity, words, indexed);
    return JB_OK;
}

jb_status jb_replica_open(jb_replica *replica, uint64_t bytes, uint64_t probe_rows) {
    jb_run *run = replica->run;
    const jb_comm *comm = run->session->comm;
    size_t words = run->packing.formats[replica->side].words, ranks = (size_t)comm->size;
    bool indexed = jb_matches_codes(replica->method);
    replica->arena = (jb_arena){.budget = &run->session->budget};
    replica->left = jb_take(&replica->arena, ranks, sizeof(uint64_t));
    replica->quotas = jb_take(&replica->arena, ranks, sizeof(uint64_t));
    replica->words = jb_take(&replica->arena, ranks, sizeof(uint64_t));
    replica->reports = jb_take(&replica->arena, ranks * REPORT_WORDS, sizeof(uint64_t));
    replica->place = jb_comm_place(comm);
    int64_t negated_bytes = -(int64_t)jb_min(bytes, INT64_MAX);
    JB_TRY(jb_agree_on_maxima(comm, replica->arena.status, &negated_bytes, 1));
    jb_list_by_place(comm, &replica->stream.most_rows, 1, replica->left);

    uint64_t total = 0;
    for (size_t place = 0; place < ranks; place++)
        total += replica->left[place];
    uint64_t fitting = jb_block_rows_within((uint64_t)-negated_bytes, words, indexed);
    uint64_t capacity = jb_min(total, jb_max(fitting, run->packing.batch_rows));
    replica->is_whole = capacity == total;
    JB_TRY(take_block(replica, capacity, words, indexed));
    replica->stream.rewind(replica->stream.self);
    return jb_agree(comm, jb_matching_take(&replica->arena, &run->emitter, replica->method,
                                           replica->side, capacity,
                                           replica->is_whole ? 0 : probe_rows, &replica->matching));
}

/* Ranks fill the block in turn, each with all that it has left or with whole batches. Returns the
 * row at which this rank's part starts. */
static uint64_t share_out(jb_replica *replica) {
    const jb_comm *comm = replica->run->session->comm;
    uint64_t used = 0, start = 0;
    for (int place = 0; place < comm->size; place++) {
        start = place == replica->place ? used : start;
        replica->quotas[place] = jb_min(replica->left[place], replica->block.capacity - used);
        used += replica->quotas[place];
    }
    return start;
}

/* Unmatchable rows leave parts short of their quotas. Moves those that are here up to their places.
 */
static void close_gaps(jb_replica *replica) {
    int end = replica->place + (replica->window ? replica->run->session->comm->node_size : 1);
    uint64_t *from = replica->block.rows, *to = from;
    for (int place = 0; place < end; place++) {
        if (place >= replica->place && to != from)
            memmove(to, from, replica->words[place] * sizeof *to);
        from += replica->quotas[place] * replica->block.words;
        to += replica->words[place];
    }
}

/* Packs this rank's part, and learns the others' sizes. `*last` is set where no rows are left. */
static jb_status contribute(jb_replica *replica, bool *last) {
    jb_run *run = replica->run;
    const jb_comm *comm = run->session->comm;
    jb_block *block = &replica->block;
    jb_block_clear(block);
    uint64_t start = share_out(replica);
    uint64_t own[REPORT_WORDS] = {[ROWS_LEFT] = replica->left[replica->place]};
    block->count = start;
    jb_status status =
        jb_block_fill(block, start + replica->quotas[replica->place],
                      &run->scans[replica->side].fetcher, &replica->stream, &own[ROWS_LEFT]);
    own[PACKED_WORDS] = (block->count - start) * block->words;
    own[HAS_FAILED] = status != JB_OK;
    jb_list_by_place(comm, own, REPORT_WORDS, replica->reports);
    block->count = 0;
    *last = true;
    for (size_t place = 0; place < (size_t)comm->size; place++) {
        const uint64_t *report = replica->reports + place * REPORT_WORDS;
        if (report[HAS_FAILED])
            return jb_agree(comm, status);
        replica->words[place] = report[PACKED_WORDS];
        replica->left[place] = report[ROWS_LEFT];
        block->count += report[PACKED_WORDS] / block->words;
        *last &= report[ROWS_LEFT] == 0;
    }
    return JB_OK;
}

/* Waits for the node's other ranks and their writes, and goes on with the phase. */
static void meet_on_node(jb_session *session) {
    jb_phase phase = jb_meter_enter(&session->meter, JB_PHASE_WAIT);
    jb_window_sync(session->comm);
    jb_meter_enter(&session->meter, phase);
}

static void build_together(jb_session *session, jb_coding coding, jb_block *block) {
    const jb_comm *comm = session->comm;
    jb_shared_build build = {.kernels = session->tuning.kernels,
                             .block = block,
                             .builder = (size_t)comm->node_rank,
                             .builders = (size_t)comm->node_size,
                             .cache_entries = jb_cache_rows(session, JB_ENTRY_WORDS)};
    /* Caches may differ from rank to rank, and the pieces must not. */
    jb_comm_share_on_node(comm, &build.cache_entries, sizeof build.cache_entries);
    uint32_t so_far[JB_MOST_PIECES], totals[JB_MOST_PIECES];
    jb_build_count(&build);
    jb_node_sums(comm, build.counts, (size_t)1 << build.bits, so_far, totals);
    jb_build_split(&build, so_far, totals);
    meet_on_node(session);
    bool repeats = jb_build_sort(&build);
    meet_on_node(session);
    jb_build_hash(&build, coding, jb_node_any(comm, repeats));
    meet_on_node(session);
}

jb_status jb_replica_begin_block(jb_replica *replica) {
    jb_run *run = replica->run;
    jb_session *session = run->session;
    const jb_comm *comm = session->comm;
    bool last = false, is_shared = replica->window && comm->node_size > 1;
    jb_meter_enter(&session->meter, moving_phase(replica));
    if (is_shared) /* the others may have been reading the block before */
        jb_window_sync(comm);
    JB_TRY(contribute(replica, &last));
    if (is_shared)
        jb_window_sync(comm);
    if (!is_shared || comm->node_rank == 0) {
        close_gaps(replica);
        jb_broadcast_slices(comm, &session->meter, replica->traffic, replica->window != NULL,
                            replica->block.rows, replica->words);
    }
    if (is_shared)
        jb_window_sync(comm);

    jb_meter_enter(&session->meter, JB_PHASE_BUILD);
    if (jb_matches_codes(replica->method) && is_shared) {
        build_together(session, run->coding, &replica->block);
    } else if (jb_matches_codes(replica->method)) {
        jb_block_sort(session->tuning.kernels, 0, jb_cache_rows(session, JB_ENTRY_WORDS),
                      &replica->block);
        jb_block_hash(session->tuning.kernels, run->coding, &replica->block);
    }
    jb_matching_begin_block(&replica->matching, &replica->block, last);
    if (replica->method == JB_BY_RANGE)
        (void)jb_has_range_index(&replica->matching);
    jb_meter_enter(&session->meter, JB_PHASE_PROBE);
    session->meter.rows_probed += replica->side == JB_LEFT ? replica->block.count : 0;
    return JB_OK;
}

jb_status jb_replica_end_block(jb_replica *replica, jb_status status) {
    jb_session *session = replica->run->session;
    const jb_comm *comm = session->comm;
    jb_meter_enter(&session->meter, JB_PHASE_WAIT);
    JB_TRY(jb_agree(comm, status));
    if (!replica->matching.build_marks)
        return JB_OK;
    jb_merge_bitmaps(comm, replica->matching.build_marks, jb_bitmap_words(replica->block.count));
    jb_meter_enter(&session->meter, JB_PHASE_PROBE);
    status = jb_matching_end_block(&replica->matching, (size_t)comm->rank, (size_t)comm->size);
    jb_meter_enter(&session->meter, JB_PHASE_WAIT);
    return jb_agree(comm, status);
}

jb_status jb_replica_join(jb_replica *replica, uint64_t bytes, const jb_stream *probe) {
    jb_status status = jb_replica_open(replica, bytes, probe->most_rows);
    while (status == JB_OK && !replica->matching.last_block) {
        status = jb_replica_begin_block(replica);
        if (status == JB_OK)
            status = jb_replica_end_block(replica, jb_match_all(&replica->matching, probe));
    }
    jb_replica_close(replica);
    return status;
}

void jb_replica_close(jb_replica *replica) {
    jb_budget_refund(&replica->run->session->budget, replica->window_share);
    replica->window_share = 0;
    jb_arena_release(&replica->arena);
}

jb_status jb_broadcast_and_match(jb_run *run, jb_side build_side, jb_method method,
                                 uint64_t bytes) {
    jb_session *session = run->session;
    jb_replica replica = {.run = run,
                          .side = build_side,
                          .stream = jb_scan_stream(&run->scans[build_side], JB_FOR_PACKING),
                          .method = method,
                          .traffic = JB_BROADCAST,
                          .window = session->tuning.broadcasts_per_node ? &session->window : NULL};
    jb_stream probe = jb_scan_stream(&run->scans[jb_other_side(build_side)], JB_FOR_PROBING);
    jb_status status = jb_replica_join(&replica, bytes, &probe);
    if (build_side == JB_RIGHT)
        session->meter.rows_probed += probe.most_rows - run->scans[JB_LEFT].unmatchable_rows;
    return status;
}
