/* From syntax to a query's tree: gives each name its meaning and each expression its type. Private
 * to this layer. */
#pragma once

#include "sql/script.h"
#include "sql/syntax.h"

/* One of WITH or CREATE VIEW. It is bound anew wherever it is named. */
typedef struct jb_view {
    const jb_syntax *syntax;
    const struct jb_view *earlier;
} jb_view;

typedef struct {
    const char *text;
    const jb_catalog *catalog; /* NULL, as the query is, for a lone predicate */
    jb_query *query;
    jb_region *region;
    const jb_view *views;
    size_t depth, table_count, select_count, bound_count;
} jb_binder;

typedef struct {
    const char *qualifier, *name; /* the first may be NULL */
    const jb_attribute *attribute;
    const jb_table_info *table; /* that has it, or NULL */
    bool needs_qualifier;       /* one of the two that USING has merged */
} jb_named_column;

/* The columns that an expression can name. */
typedef struct jb_scope {
    jb_named_column *columns;
    size_t count;
    const struct jb_scope *outer; /* of the query around a subquery */
} jb_scope;

typedef struct {
    jb_node *node;
    jb_scope scope; /* of a query, one for each of the node's attributes */
    bool is_ordered;
} jb_bound;

typedef struct {
    jb_aggregate_call call; /* without its argument */
    const jb_expr *argument;
} jb_found_aggregate;

/* A column that was named outside any aggregate. */
typedef struct {
    const jb_attribute *attribute;
    jb_span_of_text span;
} jb_mention;

/* What has been bound of one SELECT. Its expressions read the aggregates' results as attributes. */
typedef struct {
    jb_exprs items;
    const char **names;
    jb_found_aggregate *aggregates;
    size_t aggregate_count;
    jb_mention *mentions;
    size_t mention_count;
} jb_selection;

typedef enum { JB_NO_ALIASES, JB_ALIASES_LAST, JB_ALIASES_FIRST } jb_alias_use;

typedef struct {
    jb_binder *binder;
    const jb_scope *scope;
    const char *clause; /* where no aggregate may stand, its name for the message; else NULL */
    jb_selection *selection;
    jb_alias_use aliases; /* whether names may be those of the selection's items */
} jb_context;

/* Where `status` is a failure, gives its message the place of `syntax`. */
static inline jb_status jb_at(const jb_binder *binder, const jb_syntax *syntax, jb_status status) {
    if (status != JB_OK)
        jb_place_fault(binder->text, syntax->span);
    return status;
}

#define jb_refuse(binder, syntax, ...) jb_fail_at((binder)->text, (syntax)->span, __VA_ARGS__)

/* Views and subqueries can multiply a short text. After success, decrease the depth again. */
jb_status jb_descend(jb_binder *binder, const jb_syntax *syntax);

/* In names.c. */
void jb_add_to_scope(jb_region *region, jb_scope *scope, jb_named_column column);
jb_status jb_find_column(const jb_binder *binder, const jb_scope *scope, const jb_syntax *name,
                         const jb_syntax *qualifier, const jb_named_column **column);
jb_status jb_bind_column(const jb_context *context, const jb_syntax *syntax, const jb_expr **expr);
/* Adds the columns of `*` or `t.*` to the selection. */
jb_status jb_bind_star(const jb_context *context, const jb_syntax *star);
void jb_add_item(jb_region *region, jb_selection *selection, const jb_expr *expr, const char *name);
jb_status jb_find_table(const jb_binder *binder, const jb_syntax *name, size_t *number);
/* Fails, suggesting the nearest of `known` in any letter case. */
jb_status jb_refuse_name(const jb_binder *binder, const char *what, const jb_syntax *name,
                         const char *const *known, size_t count);

/* In expressions.c, literals.c and functions.c. */
jb_status jb_bind_expr(const jb_context *context, const jb_syntax *syntax, const jb_expr **expr);
/* Gives NULL for NULL. */
jb_status jb_bind_condition(const jb_context *context, const jb_syntax *syntax,
                            const jb_expr **condition);
/* Takes a NULL list too. */
jb_status jb_bind_exprs(const jb_context *context, const jb_syntax *list, jb_exprs *exprs);
jb_status jb_bind_type(const jb_binder *binder, const jb_syntax *cast, jb_type from, jb_type *type);
jb_status jb_bind_interval(const jb_binder *binder, const jb_syntax *syntax, const jb_expr **expr);
jb_status jb_bind_call(const jb_context *context, const jb_syntax *syntax, const jb_expr **expr);

/* In from.c. Warns of the hints that it has no use for. */
jb_status jb_bind_from(jb_binder *binder, const jb_syntax *select, const jb_scope *outer,
                       jb_bound *bound);

/* In select.c. `query`, which may be NULL, has the ORDER BY and LIMIT. With a NULL `select`, they
 * apply to what `bound` has already. */
jb_status jb_bind_select(jb_binder *binder, const jb_syntax *select, const jb_syntax *query,
                         const jb_scope *outer, jb_bound *bound);

/* In queries.c. */
void jb_add_view(jb_binder *binder, const jb_syntax *view);
jb_status jb_bind_query(jb_binder *binder, const jb_syntax *syntax, const jb_scope *outer,
                        jb_bound *bound);
