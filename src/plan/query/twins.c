/* Finds the sides of joins that have the same rows, so that those are made and broadcast once. Two
 * nodes are compared with their inputs' attributes paired by position. */
#include "plan/query/rules.h"

typedef struct {
    jb_region *region;
    jb_attributes own, other; /* all that the inputs give */
} pairing;

static bool same_attribute(const pairing *p, const jb_attribute *a, const jb_attribute *b) {
    return jb_attribute_index(p->own, a) == jb_attribute_index(p->other, b);
}

static bool same_expr(const pairing *p, const jb_expr *a, const jb_expr *b) {
    if (!a || !b)
        return a == b;
    return a->size == b->size &&
           jb_exprs_equal(
               a, jb_substitute(p->region, b, p->other, jb_column_exprs(p->region, p->own)));
}

static bool same_join(const pairing *p, const jb_node *a, const jb_node *b) {
    bool are = a->join.how == b->join.how && a->join.term_count == b->join.term_count &&
               same_expr(p, a->join.condition, b->join.condition);
    for (size_t i = 0; are && i < a->join.term_count; i++)
        for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
            are &= a->join.terms[i].op == b->join.terms[i].op &&
                   same_attribute(p, a->join.terms[i].attributes[side],
                                  b->join.terms[i].attributes[side]);
    return are;
}

static bool same_calls(const pairing *p, const jb_node *a, const jb_node *b) {
    bool are = a->aggregate.call_count == b->aggregate.call_count;
    for (size_t i = 0; are && i < a->aggregate.call_count; i++) {
        const jb_aggregate_call *x = &a->aggregate.calls[i], *y = &b->aggregate.calls[i];
        are = x->function == y->function && x->is_distinct == y->is_distinct &&
              same_attribute(p, x->argument, y->argument);
    }
    return are;
}

static bool same_order(const pairing *p, const jb_node *a, const jb_node *b) {
    bool are = a->sort.limit == b->sort.limit && a->sort.key_count == b->sort.key_count;
    for (size_t i = 0; are && i < a->sort.key_count; i++) {
        const jb_sort_key *x = &a->sort.keys[i], *y = &b->sort.keys[i];
        are = x->is_descending == y->is_descending && x->has_nulls_first == y->has_nulls_first &&
              same_attribute(p, x->attribute, y->attribute);
    }
    return are;
}

static bool same_rows(jb_region *region, const jb_node *a, const jb_node *b) {
    if (a->kind != b->kind || a->output.count != b->output.count)
        return false;
    pairing p = {.region = region};
    for (jb_side side = JB_LEFT; side < JB_SIDES && a->inputs[side]; side++) {
        if (!same_rows(region, a->inputs[side], b->inputs[side]))
            return false;
        for (size_t i = 0; i < a->inputs[side]->output.count; i++) {
            jb_add_attribute(region, &p.own, a->inputs[side]->output.items[i]);
            jb_add_attribute(region, &p.other, b->inputs[side]->output.items[i]);
        }
    }
    for (size_t i = 0; i < a->output.count; i++)
        if (a->kind == JB_PROJECT_NODE ? !same_expr(&p, a->exprs.items[i], b->exprs.items[i])
            : a->kind == JB_SCAN_NODE  ? a->output.items[i]->stored != b->output.items[i]->stored
                                      : !same_attribute(&p, a->output.items[i], b->output.items[i]))
            return false;
    return a->kind == JB_FILTER_NODE      ? same_expr(&p, a->predicate, b->predicate)
           : a->kind == JB_JOIN_NODE      ? same_join(&p, a, b)
           : a->kind == JB_AGGREGATE_NODE ? same_calls(&p, a, b)
                                          : a->kind != JB_SORT_NODE || same_order(&p, a, b);
}

void jb_find_twins(jb_planner *planner) {
    const jb_query *query = planner->query;
    jb_node **sides = jb_region_new(planner->region, query->node_count, sizeof *sides);
    size_t count = 0;
    for (size_t i = 0; i < query->node_count; i++) {
        for (jb_side side = JB_LEFT; query->nodes[i]->kind == JB_JOIN_NODE && side < JB_SIDES;
             side++) {
            jb_node *input = query->nodes[i]->inputs[side];
            for (size_t earlier = 0; !input->twin && earlier < count; earlier++)
                if (same_rows(planner->region, sides[earlier], input))
                    input->twin = sides[earlier]->twin = sides[earlier];
            sides[count++] = input;
        }
    }
}

bool jb_same_broadcast(const jb_node *a, jb_side a_side, const jb_node *b, jb_side b_side) {
    const jb_node *own = a->inputs[a_side], *other = b->inputs[b_side];
    bool is = own->twin && own->twin == other->twin && a->join.term_count == b->join.term_count &&
              !jb_preserves(a->join.how, a_side) && !jb_preserves(b->join.how, b_side);
    for (size_t i = 0; is && i < a->join.term_count; i++) {
        const jb_join_term *x = &a->join.terms[i], *y = &b->join.terms[i];
        is = (x->op == JB_EQUAL) == (y->op == JB_EQUAL) &&
             jb_attribute_index(own->output, x->attributes[a_side]) ==
                 jb_attribute_index(other->output, y->attributes[b_side]);
    }
    return is;
}

bool jb_plans_reuse(const jb_query *query, const jb_node *join) {
    const jb_plan *plan = &join->join.initial;
    for (size_t i = 0; jb_broadcasts(plan->strategy) && i < join->number; i++) {
        const jb_node *other = query->nodes[i];
        if (other->kind == JB_JOIN_NODE && other->join.initial.strategy == plan->strategy &&
            jb_same_broadcast(other, other->join.initial.build_side, join, plan->build_side))
            return true;
    }
    return false;
}
