#include "expr/expression.h"

#include "base/numbers.h"

#include <string.h>

const char *const jb_time_field_names[JB_TIME_FIELDS] = {"year", "quarter", "month", "day",
                                                         "hour", "minute",  "second"};

/* A list of pointers that copies of it may share. Each adds in place only while it is the longest,
 * which the empty place after its last item shows. */
static const void **with_room(jb_region *region, const void **items, size_t count) {
    if ((count & (count - 1)) != 0 && !items[count])
        return items;
    const void **larger = jb_region_new(region, (size_t)2 << jb_bits_for(count), sizeof *items);
    return count > 0 ? memcpy(larger, items, count * sizeof *items) : larger;
}

void jb_add_attribute(jb_region *region, jb_attributes *list, const jb_attribute *attribute) {
    list->items = (void *)with_room(region, (void *)list->items, list->count);
    list->items[list->count++] = attribute;
}

void jb_add_expr(jb_region *region, jb_exprs *list, const jb_expr *expr) {
    list->items = (void *)with_room(region, (void *)list->items, list->count);
    list->items[list->count++] = expr;
}

size_t jb_attribute_index(jb_attributes list, const jb_attribute *attribute) {
    size_t index = 0;
    while (index < list.count && list.items[index] != attribute)
        index++;
    return index;
}

jb_exprs jb_exprs_of(jb_region *region, const jb_expr *first, const jb_expr *second,
                     const jb_expr *third) {
    const jb_expr *given[] = {first, second, third};
    jb_exprs list = {0};
    for (size_t i = 0; i < JB_COUNT_OF(given) && given[i]; i++)
        jb_add_expr(region, &list, given[i]);
    return list;
}

const jb_expr *jb_new_expr(jb_region *region, jb_expr expr) {
    expr.size = 1;
    for (size_t i = 0; i < expr.operands.count; i++)
        expr.size += expr.operands.items[i]->size;
    return jb_region_copy(region, &expr, 1, sizeof expr);
}

const jb_expr *jb_column_expr(jb_region *region, const jb_attribute *attribute) {
    return jb_new_expr(
        region, (jb_expr){.op = JB_COLUMN_OP, .type = attribute->type, .attribute = attribute});
}

const jb_expr *jb_constant_expr(jb_region *region, jb_type type, jb_constant constant) {
    return jb_new_expr(
        region, (jb_expr){.op = JB_CONSTANT_OP,
                          .type = type,
                          .constant = jb_region_copy(region, &constant, 1, sizeof constant)});
}

const jb_expr *jb_integer_expr(jb_region *region, int64_t value) {
    return jb_constant_expr(region, (jb_type){.kind = JB_INTEGER_TYPE},
                            (jb_constant){.integer = value});
}

const jb_expr *jb_boolean_expr(jb_region *region, bool value) {
    return jb_constant_expr(region, (jb_type){.kind = JB_BOOLEAN_TYPE},
                            (jb_constant){.integer = value});
}

const jb_expr *jb_null_expr(jb_region *region, jb_type type) {
    return jb_constant_expr(region, type, (jb_constant){.is_null = true, .text = {"", 0}});
}

jb_exprs jb_column_exprs(jb_region *region, jb_attributes attributes) {
    jb_exprs exprs = {0};
    for (size_t i = 0; i < attributes.count; i++)
        jb_add_expr(region, &exprs, jb_column_expr(region, attributes.items[i]));
    return exprs;
}

const jb_expr *jb_with_operands(jb_region *region, const jb_expr *like, jb_exprs operands) {
    jb_expr expr = *like;
    expr.operands = operands;
    return jb_new_expr(region, expr);
}

void jb_split_expr(jb_region *region, jb_op op, const jb_expr *expr, jb_exprs *parts) {
    if (expr && expr->op != op)
        jb_add_expr(region, parts, expr);
    for (size_t i = 0; expr && expr->op == op && i < expr->operands.count; i++)
        jb_split_expr(region, op, expr->operands.items[i], parts);
}

const jb_expr *jb_combine_exprs(jb_region *region, jb_op op, jb_exprs parts) {
    if (parts.count <= 1)
        return parts.count == 1 ? parts.items[0] : NULL;
    return jb_new_expr(region,
                       (jb_expr){.op = op, .type = {.kind = JB_BOOLEAN_TYPE}, .operands = parts});
}

void jb_list_attributes(jb_region *region, const jb_expr *expr, jb_attributes *list) {
    if (expr && expr->op == JB_COLUMN_OP && !jb_has_attribute(*list, expr->attribute))
        jb_add_attribute(region, list, expr->attribute);
    for (size_t i = 0; expr && i < expr->operands.count; i++)
        jb_list_attributes(region, expr->operands.items[i], list);
}

bool jb_contains_op(const jb_expr *expr, jb_op op) {
    bool does = expr->op == op;
    for (size_t i = 0; !does && i < expr->operands.count; i++)
        does = jb_contains_op(expr->operands.items[i], op);
    return does;
}

bool jb_reads_any(const jb_expr *expr, jb_attributes attributes) {
    bool does = expr->op == JB_COLUMN_OP && jb_has_attribute(attributes, expr->attribute);
    for (size_t i = 0; !does && i < expr->operands.count; i++)
        does = jb_reads_any(expr->operands.items[i], attributes);
    return does;
}

bool jb_reads_only(const jb_expr *expr, jb_attributes allowed) {
    bool does = expr->op != JB_COLUMN_OP || jb_has_attribute(allowed, expr->attribute);
    for (size_t i = 0; does && i < expr->operands.count; i++)
        does = jb_reads_only(expr->operands.items[i], allowed);
    return does;
}

const jb_expr *jb_substitute(jb_region *region, const jb_expr *expr, jb_attributes attributes,
                             jb_exprs replacements) {
    if (expr->op == JB_COLUMN_OP) {
        size_t index = jb_attribute_index(attributes, expr->attribute);
        return index < attributes.count ? replacements.items[index] : expr;
    }
    jb_exprs operands = {0};
    bool has_changed = false;
    for (size_t i = 0; i < expr->operands.count; i++) {
        jb_add_expr(region, &operands,
                    jb_substitute(region, expr->operands.items[i], attributes, replacements));
        has_changed |= operands.items[i] != expr->operands.items[i];
    }
    return has_changed ? jb_with_operands(region, expr, operands) : expr;
}

static bool constants_equal(const jb_constant *a, const jb_constant *b) {
    if (a->is_null || b->is_null)
        return a->is_null == b->is_null;
    return a->integer == b->integer && a->real == b->real && a->text.length == b->text.length &&
           (a->text.length == 0 || jb_compare_texts(a->text, b->text) == 0);
}

static bool details_equal(const jb_expr *a, const jb_expr *b) {
    switch (a->op) {
    case JB_COLUMN_OP:
        return a->attribute == b->attribute;
    case JB_CONSTANT_OP:
        return constants_equal(a->constant, b->constant);
    case JB_PARAMETER_OP:
        return a->constant == b->constant;
    case JB_SUBQUERY_OP:
        return a->subquery == b->subquery;
    case JB_COMPARE_OP:
        return a->comparison == b->comparison;
    case JB_EXTRACT_OP:
        return a->field == b->field;
    case JB_ROW_ID_OP:
        return false;
    default:
        return true;
    }
}

bool jb_exprs_equal(const jb_expr *a, const jb_expr *b) {
    bool are = a->op == b->op && a->operands.count == b->operands.count &&
               jb_types_equal(a->type, b->type) && details_equal(a, b);
    for (size_t i = 0; are && i < a->operands.count; i++)
        are = jb_exprs_equal(a->operands.items[i], b->operands.items[i]);
    return are;
}

size_t jb_expr_index(jb_exprs list, const jb_expr *expr) {
    size_t index = 0;
    while (index < list.count && !jb_exprs_equal(list.items[index], expr))
        index++;
    return index;
}
