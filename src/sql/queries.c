/* What stands around a SELECT: WITH, UNION, and an ORDER BY or LIMIT of their whole result. */
#include "sql/binder.h"

#include "expr/typing.h"

enum { MOST_SELECTS = 256 };

void jb_add_view(jb_binder *binder, const jb_syntax *view) {
    binder->views =
        jb_region_copy(binder->region, &(jb_view){view, binder->views}, 1, sizeof(jb_view));
}

static jb_status convert(jb_query *query, jb_attributes like, jb_node **input) {
    jb_exprs exprs = jb_column_exprs(&query->region, (*input)->output);
    jb_attributes output = {0};
    for (size_t i = 0; i < like.count; i++) {
        const jb_attribute *own = (*input)->output.items[i];
        JB_TRY(jb_make_cast(&query->region, exprs.items[i], like.items[i]->type, &exprs.items[i]));
        jb_add_attribute(&query->region, &output,
                         exprs.items[i]->op == JB_COLUMN_OP
                             ? own
                             : jb_new_attribute(query, NULL, own->name, like.items[i]->type, NULL));
    }
    *input = jb_new_project(query, *input, exprs, output);
    return JB_OK;
}

static jb_status bind_union(jb_binder *binder, const jb_syntax *syntax, const jb_scope *outer,
                            jb_bound *bound) {
    jb_bound other;
    JB_TRY(jb_bind_query(binder, syntax->parts[0], outer, bound));
    JB_TRY(jb_bind_query(binder, syntax->parts[1], outer, &other));
    if (bound->scope.count != other.scope.count)
        return jb_refuse(binder, syntax, "the sides of this UNION have %zu and %zu columns",
                         bound->scope.count, other.scope.count);
    jb_attributes output = {0};
    for (size_t i = 0; i < bound->scope.count; i++) {
        jb_named_column *column = &bound->scope.columns[i];
        jb_type a = column->attribute->type, b = other.scope.columns[i].attribute->type, common;
        if (!jb_common_type(a, b, &common))
            return jb_refuse(binder, syntax,
                             "column %zu of this UNION is a %s and a %s; CAST one of them", i + 1,
                             jb_type_text(a).text, jb_type_text(b).text);
        column->attribute = jb_new_attribute(binder->query, NULL, column->name, common, NULL);
        jb_add_attribute(binder->region, &output, column->attribute);
    }
    JB_TRY(convert(binder->query, output, &bound->node));
    JB_TRY(convert(binder->query, output, &other.node));
    bound->node = jb_new_node(binder->query, JB_UNION_NODE, bound->node, other.node);
    bound->node->output = output;
    bound->is_ordered = false;
    if (!syntax->detail)
        bound->node = jb_new_aggregate(binder->query, bound->node, output);
    return JB_OK;
}

static jb_status bind_by_kind(jb_binder *binder, const jb_syntax *syntax, const jb_scope *outer,
                              jb_bound *bound) {
    if (syntax->kind == JB_UNION_SYNTAX)
        return bind_union(binder, syntax, outer, bound);
    if (++binder->select_count > MOST_SELECTS)
        return jb_refuse(binder, syntax,
                         "the query passes the limit of 256 SELECTs, counting each use");
    if (syntax->kind == JB_SELECT_SYNTAX)
        return jb_bind_select(binder, syntax, NULL, outer, bound);
    for (size_t i = 0; i < jb_count_of_parts(syntax->parts[0]); i++)
        jb_add_view(binder, syntax->parts[0]->parts[i]);
    const jb_syntax *body = syntax->parts[1];
    bool sorts = syntax->parts[2] || syntax->parts[3];
    if (sorts && body->kind == JB_SELECT_SYNTAX)
        return jb_bind_select(binder, body, syntax, outer, bound);
    JB_TRY(jb_bind_query(binder, body, outer, bound));
    return sorts ? jb_bind_select(binder, NULL, syntax, outer, bound) : JB_OK;
}

jb_status jb_bind_query(jb_binder *binder, const jb_syntax *syntax, const jb_scope *outer,
                        jb_bound *bound) {
    const jb_view *views = binder->views;
    JB_TRY(jb_descend(binder, syntax));
    jb_status status = bind_by_kind(binder, syntax, outer, bound);
    binder->views = views;
    binder->depth--;
    return status;
}
