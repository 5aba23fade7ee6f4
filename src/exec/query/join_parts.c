#include "exec/query/join_parts.h"

#include "base/numbers.h"
#include "exec/buckets/in_place.h"
#include "exec/long_texts.h"
#include "exec/replica.h"
#include "plan/query/planning.h"

#include <string.h>

/* A window that is kept for the next run is outside the budget, and so must be a small part of it.
 */
enum { KEPT_WINDOW_PART = 64 };

static void take_result_schema(jb_part *part, const jb_join *join) {
    part->counts_for_node = true;
    for (size_t i = 0; i < join->result.count; i++)
        jb_schema_add(&part->schema, &join->result.columns[i]);
}

typedef struct probe {
    jb_part part;
    jb_planned_join *planned;
    jb_side build_side;
    jb_relation no_rows;
    jb_filtering filterings[JB_SIDES];
    jb_step step;
    jb_run run;
    jb_replica replica;
    const struct probe *owner; /* of the broadcast: itself, or one before it */
} probe;

/* Long strings are matched by their ids, which must therefore mean the same on both sides. */
static jb_status check_long_texts(const probe *self, const jb_batch *batch) {
    jb_text_store *store = (jb_text_store *)&self->owner->run.texts;
    const jb_schema *schema = &self->part.before->schema;
    for (size_t c = 0; store->count > 0 && c < schema->count; c++) {
        uint32_t rows[JB_BATCH_ROWS];
        for (size_t i = 0, count = jb_list_long_texts(&schema->columns[c], batch, rows); i < count;
             i++) {
            jb_text_id id = jb_text_id_at(&schema->columns[c], batch, rows[i]);
            JB_TRY(jb_text_store_check(store, id, jb_find_text(batch->texts, id)));
        }
    }
    return JB_OK;
}

static jb_status probe_batch(jb_part *part, const jb_batch *batch) {
    probe *self = (probe *)part;
    jb_rows rows;
    part->running->session->meter.rows_probed += batch->rows;
    JB_TRY(check_long_texts(self, batch));
    JB_TRY(jb_scan_batch(&self->run.scans[jb_other_side(self->build_side)], batch, &rows));
    return rows.count > 0 ? jb_match(&self->replica.matching, &rows) : JB_OK;
}

static void close_probe(jb_part *part) {
    probe *self = (probe *)part;
    jb_window *window = self->replica.window;
    if (self->replica.run)
        jb_replica_close(&self->replica);
    if (window && window->bytes > part->running->session->budget.limit / KEPT_WINDOW_PART)
        jb_window_free(window);
    jb_note_text_status(part->running, &self->run.texts);
    jb_run_close(&self->run);
    jb_close_part(&self->planned->part);
}

static const jb_part_functions probe_functions = {.consume = probe_batch, .close = close_probe};

static bool pack_alike(const probe *a, const probe *b) {
    const jb_packing *own = &a->run.packing, *other = &b->run.packing;
    const jb_row_format *x = &own->formats[a->build_side], *y = &other->formats[b->build_side];
    bool do_so = own->key_words == other->key_words && own->key_count == other->key_count &&
                 x->words == y->words && x->schema->lanes == y->schema->lanes &&
                 memcmp(x->places, y->places, x->schema->lanes * sizeof *x->places) == 0;
    for (size_t i = 0; do_so && i < x->schema->count; i++)
        do_so = jb_share_form(&x->schema->columns[i], &y->schema->columns[i]);
    for (size_t i = 0; do_so && i < own->key_count; i++)
        do_so = jb_compares_stored(&own->keys[i]) && jb_compares_stored(&other->keys[i]) &&
                own->keys[i].columns[jb_other_side(a->build_side)]->kind ==
                    other->keys[i].columns[jb_other_side(b->build_side)]->kind;
    return do_so;
}

static const probe *find_owner(const probe *self) {
    for (const jb_part *part = self->part.older; part; part = part->older) {
        const probe *other = (const probe *)part;
        if (part->does == &probe_functions && part->is_shared &&
            jb_same_broadcast(part->node, other->build_side, self->part.node, self->build_side) &&
            pack_alike(other, self))
            return other;
    }
    return self;
}

static jb_status borrow(probe *self, jb_method method) {
    const probe *owner = self->owner;
    self->planned->outcome->reuses = owner->part.node;
    self->run.coding = owner->run.coding;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        self->run.emitter.fetchers[side].texts = owner->run.emitter.fetchers[side].texts;
    JB_TRY(jb_matching_take(&self->part.arena, &self->run.emitter, method, self->build_side,
                            owner->replica.block.capacity, 0, &self->replica.matching));
    jb_matching_begin_block(&self->replica.matching, &owner->replica.block, true);
    return JB_OK;
}

static jb_status broadcast(probe *self, jb_method method) {
    jb_running *running = self->part.running;
    jb_run *run = &self->run;
    const jb_node *node = self->part.node;
    uint64_t rows_probed = running->session->meter.rows_probed;
    JB_TRY(method == JB_BY_HASH ? jb_prepare_broadcast(run, self->build_side)
                                : jb_broadcast_long_texts(run, self->build_side, JB_BROADCAST,
                                                          jb_next_allowance(running)));
    self->replica =
        (jb_replica){.run = run,
                     .side = self->build_side,
                     .stream = jb_scan_stream(&run->scans[self->build_side], JB_FOR_PACKING),
                     .method = method,
                     .traffic = JB_BROADCAST,
                     .window = running->workload.per_node ? &running->windows[node->number] : NULL};
    JB_TRY(jb_replica_open(&self->replica, UINT64_MAX, 0));
    JB_TRY(jb_replica_begin_block(&self->replica));
    running->session->meter.rows_probed = rows_probed;
    self->part.is_shared = node->inputs[self->build_side]->twin != NULL;
    return JB_OK;
}

/* A table that is broadcast as it is has run in no stage yet. */
static void start_stage_of_table(const jb_held *table, const jb_node *join) {
    jb_running *running = table->part.running;
    size_t stage = running->execution->stage_count++;
    jb_switch_to(running, (jb_activity){join, stage, JB_PHASE_BUILD});
    jb_start_reading(table);
    running->execution->stages[stage].rows_out = table->relation.rows;
    running->execution->stages[stage].end = join;
}

jb_status jb_add_probe(jb_planned_join *planned, jb_part **flow) {
    jb_running *running = planned->part.running;
    const jb_plan *plan = &planned->outcome->final;
    jb_side build_side = plan->build_side;
    probe *self = jb_new_part(running, &probe_functions, sizeof *self, planned->part.node,
                              JB_PHASE_PROBE, *flow);
    self->planned = planned;
    self->build_side = build_side;
    self->no_rows = (jb_relation){.session = running->session, .schema = &(*flow)->schema};
    self->step = (jb_step){running->session, &planned->join, .final = {planned->workload, *plan},
                           .has_run = running->has_run};
    *flow = &self->part;
    self->part.batch_rows = jb_batch_rows(&planned->join);
    take_result_schema(*flow, &planned->join);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        jb_relation *input = self->step.inputs[side] =
            side == build_side ? &planned->held[side]->relation : &self->no_rows;
        self->filterings[side] = (jb_filtering){&planned->join.filters[side], input->schema,
                                                .passing_rows = input->rows};
    }
    JB_TRY(jb_run_open(&self->step, self->filterings, jb_onward_sink(*flow), &self->part.arena,
                       &self->run));
    jb_method method = jb_needs_equality(plan->strategy)      ? JB_BY_HASH
                       : plan->strategy == JB_BROADCAST_RANGE ? JB_BY_RANGE
                                                              : JB_BY_LOOP;
    self->owner = find_owner(self);
    if (self->owner == self && planned->held[build_side]->part.node->kind == JB_SCAN_NODE)
        start_stage_of_table(planned->held[build_side], self->part.node);
    JB_TRY(self->owner == self ? broadcast(self, method) : borrow(self, method));
    jb_close_part(&planned->held[build_side]->part);
    return JB_OK;
}

typedef struct {
    jb_part part;
    jb_planned_join *planned;
    jb_reservation reservation;
} join_source;

/* Rows of a hot key stay where they were, and so do unmatched ones that were settled early. */
static void note_placement(jb_part *part, const jb_step *step) {
    jb_planned_join *planned = ((join_source *)part)->planned;
    const jb_node *node = part->node;
    jb_strategy strategy = step->final.plan.strategy;
    if (!jb_needs_equality(strategy) || jb_broadcasts(strategy))
        return;
    planned->outcome->joins_in_place = jb_joins_in_place(step);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        bool was_placed = planned->outcome->is_placed[side] = step->final.workload.is_placed[side];
        bool is_exact = !jb_preserves(node->join.how, jb_other_side(side)) &&
                        (was_placed || !jb_preserves(node->join.how, side));
        for (size_t i = 0; is_exact && step->hot_keys.count == 0 && i < step->join->term_count; i++)
            if (step->join->terms[i].op == JB_EQUAL)
                jb_add_attribute(&part->running->region, &part->placed_by[side],
                                 node->join.terms[i].attributes[side]);
    }
}

static jb_status run_step(jb_part *part) {
    join_source *self = (join_source *)part;
    jb_planned_join *planned = self->planned;
    jb_join_outcome *outcome = planned->outcome;
    jb_relation *left = &planned->held[JB_LEFT]->relation,
                *right = &planned->held[JB_RIGHT]->relation;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        jb_start_reading(planned->held[side]);
    jb_reserve(&self->reservation, 0);
    jb_step step = jb_step_of(&planned->join, left, right, &part->node->join.policy);
    jb_step_force(&step, outcome->final.strategy, outcome->final.build_side);
    step.has_run = part->running->has_run;
    if (outcome->bloom.is_used)
        step.policy.bloom = JB_BLOOM_OFF;
    JB_TRY(jb_step_run(&step, jb_onward_sink(part)));
    outcome->hot_keys = step.hot_keys.count;
    outcome->exchange = step.exchange;
    outcome->bloom = outcome->bloom.is_used ? outcome->bloom : step.bloom;
    note_placement(part, &step);
    return JB_OK;
}

static void close_source(jb_part *part) {
    join_source *self = (join_source *)part;
    jb_reserve(&self->reservation, 0);
    jb_close_part(&self->planned->part);
    jb_session *session = part->running->session;
    if (session->window.bytes > session->budget.limit / KEPT_WINDOW_PART)
        jb_window_free(&session->window);
}

jb_status jb_open_join_source(jb_planned_join *planned, jb_part **flow) {
    static const jb_part_functions functions = {.finish = run_step, .close = close_source};
    jb_running *running = planned->part.running;
    const jb_plan *plan = &planned->outcome->final;
    join_source *self = jb_new_part(running, &functions, sizeof *self, planned->part.node,
                                    JB_PHASE_PARTITION, NULL);
    *flow = &self->part;
    self->planned = planned;
    self->reservation.budget = &running->session->budget;
    take_result_schema(*flow, &planned->join);
    uint64_t needed =
        plan->strategy != JB_BROADCAST_HASH
            ? planned->workload.buffer_bytes
            : jb_predict_footprint(&planned->workload, plan->strategy, plan->build_side).memory -
                  planned->workload.input_bytes;
    jb_reserve(&self->reservation, needed);
    return JB_OK;
}
