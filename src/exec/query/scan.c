/* One pass over a relation, through its filter and the sieves of the joins above it.
 *
 * A sample of each stretch of rows decides the order of those tests: the one that drops the most
 * rows for its cost goes first, and a sieve that drops few is left out. Once few rows of a batch
 * are left, they wait for those of later batches, so that every test and every step gets full
 * batches. Only the first test reads all of its column; the other columns are read where a row has
 * come that far. */
#include "exec/query/flows.h"

#include "base/invariant.h"
#include "base/numbers.h"
#include "expr/typing.h"

enum { STRETCH_ROWS = 256 * 1024, MOST_TESTS = 32 };
static const double most_passing_a_sieve = 0.85;

typedef struct {
    jb_selector *selector; /* or else the next two */
    jb_sieve *sieve;
    const jb_column *column;
    bool can_fail; /* and so comes last */
    bool was_used;
    double gain;
} test;

typedef struct {
    jb_part part;
    jb_held *held;
    test *tests, **order;
    size_t test_count, order_count;
    jb_selection_vector
        *waiting; /* for each test in order, and to be passed on; rows of the stretch */
    jb_batch stretch, batch;
} scan;

static jb_status apply(const scan *self, const test *t, const jb_batch *batch,
                       jb_selection_vector *picks) {
    if (t->selector)
        return jb_select(t->selector, batch, picks);
    JB_INVARIANT(t->sieve);
    t->sieve->dropped_rows += picks->count;
    jb_apply_sieve(t->sieve, &self->held->part.schema, t->column, batch, picks);
    t->sieve->dropped_rows -= picks->count;
    return JB_OK;
}

static void take_batch(scan *self, size_t first, jb_selection_vector *picks) {
    picks->count = jb_min(JB_BATCH_ROWS, self->stretch.rows - first);
    picks->is_all = true;
    jb_batch_slice(&self->held->part.schema, &self->stretch, first, picks->count, &self->batch);
}

static jb_status choose_order(scan *self) {
    jb_selection_vector picks;
    self->order_count = 0;
    for (test *t = self->tests; t < self->tests + self->test_count; t++) {
        if (t->sieve && (!t->sieve->is_built || t->sieve->scan != &self->part))
            continue;
        t->gain = -1;
        if (t->sieve || (!t->can_fail && self->test_count > 1)) {
            take_batch(self, self->stretch.rows / 2 / JB_BATCH_ROWS * JB_BATCH_ROWS, &picks);
            JB_TRY(apply(self, t, &self->batch, &picks));
            if (t->sieve) /* these rows come again */
                t->sieve->dropped_rows -= self->batch.rows - picks.count;
            double passing = ((double)picks.count + 0.5) / ((double)self->batch.rows + 1);
            if (t->sieve && passing > most_passing_a_sieve)
                continue;
            t->gain = (1 - passing) /
                      (t->sieve ? jb_sieve_cost(t->sieve) : jb_selector_cost(t->selector));
        }
        size_t at = self->order_count++;
        for (; at > 0 && self->order[at - 1]->gain < t->gain; at--)
            self->order[at] = self->order[at - 1];
        self->order[at] = t;
        t->was_used = true;
    }
    return JB_OK;
}

static jb_status release(scan *self, size_t level);

static jb_status let_wait(scan *self, size_t level, const jb_selection_vector *picks,
                          uint32_t offset) {
    jb_selection_vector *waiting = &self->waiting[level];
    if (waiting->count + picks->count > JB_BATCH_ROWS)
        JB_TRY(release(self, level));
    uint32_t *restrict end = waiting->rows + waiting->count;
    for (size_t i = 0, count = picks->count; i < count; i++)
        end[i] = picks->rows[i] + offset;
    waiting->count += picks->count;
    return JB_OK;
}

static jb_status release(scan *self, size_t level) {
    jb_selection_vector *picks = &self->waiting[level];
    if (picks->count == 0)
        return JB_OK;
    if (level == self->order_count) {
        JB_TRY(jb_pass_on_picks(&self->part, &self->stretch, picks->rows, picks->count));
    } else {
        JB_TRY(apply(self, self->order[level], &self->stretch, picks));
        JB_TRY(let_wait(self, level + 1, picks, 0));
    }
    picks->count = 0;
    return JB_OK;
}

static jb_status scan_stretch(scan *self) {
    jb_selection_vector picks;
    for (size_t first = 0; first < self->stretch.rows; first += JB_BATCH_ROWS) {
        size_t level = 0;
        take_batch(self, first, &picks);
        for (; level < self->order_count && picks.count > JB_BATCH_ROWS / 2; level++)
            JB_TRY(apply(self, self->order[level], &self->batch, &picks));
        for (; level < self->order_count && picks.is_all; level++)
            JB_TRY(apply(self, self->order[level], &self->batch, &picks));
        if (picks.is_all || picks.count > JB_BATCH_ROWS / 2)
            JB_TRY(jb_pass_on_picks(&self->part, &self->batch, jb_picks_of(&picks), picks.count));
        else
            JB_TRY(let_wait(self, level, &picks, (uint32_t)first));
    }
    for (size_t level = 0; level <= self->order_count; level++)
        JB_TRY(release(self, level));
    return JB_OK;
}

static jb_status finish(jb_part *part) {
    scan *self = (scan *)part;
    jb_relation *relation = &self->held->relation;
    jb_execution *execution = part->running->execution;
    jb_start_reading(self->held);
    for (uint64_t first = 0, ordered_to = 0; first < relation->rows; first += self->stretch.rows) {
        JB_TRY(jb_relation_view(relation, first, STRETCH_ROWS, true, &self->stretch));
        if (first >= ordered_to) {
            JB_TRY(choose_order(self));
            ordered_to = first + STRETCH_ROWS;
        }
        JB_TRY(scan_stretch(self));
    }
    for (size_t i = 0; part->counts_for_node && i < self->test_count; i++)
        execution->nodes[part->node->number].sieves +=
            self->tests[i].sieve && self->tests[i].was_used;
    return JB_OK;
}

static void close_scan(jb_part *part) {
    jb_close_part(&((scan *)part)->held->part);
}

/* Conjuncts on one column make one test, so that two bounds are one range. */
static jb_status add_selectors(scan *self, const jb_expr *predicate) {
    jb_region *region = &self->part.running->region;
    jb_exprs conjuncts = {0}, groups[MOST_TESTS] = {{0}};
    const jb_attribute *columns[MOST_TESTS] = {0};
    jb_split_expr(region, JB_AND_OP, predicate, &conjuncts);
    for (size_t i = 0; i < conjuncts.count; i++) {
        jb_attributes read = {0};
        jb_list_attributes(region, conjuncts.items[i], &read);
        size_t group = jb_can_fail(conjuncts.items[i]) ? MOST_TESTS - 1 : 0;
        while (group + 1 < MOST_TESTS && groups[group].count > 0 &&
               (read.count != 1 || columns[group] != *read.items))
            group++;
        columns[group] = read.count == 1 ? *read.items : NULL;
        jb_add_expr(region, &groups[group], conjuncts.items[i]);
    }
    jb_evaluation evaluation = jb_evaluation_for(&self->part, &self->held->part.schema);
    for (size_t group = 0; group < MOST_TESTS; group++) {
        if (groups[group].count == 0)
            continue;
        test *t = &self->tests[self->test_count++];
        t->can_fail = group + 1 == MOST_TESTS;
        JB_TRY(jb_selector_open(&evaluation, jb_combine_exprs(region, JB_AND_OP, groups[group]),
                                &t->selector));
    }
    return JB_OK;
}

jb_status jb_open_scan(jb_held *held, const jb_node *node, const jb_expr *predicate,
                       jb_attributes attributes, const jb_sieves *sieves, jb_part **flow) {
    static const jb_part_functions functions = {.finish = finish, .close = close_scan};
    jb_running *running = held->part.running;
    const jb_schema *input = &held->part.schema;
    scan *self = jb_new_part(running, &functions, sizeof *self, node, JB_PHASE_FILTER, NULL);
    *flow = &self->part;
    self->held = held;
    jb_inherit_placement(*flow, &held->part);
    self->tests = jb_region_new(&running->region, (size_t)2 * MOST_TESTS, sizeof *self->tests);
    self->stretch.lanes = jb_region_new(&running->region, input->lanes, sizeof(void *));
    self->batch.lanes = jb_region_new(&running->region, input->lanes, sizeof(void *));
    for (; sieves && self->test_count < MOST_TESTS; sieves = sieves->next) {
        test *t = &self->tests[self->test_count++];
        *t =
            (test){.sieve = sieves->sieve, .column = jb_schema_find(input, sieves->attribute->key)};
        JB_TRY(jb_ask_for_sieve(t->sieve, *flow, t->column, held->relation.total_rows));
    }
    jb_status status = add_selectors(self, predicate);
    self->order = jb_region_new(&running->region, self->test_count, sizeof *self->order);
    self->waiting = jb_region_new(&running->region, self->test_count + 1, sizeof *self->waiting);
    return jb_agree(running->session->comm,
                    status == JB_OK ? jb_pick_columns(*flow, input, attributes) : status);
}
