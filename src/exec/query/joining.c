/* Gets a join's sides, and plans it again on what they turn out to be.
 *
 * The side that is likely to be built runs first. If its measured size makes it a broadcast, the
 * other side is never stored: the join is one more step of that side's flow, whose scan gets its
 * keys as a sieve. Otherwise the other side runs too, and the plan is settled on both sizes. Where
 * --bloom-filter says so, the sieves also reach the scans of earlier stages, before any row is
 * shuffled or grouped. */
#include "exec/query/join_parts.h"

#include "base/numbers.h"
#include "exec/buckets/in_place.h"
#include "table/values.h"

#include <math.h>

enum { MOST_UNFILTERED_KEYS = 64 * 1024 };
/* A larger nested loop goes block by block. */
static const uint64_t largest_probed_loop = 16 * JB_MIB;

static void close_join(jb_part *part) {
    jb_planned_join *self = (jb_planned_join *)part;
    for (size_t i = 0; i < self->sieve_count; i++)
        jb_close_part(&self->sieves[i]->part);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        jb_close_part(self->held[side] ? &self->held[side]->part : NULL);
    jb_join_free(&self->join);
}

static jb_side first_side(const jb_node *node) {
    const jb_plan *initial = &node->join.initial;
    jb_side smaller = jb_smaller_side(&node->join.policy.estimated),
            larger = jb_other_side(smaller);
    if (jb_has_build_side(initial->strategy))
        return initial->build_side;
    bool is_free = node->join.policy.calibration || jb_may_broadcast(node->join.how, smaller);
    return is_free || !jb_may_broadcast(node->join.how, larger) ? smaller : larger;
}

static uint64_t largest_scan(const jb_node *node) {
    uint64_t bytes = node->kind == JB_SCAN_NODE ? (uint64_t)node->estimated_bytes : 0;
    for (jb_side side = JB_LEFT; side < JB_SIDES && node->inputs[side]; side++)
        bytes = jb_max(bytes, largest_scan(node->inputs[side]));
    return bytes;
}

/* Under the cost planner, each scan's own sample says whether a sieve is worth testing. */
static bool sieves_before_shuffles(const jb_planned_join *self, jb_side first) {
    const jb_node *node = self->part.node;
    const jb_policy *policy = &node->join.policy;
    if (policy->bloom != JB_BLOOM_AUTO || policy->calibration)
        return policy->bloom != JB_BLOOM_OFF;
    bool is_filtered[JB_SIDES] = {false, false};
    is_filtered[first] = node->inputs[first]->kind == JB_FILTER_NODE;
    const uint64_t scanned[] = {largest_scan(node->inputs[JB_LEFT]),
                                largest_scan(node->inputs[JB_RIGHT])};
    return jb_pruned_by_rules(&policy->estimated, is_filtered, scanned) != JB_SIDES;
}

static const jb_sieves *add_own_sieves(jb_planned_join *self, jb_side first,
                                       const jb_sieves *sieves) {
    jb_running *running = self->part.running;
    const jb_node *node = self->part.node;
    jb_relation *keys = &self->held[first]->relation;
    /* All of a table's keys are likely to be all that the other side has. */
    if (jb_preserves(node->join.how, jb_other_side(first)) ||
        (keys->source && keys->total_rows > MOST_UNFILTERED_KEYS))
        return sieves;
    self->sieves = jb_region_new(&running->region, node->join.term_count, sizeof *self->sieves);
    for (size_t i = 0; i < node->join.term_count; i++) {
        const jb_join_term *term = &node->join.terms[i];
        if (term->op != JB_EQUAL)
            continue;
        sieves = jb_add_sieve(running, node, keys, term->attributes[first],
                              term->attributes[jb_other_side(first)], sieves);
        sieves->sieve->is_enabled = sieves_before_shuffles(self, first);
        self->sieves[self->sieve_count++] = sieves->sieve;
    }
    return sieves;
}

static const jb_schema *schema_of(const jb_planned_join *self, jb_side side) {
    return self->held[side] ? &self->held[side]->part.schema : &self->flow->schema;
}

/* SQL compares enums by their names, and strings need one form to be matched by their lanes. */
static bool compare_as_stored(const jb_column *left, jb_operator op, const jb_column *right) {
    if (left->kind == JB_STRING && right->kind == JB_STRING)
        return op != JB_EQUAL || jb_share_form(left, right) ||
               !(left->overflows || right->overflows);
    if (jb_is_enum(left) || jb_is_enum(right))
        return op == JB_EQUAL && jb_is_enum(left) && jb_is_enum(right);
    jb_comparison comparison;
    jb_status status = jb_comparison_bind(left, op, right, &comparison);
    jb_comparison_free(&comparison);
    return status == JB_OK;
}

/* `columns` start as those of each side's attributes. Says which sides must change. */
static void choose_forms(const jb_node *node, jb_column *const columns[JB_SIDES],
                         bool changes[JB_SIDES]) {
    for (size_t i = 0, settled = 0; settled < node->join.term_count;
         i = (i + 1) % node->join.term_count) {
        const jb_join_term *term = &node->join.terms[i];
        jb_column *pair[JB_SIDES];
        for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
            pair[side] = &columns[side][jb_attribute_index(node->inputs[side]->output,
                                                           term->attributes[side])];
        settled++;
        if (compare_as_stored(pair[JB_LEFT], term->op, pair[JB_RIGHT]))
            continue;
        jb_column plain[JB_SIDES] = {jb_plain_column(pair[JB_LEFT]),
                                     jb_plain_column(pair[JB_RIGHT])};
        for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
            jb_column form = plain->kind == JB_STRING
                                 ? jb_common_column(&plain[JB_LEFT], &plain[JB_RIGHT])
                                 : plain[side];
            if (jb_share_form(&form, pair[side]))
                continue;
            *pair[side] = form;
            changes[side] = true;
            settled = 0;
        }
    }
}

static jb_status convert_side(jb_planned_join *self, jb_side side, const jb_column *columns) {
    const jb_node *node = self->part.node;
    jb_attributes attributes = node->inputs[side]->output;
    jb_part *flow = self->flow;
    if (self->held[side])
        JB_TRY(jb_open_scan(self->held[side], node, NULL, attributes, NULL, &flow));
    jb_schema wanted = {0};
    for (size_t i = 0; i < attributes.count; i++)
        jb_schema_add_as(&wanted, &columns[i], attributes.items[i]->key);
    jb_status status = jb_add_conversion(node, attributes, &wanted, &flow);
    jb_schema_free(&wanted);
    JB_TRY(jb_agree(self->part.running->session->comm, status));
    if (!self->held[side]) {
        self->flow = flow;
        return JB_OK;
    }
    for (size_t i = 0; i < self->sieve_count; i++)
        self->sieves[i]->is_retired = true;
    return jb_hold_flow(flow, node, &self->held[side]);
}

static jb_status agree_on_forms(jb_planned_join *self) {
    const jb_node *node = self->part.node;
    jb_column *columns[JB_SIDES];
    bool changes[JB_SIDES] = {false, false};
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        jb_attributes attributes = node->inputs[side]->output;
        columns[side] =
            jb_region_new(&self->part.running->region, attributes.count, sizeof(jb_column));
        for (size_t i = 0; i < attributes.count; i++)
            columns[side][i] = *jb_schema_find(schema_of(self, side), attributes.items[i]->key);
    }
    choose_forms(node, columns, changes);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        if (changes[side])
            JB_TRY(convert_side(self, side, columns[side]));
    return JB_OK;
}

static jb_status bind(jb_planned_join *self) {
    jb_region *region = &self->part.running->region;
    const jb_node *node = self->part.node;
    jb_join_outline outline = {node->join.how,
                               {jb_region_new(region, node->join.term_count, sizeof(jb_term)),
                                node->join.term_count, NULL},
                               node->join.condition,
                               .result = node->output};
    for (size_t i = 0; i < node->join.term_count; i++) {
        const jb_join_term *term = &node->join.terms[i];
        outline.on.terms[i] = (jb_term){.left = (char *)term->attributes[JB_LEFT]->key,
                                        .right = (char *)term->attributes[JB_RIGHT]->key,
                                        .op = term->op};
    }
    jb_list_attributes(region, node->join.condition, &outline.read);
    jb_join_free(&self->join);
    return jb_join_bind_outline(
        &outline, (const jb_schema *[]){schema_of(self, JB_LEFT), schema_of(self, JB_RIGHT)},
        &self->join);
}

/* A broadcast fits only if it leaves the floor free. */
static jb_status decide(jb_planned_join *self) {
    jb_running *running = self->part.running;
    const jb_budget *budget = &running->session->budget;
    const jb_node *node = self->part.node;
    jb_join_outcome *outcome = self->outcome;
    jb_work_on(running, node, JB_PHASE_WAIT);
    JB_TRY(bind(self));
    self->workload = running->workload;
    self->workload.input_bytes =
        jb_comm_max(running->session->comm, budget->used + budget->reserved) + running->floor;
    jb_describe_rows(&self->join, &self->workload);
    jb_relation *inputs[JB_SIDES];
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        inputs[side] = self->held[side] ? &self->held[side]->relation : NULL;
    jb_describe_placement(&self->join, inputs, &self->workload);
    uint64_t bytes[JB_SIDES];
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        const jb_held *held = self->held[side];
        uint64_t rows = self->workload.rows[side] =
            held ? held->relation.total_rows : (uint64_t)node->inputs[side]->estimated_rows;
        bytes[side] = held ? (uint64_t)round((double)rows * jb_carried_bytes(&self->join, side))
                           : node->join.policy.estimated.bytes[side];
        outcome->is_measured[side] = held != NULL;
    }
    outcome->measured = jb_measured_situation(&node->join.policy, &self->workload, bytes);
    outcome->final =
        jb_final_plan(&node->join.policy, &node->join.initial, &self->workload, &outcome->measured);
    outcome->is_late =
        jb_broadcasts(outcome->final.strategy) && outcome->final.build_side != first_side(node);
    int64_t next = jb_next_deciding_threshold(&node->join.policy, &outcome->measured);
    outcome->next_threshold = next < outcome->next_threshold ? next : outcome->next_threshold;
    return JB_OK;
}

/* Whether the join can be a step: its build side is held, fits one block, and needs no marks. */
static bool can_probe(const jb_planned_join *self) {
    const jb_plan *plan = &self->outcome->final;
    jb_side side = plan->build_side;
    jb_join_type how = self->part.node->join.how;
    if (!jb_broadcasts(plan->strategy) || !self->held[side] || !jb_may_broadcast(how, side))
        return false;
    if (plan->strategy == JB_BROADCAST_HASH)
        return !self->outcome->measured.too_big[side];
    uint64_t room = self->workload.memory_limit -
                    jb_min(self->workload.memory_limit, self->workload.input_bytes);
    if (plan->strategy == JB_BROADCAST_RANGE)
        return jb_predict_footprint(&self->workload, plan->strategy, side).memory -
                   self->workload.input_bytes <
               room / 2;
    return jb_block_bytes(self->workload.rows[side], self->workload.loop_words[side], false) <=
           jb_min(room / 2, largest_probed_loop);
}

static jb_status start_probing(jb_planned_join *self, jb_side first,
                               const jb_sieves *const sieves[JB_SIDES], jb_part **flow) {
    const jb_node *node = self->part.node;
    jb_side side = jb_other_side(self->outcome->final.build_side);
    jb_held *held = self->held[side];
    *flow = self->flow;
    if (held) {
        self->held[side] = NULL;
        JB_TRY(jb_open_scan(held, held->part.node, NULL, node->inputs[side]->output, sieves[side],
                            &self->flow));
        self->flow->counts_for_node = held->part.node->kind == JB_SCAN_NODE;
        *flow = self->flow;
        JB_TRY(bind(self));
    }
    for (size_t i = 0; side != first && i < self->sieve_count; i++)
        JB_TRY(jb_enable_sieve(self->sieves[i]));
    jb_work_on(self->part.running, node, JB_PHASE_BUILD);
    return jb_add_probe(self, flow);
}

/* Those that are built by now have served a scan of an earlier stage. */
static void note_sieves(jb_planned_join *self, jb_side pruned) {
    for (size_t i = 0; !jb_broadcasts(self->outcome->final.strategy) && i < self->sieve_count;
         i++) {
        const jb_sieve *sieve = self->sieves[i];
        if (sieve->is_built)
            self->outcome->bloom = (jb_bloom_outcome){
                "it was passed down to a scan",
                true,
                pruned,
                self->outcome->bloom.bytes + sieve->filter.word_count * sizeof(uint64_t),
                self->outcome->bloom.dropped_rows +
                    jb_comm_sum(self->part.running->session->comm, sieve->dropped_rows),
                NAN,
                jb_false_positive_rate(&sieve->filter)};
    }
}

jb_status jb_open_join(jb_running *running, const jb_node *node, const jb_sieves *sieves,
                       jb_part **flow) {
    static const jb_part_functions functions = {.close = close_join};
    jb_planned_join *self =
        jb_new_part(running, &functions, sizeof *self, node, JB_PHASE_BUILD, NULL);
    jb_side first = first_side(node), other = jb_other_side(first);
    const jb_sieves *passed[JB_SIDES] = {jb_sieves_for(running, node, JB_LEFT, sieves),
                                         jb_sieves_for(running, node, JB_RIGHT, sieves)};
    JB_TRY(jb_hold_node(running, node->inputs[first], node, passed[first], &self->held[first]));
    passed[other] = add_own_sieves(self, first, passed[other]);
    const jb_node *input = node->inputs[other];
    JB_TRY(input->twin || jb_is_bare_table(input, passed[other])
               ? jb_hold_node(running, input, node, passed[other], &self->held[other])
               : jb_open_flow(running, input, passed[other], &self->flow));
    JB_TRY(agree_on_forms(self));
    self->outcome = &running->execution->joins[running->execution->join_count++];
    *self->outcome = (jb_join_outcome){.node = node, .next_threshold = INT64_MAX};
    JB_TRY(decide(self));
    if (!can_probe(self) && !self->held[other]) {
        JB_TRY(jb_hold_flow(self->flow, node, &self->held[other]));
        JB_TRY(decide(self));
    }
    note_sieves(self, other);
    return can_probe(self) ? start_probing(self, first, passed, flow)
                           : jb_open_join_source(self, flow);
}
