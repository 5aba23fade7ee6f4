/* One SELECT, clause by clause: filter, aggregate, filter again, project, drop repeats, sort. */
#include "sql/binder.h"

#include "expr/typing.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_MADE_NAME = 100 };

typedef struct {
    jb_binder *binder;
    jb_bound from;
    jb_selection selection;
    jb_exprs keys, orders;
    const jb_expr *having;
} select_parts;

static jb_context context_of(select_parts *s, const char *clause, jb_alias_use aliases) {
    return (jb_context){s->binder, &s->from.scope, clause, &s->selection, aliases};
}

/* Without an alias: a column's own, or else the text, with each run of blanks as one. */
static const char *name_of(const jb_binder *binder, const jb_syntax *item, const jb_expr *expr) {
    const jb_syntax *value = item->parts[0];
    if (item->parts[1])
        return item->parts[1]->text;
    if (value->kind == JB_COLUMN_SYNTAX)
        return expr->op == JB_COLUMN_OP &&
                       strcasecmp(expr->attribute->name, value->parts[0]->text) == 0
                   ? expr->attribute->name
                   : value->parts[0]->text;
    char *name = jb_region_new(binder->region, item->span.end - item->span.start + 1, 1),
         *out = name;
    for (const char *at = binder->text + item->span.start; at < binder->text + item->span.end; at++)
        if (!isspace((unsigned char)*at))
            *out++ = *at;
        else if (out > name && out[-1] != ' ')
            *out++ = ' ';
    return jb_shortened(binder->region, name, LONGEST_MADE_NAME);
}

static jb_status bind_items(select_parts *s, const jb_syntax *items) {
    jb_context context = context_of(s, NULL, JB_NO_ALIASES);
    if (items->count > JB_MAX_COLUMNS)
        return jb_refuse(s->binder, items, "this passes the limit of 4,096 columns");
    for (size_t i = 0; i < items->count; i++) {
        const jb_syntax *item = items->parts[i];
        const jb_expr *expr = NULL;
        JB_TRY(item->kind == JB_STAR_SYNTAX ? jb_bind_star(&context, item)
                                            : jb_bind_expr(&context, item->parts[0], &expr));
        if (expr)
            jb_add_item(s->binder->region, &s->selection, expr, name_of(s->binder, item, expr));
    }
    return JB_OK;
}

/* A bare integer stands for the item at that position. */
static jb_status bind_key(const jb_context *context, const jb_syntax *syntax, jb_exprs *keys) {
    const jb_expr *key = NULL;
    jb_exprs items = context->selection->items;
    JB_TRY(jb_bind_expr(context, syntax, &key));
    if (syntax->kind == JB_NUMBER_SYNTAX && key->type.kind == JB_INTEGER_TYPE) {
        if (key->constant->integer < 1 || key->constant->integer > (jb_wide)items.count)
            return jb_refuse(context->binder, syntax, "a position must be from 1 to %zu",
                             items.count);
        key = items.items[key->constant->integer - 1];
    }
    jb_add_expr(context->binder->region, keys, key);
    return JB_OK;
}

static jb_status bind_groups(select_parts *s, const jb_syntax *groups) {
    jb_context context = context_of(s, "GROUP BY", JB_ALIASES_LAST);
    jb_attributes results = {0};
    for (size_t i = 0; i < s->selection.aggregate_count; i++)
        jb_add_attribute(s->binder->region, &results, s->selection.aggregates[i].call.result);
    for (size_t i = 0; i < jb_count_of_parts(groups); i++) {
        JB_TRY(bind_key(&context, groups->parts[i], &s->keys));
        if (jb_reads_any(s->keys.items[i], results))
            return jb_refuse(s->binder, groups->parts[i], "an aggregate cannot stand in GROUP BY");
    }
    return JB_OK;
}

static jb_status bind_clauses(select_parts *s, const jb_syntax *select) {
    jb_syntax *const *parts = select->parts;
    const jb_expr *where = NULL;
    jb_context context = context_of(s, "WHERE; use HAVING", JB_NO_ALIASES);
    JB_TRY(jb_bind_condition(&context, parts[JB_WHERE_PART], &where));
    s->from.node = jb_new_filter(s->binder->query, s->from.node, where);
    JB_TRY(bind_items(s, parts[JB_ITEMS_PART]));
    JB_TRY(bind_groups(s, parts[JB_GROUP_PART]));
    context = context_of(s, NULL, JB_ALIASES_LAST);
    return jb_bind_condition(&context, parts[JB_HAVING_PART], &s->having);
}

/* In terms of a node that has computed `known` as `attributes`. */
static const jb_expr *in_terms_of(jb_region *region, const jb_expr *expr, jb_exprs known,
                                  jb_attributes attributes) {
    size_t index = jb_expr_index(known, expr);
    if (index < known.count && expr->op != JB_CONSTANT_OP)
        return jb_column_expr(region, attributes.items[index]);
    jb_exprs operands = {0};
    for (size_t i = 0; i < expr->operands.count; i++)
        jb_add_expr(region, &operands,
                    in_terms_of(region, expr->operands.items[i], known, attributes));
    return operands.count > 0 ? jb_with_operands(region, expr, operands) : expr;
}

static jb_status read_groups(const select_parts *s, jb_attributes keys, jb_attributes ungrouped,
                             const jb_expr **expr) {
    *expr = in_terms_of(s->binder->region, *expr, s->keys, keys);
    for (size_t i = s->selection.mention_count; i-- > 0 && jb_reads_any(*expr, ungrouped);) {
        const jb_mention *mention = &s->selection.mentions[i];
        jb_attributes mentioned = {(const jb_attribute *[]){mention->attribute}, 1};
        if (jb_has_attribute(ungrouped, mention->attribute) && jb_reads_any(*expr, mentioned))
            return jb_fail_at(s->binder->text, mention->span,
                              "the column '%s' must be in GROUP BY, or within an aggregate",
                              mention->attribute->name);
    }
    return JB_OK;
}

static jb_status aggregate(select_parts *s) {
    jb_query *query = s->binder->query;
    jb_region *region = s->binder->region;
    jb_node **node = &s->from.node;
    jb_attributes keys = {0}, ungrouped = {0}, read = (*node)->output;
    jb_exprs computed = s->keys;
    for (size_t i = 0; i < s->selection.aggregate_count; i++)
        if (s->selection.aggregates[i].argument)
            jb_add_expr(region, &computed, s->selection.aggregates[i].argument);
    jb_attributes values = jb_compute_attributes(query, node, computed);
    for (size_t i = 0; i < s->keys.count; i++)
        if (!jb_has_attribute(keys, values.items[i]))
            jb_add_attribute(region, &keys, values.items[i]);
    *node = jb_new_aggregate(query, *node, keys);
    for (size_t i = 0, next = s->keys.count; i < s->selection.aggregate_count; i++) {
        jb_aggregate_call call = s->selection.aggregates[i].call;
        call.argument = s->selection.aggregates[i].argument ? values.items[next++] : NULL;
        jb_add_call(query, *node, call);
    }
    for (size_t i = 0; i < read.count; i++)
        if (!jb_has_attribute(keys, read.items[i]))
            jb_add_attribute(region, &ungrouped, read.items[i]);
    jb_exprs lists[] = {s->selection.items, s->orders, {&s->having, s->having != NULL}};
    for (size_t list = 0; list < 3; list++)
        for (size_t i = 0; i < lists[list].count; i++)
            JB_TRY(read_groups(s, values, ungrouped, &lists[list].items[i]));
    *node = jb_new_filter(query, *node, s->having);
    return JB_OK;
}

static void project(select_parts *s) {
    jb_query *query = s->binder->query;
    jb_node *input = s->from.node;
    jb_attributes output = {0};
    for (size_t i = 0; i < s->selection.items.count; i++) {
        const jb_expr *item = s->selection.items.items[i];
        bool is_passed = item->op == JB_COLUMN_OP && !jb_has_attribute(output, item->attribute) &&
                         jb_has_attribute(input->output, item->attribute);
        jb_add_attribute(
            &query->region, &output,
            is_passed ? item->attribute
                      : jb_new_attribute(query, NULL, s->selection.names[i], item->type, NULL));
    }
    s->from.node = jb_new_project(query, input, s->selection.items, output);
}

static jb_status bind_limit(select_parts *s, const jb_syntax *syntax, uint64_t *limit) {
    const jb_expr *count = NULL;
    jb_context context = {.binder = s->binder, .scope = &(jb_scope){0}, .clause = "LIMIT"};
    JB_TRY(jb_bind_expr(&context, syntax, &count));
    if (count->op != JB_CONSTANT_OP || count->type.kind != JB_INTEGER_TYPE ||
        count->constant->is_null || count->constant->integer < 0)
        return jb_refuse(s->binder, syntax, "LIMIT takes a constant integer that is not negative");
    *limit = (uint64_t)count->constant->integer;
    return JB_OK;
}

/* What it sorts by may be more than the result has, unless repeats have been dropped. */
static jb_status sort(select_parts *s, const jb_syntax *query_syntax) {
    jb_query *query = s->binder->query;
    jb_region *region = s->binder->region;
    jb_node *below = s->from.node;
    jb_attributes result = below->output;
    const jb_syntax *orders = query_syntax->parts[2];
    jb_exprs values = {0};
    jb_sort_key *keys = jb_region_new(region, s->orders.count, sizeof *keys);
    for (size_t i = 0; i < s->orders.count; i++) {
        const jb_syntax *order = orders->parts[i], *nulls = order->parts[1];
        const jb_expr *key = in_terms_of(region, s->orders.items[i], s->selection.items, result);
        keys[i] = (jb_sort_key){NULL, order->detail,
                                nulls ? strcasecmp(nulls->text, "first") == 0 : !order->detail};
        if (!jb_reads_only(key, result) && below->kind != JB_PROJECT_NODE)
            return jb_refuse(s->binder, order,
                             "with DISTINCT, ORDER BY takes only what is selected");
        if (!jb_reads_only(key, result))
            key = jb_column_expr(region, jb_add_to_projection(query, below, s->orders.items[i]));
        jb_add_expr(region, &values, key);
    }
    jb_attributes attributes = jb_compute_attributes(query, &s->from.node, values);
    for (size_t i = 0; i < attributes.count; i++)
        keys[i].attribute = attributes.items[i];
    jb_node *node = jb_new_node(query, JB_SORT_NODE, s->from.node, NULL);
    node->sort.keys = keys;
    node->sort.key_count = s->orders.count;
    node->sort.limit = JB_NO_LIMIT;
    s->from.node = jb_new_project(query, node, jb_column_exprs(region, result), result);
    return query_syntax->parts[3] ? bind_limit(s, query_syntax->parts[3], &node->sort.limit)
                                  : JB_OK;
}

jb_status jb_bind_select(jb_binder *binder, const jb_syntax *select, const jb_syntax *query,
                         const jb_scope *outer, jb_bound *bound) {
    select_parts s = {.binder = binder};
    if (select) {
        JB_TRY(jb_bind_from(binder, select, outer, &s.from));
        JB_TRY(bind_clauses(&s, select));
    } else {
        s.from = *bound;
        jb_context all = context_of(&s, NULL, JB_NO_ALIASES);
        JB_TRY(
            jb_bind_star(&all, &(jb_syntax){.span = query->span, .parts = &(jb_syntax *){NULL}}));
    }
    const jb_syntax *orders = query ? query->parts[2] : NULL;
    jb_context context = context_of(&s, select ? NULL : "this ORDER BY", JB_ALIASES_FIRST);
    for (size_t i = 0; i < jb_count_of_parts(orders); i++)
        JB_TRY(bind_key(&context, orders->parts[i]->parts[0], &s.orders));
    if (s.keys.count > 0 || s.selection.aggregate_count > 0 || s.having)
        JB_TRY(aggregate(&s));
    project(&s);
    if (select && select->detail)
        s.from.node = jb_new_aggregate(binder->query, s.from.node, s.from.node->output);
    if (query)
        JB_TRY(sort(&s, query));
    *bound = (jb_bound){.node = s.from.node, .is_ordered = orders != NULL};
    for (size_t i = 0; i < s.selection.items.count; i++)
        jb_add_to_scope(binder->region, &bound->scope,
                        (jb_named_column){.name = s.selection.names[i],
                                          .attribute = bound->node->output.items[i]});
    return JB_OK;
}
