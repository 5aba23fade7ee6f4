/* Each rank adds its rows to a table of partial groups that suits the cache, and stashes the table
 * whenever it fills. So few groups make few rows to exchange, and a hot key one for each table. The
 * owners then merge partition by partition. Groups that find the table full wait for a further
 * pass.
 *
 * The argument of count(DISTINCT) is first grouped on its own, together with the keys. What is left
 * of its rows then comes in as the others did, for the accumulators that are its own. */
#include "exec/aggregate/aggregation.h"

#include "base/numbers.h"
#include "exec/aggregate/accumulators.h"
#include "exec/aggregate/groups.h"
#include "exec/stash.h"

#include <stdlib.h>

enum { TABLE_PART = 4, CODE_BITS = 32 };

/* Where rows come from: the input, or the distinct values of an argument. */
typedef struct {
    jb_aggregation *owner, *distinct;
    const jb_attribute *distinct_of;
    const jb_column **sources; /* by used column; NULL where these rows lack it */
} intake;

struct jb_aggregation {
    jb_session *session;
    jb_region region;
    jb_arena arena;
    jb_schema used, result; /* the first has the keys, and then each call's argument */
    size_t key_count, batch_rows;
    jb_word_format keys;
    jb_accumulators accumulators;
    intake *intakes;
    size_t intake_count;

    jb_batch whole, slice, out;
    uint64_t **key_lanes, *packed_keys, **found;
    jb_groups groups;
    jb_stash stash;
    jb_page_pool pool;
    bool stays;
};

static void describe(jb_aggregation *self, const jb_grouping *grouping) {
    for (size_t i = 0; i < self->key_count; i++) {
        const jb_column *key = jb_schema_find(grouping->input, grouping->keys.items[i]->key);
        jb_schema_add(&self->used, key);
        jb_schema_add(&self->result, key);
    }
    /* A code takes the place of the first word, which therefore must not be part of a string's id.
     */
    self->keys = jb_word_format_of(self->session->tuning.kernels, &self->used,
                                   self->key_count == 0 || jb_schema_overflows(&self->used));
    for (size_t i = 0; i < grouping->call_count; i++) {
        const jb_aggregate_call *call = &grouping->calls[i];
        const jb_column *given =
            call->argument ? jb_schema_find(grouping->input, call->argument->key) : NULL;
        jb_column result = jb_result_column(call, given, self->key_count > 0);
        jb_schema_add_as(&self->result, &result, call->result->key);
        if (given) {
            jb_column argument = jb_argument_column(call, given);
            jb_schema_add(&self->used, &argument);
        }
    }
    for (size_t i = 0; i < self->key_count; i++)
        jb_add_word_column(&self->keys, (jb_word_column){.column = &self->used.columns[i]});
}

static void take_buffers(jb_aggregation *self, const jb_grouping *grouping, uint64_t allowance) {
    jb_arena *arena = &self->arena;
    const jb_column **arguments =
        jb_region_new(&self->region, grouping->call_count, sizeof *arguments);
    for (size_t i = 0, next = self->key_count; i < grouping->call_count; i++)
        arguments[i] = grouping->calls[i].argument ? &self->used.columns[next++] : NULL;
    size_t rows = self->batch_rows = jb_rows_per_batch(jb_schema_row_bytes(&self->result));
    jb_accumulators_take(arena, &self->keys, grouping->calls, arguments, grouping->call_count, rows,
                         &self->accumulators);
    self->whole.lanes = jb_region_new(&self->region, self->used.lanes, sizeof(void *));
    self->slice.lanes = jb_region_new(&self->region, self->used.lanes, sizeof(void *));
    self->out = jb_batch_take(arena, &self->result, rows);
    self->key_lanes = jb_take_word_lanes(arena, self->keys.words, rows);
    self->packed_keys = jb_take(arena, rows * self->keys.words, sizeof(uint64_t));
    self->found = jb_take(arena, rows, sizeof *self->found);
    uint64_t bytes =
        self->key_count ? jb_min(allowance / TABLE_PART, self->session->topology.l2_share) : 0;
    self->groups =
        jb_groups_take(arena, self->keys.words, self->accumulators.words, bytes, rows + 1);
    jb_stash_open(self->session, &self->used, self->groups.words, allowance - bytes, &self->stash);
}

static void use_texts(jb_aggregation *self, jb_text_store *store) {
    for (size_t i = 0; i < self->accumulators.count; i++)
        self->accumulators.items[i].format.texts = &store->texts;
    self->out.texts[0] = &store->texts;
}

static void connect(intake *in, const jb_schema *schema) {
    const jb_schema *used = &in->owner->used;
    in->sources = jb_region_new(&in->owner->region, used->count, sizeof *in->sources);
    for (size_t i = 0; i < used->count; i++)
        in->sources[i] = jb_schema_find(schema, used->columns[i].name);
}

static jb_status open_distinct(jb_aggregation *self, const jb_grouping *outer,
                               const jb_attribute *argument, uint64_t allowance) {
    intake *in = &self->intakes[self->intake_count++];
    *in = (intake){.owner = self, .distinct_of = argument};
    jb_grouping grouping = {.input = outer->input};
    for (size_t i = 0; i < outer->keys.count; i++)
        if (outer->keys.items[i] != argument)
            jb_add_attribute(&self->region, &grouping.keys, outer->keys.items[i]);
    jb_add_attribute(&self->region, &grouping.keys, argument);
    JB_TRY(jb_aggregation_open(self->session, &grouping, allowance, &in->distinct));
    connect(in, &in->distinct->result);
    return JB_OK;
}

static void find_groups(jb_aggregation *self, const jb_batch *batch) {
    const jb_kernels *kernels = self->session->tuning.kernels;
    const uint64_t *const *lanes = (const uint64_t *const *)self->key_lanes;
    size_t words = self->keys.words;
    jb_encode_words(&self->keys, batch, self->key_lanes);
    jb_encode_keys(kernels, (jb_coding){0}, lanes, words, batch->rows, false, self->packed_keys);
    if (words > 1) {
        kernels->deposit(self->packed_keys, sizeof(uint64_t), 0, batch->rows, *self->key_lanes);
        kernels->pack(lanes, words, batch->rows, self->packed_keys);
    }
    jb_find_groups(&self->groups, self->packed_keys, words, batch->rows, self->found);
}

jb_status jb_aggregation_open(jb_session *session, const jb_grouping *grouping, uint64_t allowance,
                              jb_aggregation **aggregation) {
    jb_aggregation *self = *aggregation = jb_new(1, sizeof *self);
    *self = (jb_aggregation){.session = session,
                             .arena = {.budget = &session->budget},
                             .key_count = grouping->keys.count};
    jb_attributes distinct = {0};
    for (size_t i = 0; i < grouping->call_count; i++)
        if (grouping->calls[i].is_distinct &&
            !jb_has_attribute(distinct, grouping->calls[i].argument))
            jb_add_attribute(&self->region, &distinct, grouping->calls[i].argument);
    allowance /= 1 + distinct.count;
    describe(self, grouping);
    take_buffers(self, grouping, allowance);
    JB_TRY(self->arena.status);
    use_texts(self, &self->stash.texts);
    self->intakes = jb_region_new(&self->region, 1 + distinct.count, sizeof *self->intakes);
    self->intakes[self->intake_count++].owner = self;
    connect(self->intakes, grouping->input);
    for (size_t i = 0; i < distinct.count; i++)
        JB_TRY(open_distinct(self, grouping, distinct.items[i], allowance));
    if (self->key_count == 0) {
        find_groups(self, &(jb_batch){.rows = 1});
        for (size_t i = 1; i < self->batch_rows; i++)
            self->found[i] = *self->found;
    }
    return JB_OK;
}

const jb_schema *jb_aggregation_schema(const jb_aggregation *aggregation) {
    return &aggregation->result;
}

static jb_status stash_groups(jb_aggregation *self) {
    jb_status status = jb_stash_add(&self->stash, self->groups.rows, self->groups.count);
    jb_groups_clear(&self->groups);
    return status;
}

static jb_status take_rows(void *from, const jb_batch *batch) {
    const intake *in = from;
    jb_aggregation *self = in->owner;
    for (size_t i = 0; i < self->used.count; i++) {
        const jb_column *column = &self->used.columns[i];
        if (in->sources[i])
            jb_share_lanes(in->sources[i], batch, column, &self->whole);
        for (size_t part = 0; !in->sources[i] && part < column->value_lanes + column->masked;
             part++)
            self->whole.lanes[column->first_lane + part] = NULL;
    }
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        self->whole.texts[side] = batch->texts[side];
    for (size_t first = 0; first < batch->rows; first += self->batch_rows) {
        jb_batch_slice(&self->used, &self->whole, first,
                       jb_min(self->batch_rows, batch->rows - first), &self->slice);
        JB_TRY(jb_keep_long_texts(&self->used, &self->slice, &self->stash.texts.texts));
        if (self->groups.count + self->slice.rows > self->groups.capacity)
            JB_TRY(stash_groups(self));
        if (self->key_count > 0)
            find_groups(self, &self->slice);
        jb_accumulate(&self->accumulators, in->distinct_of, &self->slice, self->found);
    }
    return JB_OK;
}

static jb_status consume(void *aggregation, const jb_batch *batch) {
    jb_aggregation *self = aggregation;
    for (size_t i = 1; i < self->intake_count; i++)
        JB_TRY(consume(self->intakes[i].distinct, batch));
    return take_rows(self->intakes, batch);
}

jb_sink jb_aggregation_sink(jb_aggregation *aggregation) {
    return (jb_sink){.consume = consume, .self = aggregation};
}

void jb_aggregation_seal(jb_aggregation *aggregation) {
    for (size_t i = 1; i < aggregation->intake_count; i++)
        jb_aggregation_seal(aggregation->intakes[i].distinct);
    if (aggregation->intake_count == 1)
        jb_stash_seal(&aggregation->stash);
}

static jb_status give_groups(jb_aggregation *self, jb_sink sink) {
    const jb_kernels *kernels = self->session->tuning.kernels;
    size_t words = self->groups.words;
    for (size_t first = 0; first < self->groups.count; first += self->batch_rows) {
        uint64_t *rows = self->groups.rows + first * words;
        size_t count = self->out.rows = jb_min(self->batch_rows, self->groups.count - first);
        kernels->unpack(&(jb_packed){.data = rows, .stride = words}, NULL, count, 0,
                        self->keys.words, self->key_lanes);
        jb_decode_keys(kernels, (jb_coding){0}, self->key_lanes, self->keys.words, count);
        for (size_t i = 0; i < count; i++)
            rows[i * words] = self->key_lanes[0][i];
        for (size_t i = 0; i < self->result.count; i++) {
            const jb_column *column = &self->result.columns[i];
            void *const *lanes = self->out.lanes + column->first_lane;
            if (i < self->key_count)
                jb_decode_words(&self->keys, &self->keys.columns[i], rows, words, count, lanes);
            else
                JB_TRY(jb_finish_call(&self->accumulators, i - self->key_count, column, rows, count,
                                      lanes));
        }
        JB_TRY(sink.consume(sink.self, &self->out));
    }
    return JB_OK;
}

static jb_status merge_partition(jb_aggregation *self, jb_stream stream, jb_store *waiting) {
    size_t words = self->groups.words;
    jb_groups_clear(&self->groups);
    for (;;) {
        jb_rows rows;
        JB_TRY(stream.next(stream.self, &rows));
        if (rows.count == 0)
            return JB_OK;
        jb_find_groups(&self->groups, rows.packed.data, words, rows.count, self->found);
        jb_merge_groups(&self->accumulators, rows.packed.data, rows.count, self->found);
        for (size_t i = 0; self->groups.count == self->groups.capacity && i < rows.count; i++)
            if (!self->found[i])
                JB_TRY(jb_store_append(waiting, rows.packed.data + i * words, 1));
    }
}

static jb_status merge_store(jb_aggregation *self, const jb_store *store, uint64_t *page,
                             jb_sink sink) {
    unsigned shared_bits = store->shared_bits + store->bits;
    jb_status status = JB_OK;
    for (size_t i = 0; status == JB_OK && i < store->bins.count; i++) {
        uint64_t tables = jb_divide_up(jb_store_rows(store, i), self->groups.capacity);
        if (tables == 0)
            continue;
        jb_store_reader reader;
        unsigned bits =
            (unsigned)jb_min(jb_min(jb_bits_for(tables), JB_SPLIT_BITS), CODE_BITS - shared_bits);
        jb_store waiting = jb_store_open(&self->pool, store->words, shared_bits, bits);
        status = merge_partition(self, jb_store_stream(store, i, self->batch_rows, page, &reader),
                                 &waiting);
        status = status == JB_OK ? give_groups(self, sink) : status;
        status = status == JB_OK ? merge_store(self, &waiting, page, sink) : status;
        jb_store_close(&waiting);
    }
    return status;
}

static jb_status store_rows(void *store, const uint64_t *rows, size_t count) {
    return jb_store_append(store, rows, count);
}

void jb_aggregation_stay(jb_aggregation *aggregation) {
    aggregation->stays = true;
    for (size_t i = 1; i < aggregation->intake_count; i++)
        jb_aggregation_stay(aggregation->intakes[i].distinct);
}

static int own_rank(const void *comm, const uint64_t *row, uint64_t number) {
    (void)row;
    (void)number;
    return ((const jb_comm *)comm)->rank;
}

static jb_stash_route route_of(jb_aggregation *self) {
    jb_row_part *parts = jb_region_new(&self->region, 1 + self->accumulators.count, sizeof *parts);
    parts[0].format = &self->keys;
    for (size_t i = 0; i < self->accumulators.count; i++)
        parts[1 + i] =
            (jb_row_part){&self->accumulators.items[i].format, self->accumulators.items[i].offset};
    return (jb_stash_route){self->stays ? own_rank : NULL, self->session->comm, parts,
                            1 + self->accumulators.count};
}

jb_status jb_aggregation_finish(jb_aggregation *aggregation, jb_sink sink) {
    jb_aggregation *self = aggregation;
    const jb_comm *comm = self->session->comm;
    for (intake *in = self->intakes + 1; in < self->intakes + self->intake_count; in++) {
        JB_TRY(jb_aggregation_finish(in->distinct, (jb_sink){.consume = take_rows, .self = in}));
        jb_aggregation_close(in->distinct);
        in->distinct = NULL;
    }
    JB_TRY(jb_agree(comm, stash_groups(self)));
    jb_stash_route route = route_of(self);
    jb_shuffle_sizes sizes;
    JB_TRY(jb_stash_prepare(&self->stash, &route, &sizes));
    self->pool = (jb_page_pool){.session = self->session,
                                .page_bytes = sizes.page_bytes,
                                .slab_bytes = sizes.slab_bytes,
                                .allowance = sizes.page_allowance};
    jb_pool_open(&self->pool);
    jb_store owned = jb_store_open(&self->pool, self->groups.words, 0, sizes.partition_bits);
    jb_status status =
        jb_stash_send(&self->stash, &route, &sizes, (jb_row_sink){store_rows, &owned});
    use_texts(self, &self->stash.arrived_texts);
    uint64_t *page = jb_take(&self->arena, sizes.page_bytes, 1);
    if (status == JB_OK)
        status = page ? merge_store(self, &owned, page, sink) : self->arena.status;
    jb_store_close(&owned);
    jb_pool_close(&self->pool);
    return jb_agree(comm, status == JB_OK ? jb_stash_status(&self->stash) : status);
}

void jb_aggregation_close(jb_aggregation *aggregation) {
    if (!aggregation)
        return;
    for (size_t i = 1; i < aggregation->intake_count; i++)
        jb_aggregation_close(aggregation->intakes[i].distinct);
    jb_stash_close(&aggregation->stash);
    jb_accumulators_free(&aggregation->accumulators);
    jb_word_format_free(&aggregation->keys);
    jb_schema_free(&aggregation->used);
    jb_schema_free(&aggregation->result);
    jb_arena_release(&aggregation->arena);
    jb_region_free(&aggregation->region);
    free(aggregation);
}
