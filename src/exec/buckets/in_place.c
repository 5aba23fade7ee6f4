#include "exec/buckets/in_place.h"

#include "base/numbers.h"
#include "exec/buckets/bucket_key.h"
#include "join/matching.h"

bool jb_joins_by(const jb_join *join, jb_side side, const jb_column *const *keys, size_t count) {
    size_t next = 0;
    for (const jb_comparison *term = join->terms; term < join->terms + join->term_count; term++) {
        if (term->op != JB_EQUAL)
            continue;
        const jb_column *other = term->columns[jb_other_side(side)];
        if (next == count || term->columns[side] != keys[next++] || !jb_compares_stored(term) ||
            other->kind == JB_FLOAT || other->overflows)
            return false;
    }
    return next == count;
}

static const jb_column *first_key(const jb_relation *input) {
    return &input->schema->columns[input->buckets->keys[0]];
}

/* A long string is matched by an id that only a shuffle's or a broadcast's store resolves. */
void jb_describe_placement(const jb_join *join, jb_relation *const inputs[JB_SIDES],
                           jb_workload *workload) {
    bool *is_placed = workload->is_placed;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        const jb_bucket_layout *layout = inputs[side] ? inputs[side]->buckets : NULL;
        const jb_column *keys[JB_MOST_BUCKET_KEYS];
        for (size_t i = 0; layout && i < layout->key_count; i++)
            keys[i] = &join->schemas[side]->columns[layout->keys[i]];
        is_placed[side] = layout && jb_joins_by(join, side, keys, layout->key_count);
    }
    workload->joins_in_place =
        is_placed[JB_LEFT] && is_placed[JB_RIGHT] &&
        inputs[JB_LEFT]->buckets->buckets == inputs[JB_RIGHT]->buckets->buckets &&
        !jb_schema_overflows(join->schemas[JB_LEFT]) &&
        !jb_schema_overflows(join->schemas[JB_RIGHT]);
}

typedef struct {
    jb_run *run;
    jb_side build_side, probe_side;
    bool is_sorted;
    jb_method method;
    uint64_t piece_rows;
    jb_block block;
    jb_matching matching; /* for pieces of one block */
} joining;

static jb_status key_at(const joining *j, jb_side side, uint64_t row, int64_t *key) {
    jb_scan *scan = &j->run->scans[side];
    JB_TRY(jb_relation_view(scan->input, row, 1, false, &scan->view));
    *key = jb_simple_key_at(scan->input->schema, first_key(scan->input), &scan->view, 0);
    return JB_OK;
}

/* Ends a side's piece after its last row with a key of at most `last`. It gallops, since pieces are
 * short beside their bucket. */
static jb_status cut_after(const joining *j, jb_side side, uint64_t low, int64_t last) {
    uint64_t *high = &j->run->scans[side].end_row;
    for (uint64_t step = j->piece_rows / 4 + 1; low < *high; step *= 2) {
        uint64_t middle = low + jb_min(step, (*high - low) / 2);
        int64_t key = 0;
        JB_TRY(key_at(j, side, middle, &key));
        if (key <= last)
            low = middle + 1;
        else
            *high = middle;
        step = jb_min(step, JB_MAX_ROWS);
    }
    return JB_OK;
}

static jb_status match_blocks(joining *j, jb_matching *matching, const jb_stream *build,
                              const jb_stream *probe) {
    jb_session *session = j->run->session;
    bool merges = j->method == JB_BY_MERGE;
    uint64_t left = build->most_rows;
    build->rewind(build->self);
    do {
        jb_meter_enter(&session->meter, merges ? JB_PHASE_MERGE : JB_PHASE_BUILD);
        jb_block_clear(&j->block);
        JB_TRY(jb_block_fill(&j->block, j->block.capacity, &j->run->scans[j->build_side].fetcher,
                             build, &left));
        if (merges) {
            jb_block_take_as_sorted(&j->block);
        } else {
            jb_block_sort(session->tuning.kernels, 0, jb_cache_rows(session, JB_ENTRY_WORDS),
                          &j->block);
            jb_block_hash(session->tuning.kernels, j->run->coding, &j->block);
            jb_meter_enter(&session->meter, JB_PHASE_PROBE);
        }
        jb_matching_begin_block(matching, &j->block, left == 0);
        JB_TRY(jb_match_all(matching, probe));
        JB_TRY(jb_matching_end_block(matching, 0, 1));
    } while (left > 0);
    /* Rows that can match nothing may follow the last that passes the filter. */
    return build->next(build->self, &(jb_rows){0});
}

static jb_status join_piece(joining *j) {
    jb_stream build = jb_scan_stream(&j->run->scans[j->build_side], JB_FOR_PACKING);
    jb_stream probe = jb_scan_stream(&j->run->scans[j->probe_side], JB_FOR_PROBING);
    if (build.most_rows <= j->block.capacity)
        return match_blocks(j, &j->matching, &build, &probe);
    jb_arena arena = {.budget = &j->run->session->budget};
    jb_matching matching;
    jb_status status = jb_matching_take(&arena, &j->run->emitter, j->method, j->build_side,
                                        j->block.capacity, probe.most_rows, &matching);
    status = status == JB_OK ? match_blocks(j, &matching, &build, &probe) : status;
    jb_arena_release(&arena);
    return status;
}

static jb_status join_bucket(joining *j, size_t bucket) {
    jb_scan *scans = j->run->scans, *build = &scans[j->build_side];
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        scans[side].end_row = scans[side].input->buckets->starts[bucket];
    for (bool is_last = false; !is_last;) {
        for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
            scans[side].first_row = scans[side].end_row;
            scans[side].end_row = scans[side].input->buckets->starts[bucket + 1];
        }
        is_last = !j->is_sorted || build->end_row - build->first_row <= j->piece_rows;
        if (!is_last) {
            int64_t last = 0;
            JB_TRY(key_at(j, j->build_side, build->first_row + j->piece_rows - 1, &last));
            JB_TRY(cut_after(j, j->build_side, build->first_row + j->piece_rows, last));
            JB_TRY(cut_after(j, j->probe_side, scans[j->probe_side].first_row, last));
        }
        JB_TRY(join_piece(j));
    }
    return JB_OK;
}

/* A streamed input is read again after each cut, so its pieces are as long as memory allows. */
static size_t block_capacity(joining *j) {
    jb_session *session = j->run->session;
    const jb_relation *build = j->run->step->inputs[j->build_side];
    size_t words = j->run->packing.formats[j->build_side].words;
    uint64_t wanted = 0,
             fitting = jb_block_rows_within(jb_budget_free(&session->budget) / 2, words, true);
    for (size_t i = 0; i < build->buckets->own_buckets; i++)
        wanted = jb_max(wanted, build->buckets->starts[i + 1] - build->buckets->starts[i]);
    bool streams = build->holding == JB_STREAMED ||
                   j->run->step->inputs[j->probe_side]->holding == JB_STREAMED;
    j->piece_rows =
        jb_max(jb_min(streams ? UINT64_MAX : jb_cache_rows(session, words) / 4, fitting / 2), 1);
    return jb_max(jb_min(wanted, fitting), j->run->packing.batch_rows);
}

jb_status jb_join_in_place(jb_run *run, jb_side build_side) {
    jb_relation *const *inputs = run->step->inputs;
    joining j = {run, build_side, jb_other_side(build_side),
                 inputs[JB_LEFT]->buckets->is_sorted && inputs[JB_RIGHT]->buckets->is_sorted,
                 .method = JB_BY_HASH};
    if (j.is_sorted && run->step->final.plan.strategy == JB_SORT_MERGE) {
        j.method = JB_BY_MERGE;
        run->coding = (jb_coding){.base = (uint64_t)INT64_MIN, .rotation = 64};
    }
    run->step->exchange = JB_EXCHANGE_AUTO;
    jb_arena arena = {.budget = &run->session->budget};
    j.block =
        jb_block_take(&arena, block_capacity(&j), run->packing.formats[build_side].words, true);
    jb_status status = jb_matching_take(&arena, &run->emitter, j.method, build_side,
                                        j.block.capacity, 0, &j.matching);
    for (size_t bucket = 0; status == JB_OK && bucket < inputs[JB_LEFT]->buckets->own_buckets;
         bucket++)
        status = join_bucket(&j, bucket);
    run->session->meter.rows_probed +=
        run->scans[JB_LEFT].filtering->passing_rows - run->scans[JB_LEFT].unmatchable_rows;
    jb_arena_release(&arena);
    jb_meter_enter(&run->session->meter, JB_PHASE_WAIT);
    return jb_agree(run->session->comm, status);
}
