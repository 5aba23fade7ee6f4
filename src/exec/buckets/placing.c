#include "exec/buckets/placing.h"

#include "base/invariant.h"
#include "base/numbers.h"
#include "base/units.h"
#include "comm/exchange.h"
#include "exec/buckets/bucket_key.h"
#include "exec/buckets/bucketing.h"
#include "source/picked_rows.h"
#include "source/stored_rows.h"

#include <stdlib.h>

typedef struct {
    const jb_comm *comm;
    jb_bucket_layout *layout;
    jb_bucket_key key;
    jb_relation whole; /* streamed */
    jb_batch view;
    uint64_t first_bucket;
    jb_slice range; /* of the rows in this rank's buckets */
    uint64_t *is_own, own_rows;
    bool is_in_order;
} placing;

static jb_status find_start(placing *p, uint64_t bucket, uint64_t *row) {
    uint64_t high = p->whole.rows, code = 0;
    for (*row = bucket < p->layout->buckets ? 0 : high; bucket > 0 && *row < high;) {
        uint64_t middle = (*row + high) / 2;
        JB_TRY(jb_relation_view(&p->whole, middle, 1, false, &p->view));
        jb_bucket_codes(&p->key, &p->view, &code);
        if (jb_bucket_of(code, p->layout->buckets) < bucket)
            *row = middle + 1;
        else
            high = middle;
    }
    return JB_OK;
}

static jb_status find_range(placing *p) {
    uint64_t ranks = (uint64_t)p->comm->size, rank = (uint64_t)p->comm->rank, end = 0;
    p->first_bucket = jb_bucket_of(jb_divide_up(rank << 32, ranks), p->layout->buckets);
    uint64_t end_bucket =
        jb_bucket_of(jb_divide_up((rank + 1) << 32, ranks) - 1, p->layout->buckets) + 1;
    p->layout->own_buckets = end_bucket - p->first_bucket;
    if (p->layout->source) /* made here, with no rows but its own */
        return JB_OK;
    JB_TRY(find_start(p, p->first_bucket, &p->range.first));
    JB_TRY(find_start(p, end_bucket, &end));
    p->range.count = end - jb_min(end, p->range.first);
    return JB_OK;
}

static jb_status check_rows(placing *p) {
    jb_bucket_layout *layout = p->layout;
    const jb_column *column = p->key.columns->columns[JB_LEFT];
    p->is_own = jb_new(jb_bitmap_words(p->range.count), sizeof *p->is_own);
    layout->starts = jb_new(layout->own_buckets + 1, sizeof *layout->starts);
    uint64_t codes[JB_BATCH_ROWS], at = 0;
    int64_t last_key = INT64_MIN;
    for (uint64_t done = 0; done < p->range.count; done += p->view.rows) {
        JB_TRY(jb_relation_view(&p->whole, p->range.first + done,
                                jb_min(JB_BATCH_ROWS, p->range.count - done), true, &p->view));
        jb_bucket_codes(&p->key, &p->view, codes);
        for (size_t row = 0; row < p->view.rows; row++) {
            if (jb_owner_of(p->comm, codes[row]) != p->comm->rank)
                continue;
            uint64_t bucket = jb_bucket_of(codes[row], layout->buckets) - p->first_bucket;
            int64_t key =
                layout->is_sorted ? jb_simple_key_at(p->key.schema, column, &p->view, row) : 0;
            p->is_in_order &= bucket > at || (bucket == at && key >= last_key);
            for (; at < bucket; at++)
                layout->starts[at + 1] = p->own_rows;
            last_key = key;
            jb_set_bit(p->is_own, done + row);
            p->own_rows++;
        }
    }
    for (; at < layout->own_buckets; at++)
        layout->starts[at + 1] = p->own_rows;
    return JB_OK;
}

static jb_status look_at_rows(placing *p, const jb_relation *table) {
    p->whole = jb_relation_of(table->session, table->source, table->total_rows);
    p->whole.holding = JB_STREAMED;
    p->whole.first_row = 0;
    p->whole.rows = table->total_rows;
    JB_TRY(jb_relation_load(&p->whole));
    JB_TRY(find_range(p));
    p->whole.rows = p->range.first + p->range.count; /* so that it reads no further ahead */
    return check_rows(p);
}

static void move_to_own_rows(placing *p, jb_relation *table) {
    p->layout->most_rows = jb_comm_max(p->comm, p->own_rows);
    table->buckets = p->layout;
    table->rows = p->own_rows;
    table->first_row = p->range.first;
    if (p->own_rows == p->range.count)
        return;
    table->source = p->layout->source = jb_picked_rows(table->source, p->range, p->is_own);
    table->first_row = 0;
    p->is_own = NULL;
}

/* `made` is NULL, or the source of the relation's rows, which `layout` takes over. */
static jb_status place(jb_relation *table, const jb_bucketing *claim, jb_source *made,
                       jb_bucket_layout *layout) {
    const jb_source *source = table->source;
    placing p = {table->session->comm, layout, .range = {table->first_row, table->rows},
                 .is_in_order = true};
    *layout = (jb_bucket_layout){.buckets = claim->count,
                                 .key_count = claim->key_count,
                                 .seconds = claim->seconds,
                                 .source = made};
    jb_status status =
        jb_bucket_key_of(table->session->tuning.kernels, table->schema, claim, &p.key);
    if (claim->count < (uint64_t)p.comm->size)
        status = jb_fail(JB_USAGE, "they are %s, fewer than the ranks",
                         jb_count_text(claim->count).text);
    if (status != JB_OK) {
        jb_notice("note: the buckets of %s are not used: %s", source->name, jb_message());
        return JB_OK;
    }
    for (size_t i = 0; i < claim->key_count; i++)
        layout->keys[i] = (size_t)(p.key.columns[i].columns[JB_LEFT] - table->schema->columns);
    layout->is_sorted = jb_is_simple_key(&p.key);
    p.view.lanes = jb_new(table->schema->lanes, sizeof(void *));
    status = jb_agree(p.comm, look_at_rows(&p, table));
    /* Each row has one owner, so a full count means that each was found by its own. */
    if (status == JB_OK && jb_comm_sum(p.comm, p.is_in_order ? p.own_rows : 0) == table->total_rows)
        move_to_own_rows(&p, table);
    else if (status == JB_OK)
        jb_notice("note: %s has changed since it was bucketed, so it is read as a plain table; run "
                  "joinbench bucket again",
                  source->name);
    jb_relation_free(&p.whole);
    free(p.view.lanes);
    free(p.is_own);
    return status;
}

jb_status jb_place_buckets(jb_relation *table, jb_bucket_layout *layout) {
    return place(table, &table->source->buckets, NULL, layout);
}

typedef struct {
    jb_stored_rows *stored;
    uint64_t next_row;
} storing;

static jb_status store_rows(void *self, const jb_batch *batch) {
    storing *s = self;
    JB_TRY(jb_keep_long_texts(&s->stored->source.schema, batch, &s->stored->texts.texts));
    s->next_row += batch->rows;
    return jb_write_stored_rows(s->stored, s->next_row - batch->rows, batch);
}

static jb_status store(const jb_relation *table, jb_relation *sorted, jb_stored_rows **stored) {
    jb_session *session = table->session;
    jb_schema schema = {0};
    for (size_t i = 0; i < table->schema->count; i++)
        jb_schema_add(&schema, &table->schema->columns[i]);
    *stored = jb_stored_rows_new(session->comm, table->source, schema, table->total_rows,
                                 &session->budget, session->tuning.spill_folder);
    (*stored)->share = (jb_slice){jb_comm_sum_before(session->comm, sorted->rows), sorted->rows};
    jb_status status = jb_reserve_rows(*stored);
    storing s = {*stored, (*stored)->share.first};
    return jb_agree(session->comm,
                    status == JB_OK
                        ? jb_relation_copy(sorted, (jb_sink){.consume = store_rows, .self = &s})
                        : status);
}

jb_status jb_make_buckets(jb_relation *table, jb_bucketing buckets, jb_bucket_layout *layout) {
    const jb_comm *comm = table->session->comm;
    jb_relation plain = *table, sorted = {0};
    jb_schema schema = {0};
    jb_stored_rows *stored = NULL;
    double start = jb_now();
    plain.holding = JB_STREAMED;
    jb_status status = jb_agree(comm, jb_relation_load(&plain));
    status =
        status == JB_OK ? jb_sort_into_buckets(&plain, &buckets, true, &schema, &sorted) : status;
    buckets.seconds = jb_comm_slowest(comm, jb_now() - start);
    jb_relation_free(&plain);
    status = status == JB_OK ? store(table, &sorted, &stored) : status;
    jb_relation_free(&sorted);
    jb_schema_free(&schema);
    layout->source = stored ? &stored->source : NULL;
    JB_TRY(status);
    JB_INVARIANT(stored);
    table->source = &stored->source;
    table->first_row = stored->share.first;
    table->rows = stored->share.count;
    return place(table, &buckets, table->source, layout);
}

void jb_bucket_layout_free(jb_bucket_layout *layout) {
    jb_source_close(layout->source);
    free(layout->starts);
    *layout = (jb_bucket_layout){0};
}
