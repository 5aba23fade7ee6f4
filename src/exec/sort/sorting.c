/* Rows become words that compare as they do. Each rank stashes its own, or under a small LIMIT only
 * its first. They then go to the ranks that own their ranges, which sort them. */
#include "exec/sort/sorting.h"

#include "base/numbers.h"
#include "exec/sort/ranges.h"
#include "exec/sort/runs.h"

#include <stdlib.h>
#include <string.h>

/* Of a rank's mean share of the rows, what its buffer should hold, since a sample is uneven. */
enum { TIMES_MEAN_SHARE = 2 };

struct jb_sorting {
    jb_session *session;
    const jb_schema *schema;
    uint64_t limit;
    bool starts_with_rank;
    size_t batch_rows;
    jb_arena arena;
    jb_word_format format;
    jb_batch slice, out;
    uint64_t **lanes, *packed;
    jb_stash stash;
    jb_sink sink;

    jb_row_buffer first; /* candidates for a LIMIT; without capacity where they are too many */
    uint64_t *kept;      /* room for those that stay */
    bool has_cutoff;     /* the last of them */
};

static void describe(jb_sorting *self, const jb_ordering *ordering) {
    const jb_schema *schema = self->schema;
    bool *is_key = jb_new(schema->count, sizeof *is_key);
    self->format = jb_word_format_of(self->session->tuning.kernels, schema, 0);
    for (size_t i = 0; i < ordering->key_count; i++) {
        const jb_sort_key *key = &ordering->keys[i];
        const jb_column *column = jb_schema_find(schema, key->attribute->key);
        is_key[column - schema->columns] = true;
        jb_add_word_column(&self->format, (jb_word_column){column, true, key->is_descending,
                                                           key->has_nulls_first, .fields = NULL});
    }
    for (size_t i = 0; i < schema->count; i++)
        if (!is_key[i] || schema->columns[i].kind == JB_FLOAT)
            jb_add_word_column(&self->format, (jb_word_column){.column = &schema->columns[i],
                                                               .keeps_minus_zero = true});
    free(is_key);
}

jb_status jb_sorting_open(jb_session *session, const jb_ordering *ordering, uint64_t allowance,
                          jb_sorting **sorting) {
    jb_sorting *self = *sorting = jb_new(1, sizeof *self);
    jb_arena *arena = &self->arena;
    *self = (jb_sorting){session, ordering->schema, ordering->limit, ordering->starts_with_rank,
                         .arena = {.budget = &session->budget}};
    describe(self, ordering);
    size_t words = self->format.words, rows = self->batch_rows = jb_rows_per_batch(8 * words);
    self->slice.lanes = jb_take(arena, self->schema->lanes, sizeof(void *));
    self->out = jb_batch_take(arena, self->schema, rows);
    self->lanes = jb_take_word_lanes(arena, words, rows);
    self->packed = jb_take(arena, rows * words, sizeof(uint64_t));
    uint64_t before = session->budget.used;
    if (self->limit <= jb_max(jb_min(allowance, session->topology.l3_share) / 8 /
                                  jb_buffered_row_bytes(&self->format),
                              rows)) {
        self->first = jb_row_buffer_take(arena, &self->format, 2 * self->limit + rows);
        self->kept = jb_take(arena, self->limit * words, sizeof(uint64_t));
    }
    jb_stash_open(session, self->schema, words,
                  allowance - jb_min(allowance, session->budget.used - before), &self->stash);
    self->format.texts = &self->stash.texts.texts;
    return arena->status;
}

static void keep_first(jb_sorting *self) {
    size_t words = self->format.words, count = jb_min(self->first.count, self->limit);
    jb_sort_buffer(&self->first);
    for (size_t i = 0; i < count; i++)
        memcpy(self->kept + i * words, jb_sorted_row(&self->first, i), words * sizeof *self->kept);
    self->first.count = 0;
    self->has_cutoff = jb_buffer_rows(&self->first, self->kept, count) == self->limit;
}

static void add_candidates(jb_sorting *self, size_t count) {
    size_t words = self->format.words;
    for (const uint64_t *row = self->packed; count-- > 0; row += words) {
        if (self->has_cutoff &&
            jb_compare_word_rows(&self->format, row, self->kept + (self->limit - 1) * words) >= 0)
            continue;
        jb_buffer_rows(&self->first, row, 1);
        if (self->first.count == self->first.capacity)
            keep_first(self);
    }
}

static jb_status consume(void *sorting, const jb_batch *batch) {
    jb_sorting *self = sorting;
    for (size_t first = 0; self->limit > 0 && first < batch->rows; first += self->batch_rows) {
        size_t count = jb_min(self->batch_rows, batch->rows - first);
        jb_batch_slice(self->schema, batch, first, count, &self->slice);
        JB_TRY(jb_keep_long_texts(self->schema, &self->slice, &self->stash.texts.texts));
        jb_encode_words(&self->format, &self->slice, self->lanes);
        self->format.kernels->pack((const uint64_t *const *)self->lanes, self->format.words, count,
                                   self->packed);
        if (self->first.capacity > 0)
            add_candidates(self, count);
        else
            JB_TRY(jb_stash_add(&self->stash, self->packed, count));
    }
    return JB_OK;
}

jb_sink jb_sorting_sink(jb_sorting *sorting) {
    return (jb_sink){.consume = consume, .self = sorting};
}

void jb_sorting_seal(jb_sorting *sorting) {
    jb_stash_seal(&sorting->stash);
}

static jb_status give_rows(void *sorting, const uint64_t *rows, size_t count) {
    jb_sorting *self = sorting;
    self->out.rows = count;
    for (size_t i = 0; i < self->format.count; i++) {
        const jb_word_column *column = &self->format.columns[i];
        jb_decode_words(&self->format, column, rows, self->format.words, count,
                        self->out.lanes + column->column->first_lane);
    }
    return self->sink.consume(self->sink.self, &self->out);
}

static int named_rank(const void *first_field, const uint64_t *row, uint64_t number) {
    (void)number;
    const jb_word_field *field = first_field;
    return (int)(row[field->word] >> field->shift & UINT64_MAX >> (64 - field->bits));
}

/* Routing compares by the strings that were stashed, and sorting by those that arrive. */
static jb_status exchange_and_sort(jb_sorting *self, const jb_ranges *ranges, jb_runs *runs) {
    const jb_comm *comm = self->session->comm;
    jb_stash_route route = {jb_rank_in_order, ranges, &(jb_row_part){&self->format, 0}, 1};
    uint64_t takers = self->starts_with_rank ? (uint64_t)comm->size : ranges->bound_count + 1;
    if (self->starts_with_rank) {
        route.rank_of = named_rank;
        route.self = self->format.columns->fields;
    }
    jb_shuffle_sizes sizes;
    JB_TRY(jb_stash_prepare(&self->stash, &route, &sizes));
    jb_word_format arrived = self->format;
    self->out.texts[0] = arrived.texts = &self->stash.arrived_texts.texts;
    uint64_t wanted =
        (uint64_t)comm->rank >= takers
            ? 0
            : jb_min(ranges->total_rows, TIMES_MEAN_SHARE * ranges->total_rows / takers);
    uint64_t fitting = (sizes.page_allowance + sizes.join_bytes) / jb_buffered_row_bytes(&arrived);
    JB_TRY(jb_agree(comm, jb_runs_open(self->session, &arrived, jb_max(jb_min(wanted, fitting), 2),
                                       self->batch_rows, runs)));
    JB_TRY(jb_stash_send(&self->stash, &route, &sizes, jb_runs_sink(runs)));
    uint64_t before = jb_comm_sum_before(comm, runs->rows);
    jb_status status = jb_runs_merge(runs, self->limit - jb_min(self->limit, before),
                                     (jb_row_sink){give_rows, self});
    return jb_agree(comm, status == JB_OK ? jb_stash_status(&self->stash) : status);
}

jb_status jb_sorting_finish(jb_sorting *sorting, jb_sink sink) {
    jb_sorting *self = sorting;
    jb_ranges ranges = {0};
    jb_runs runs = {0};
    self->sink = sink;
    if (self->first.count > 0)
        keep_first(self);
    jb_status status = jb_agree(self->session->comm,
                                jb_stash_add(&self->stash, self->first.rows, self->first.count));
    status = status == JB_OK ? jb_choose_ranges(&self->stash, &self->format, &ranges) : status;
    status = status == JB_OK ? exchange_and_sort(self, &ranges, &runs) : status;
    jb_runs_close(&runs);
    free(ranges.bounds);
    return status;
}

void jb_sorting_close(jb_sorting *sorting) {
    if (!sorting)
        return;
    jb_stash_close(&sorting->stash);
    jb_word_format_free(&sorting->format);
    jb_arena_release(&sorting->arena);
    free(sorting);
}
