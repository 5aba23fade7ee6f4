/* Finds what a name means. Letter case counts only between names that differ in nothing else. */
#include "sql/binder.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void jb_add_to_scope(jb_region *region, jb_scope *scope, jb_named_column column) {
    scope->columns = jb_region_grow(region, scope->columns, scope->count, sizeof column);
    scope->columns[scope->count++] = column;
}

static const char *lower_case(jb_region *region, const char *name) {
    char *copy = jb_region_format(region, "%s", name);
    for (char *at = copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return copy;
}

jb_status jb_refuse_name(const jb_binder *binder, const char *what, const jb_syntax *name,
                         const char *const *known, size_t count) {
    jb_region region = {0};
    const char **lowered = jb_region_new(&region, count, sizeof *lowered);
    for (size_t i = 0; i < count; i++)
        lowered[i] = lower_case(&region, known[i]);
    const char *nearest = jb_nearest_word(lower_case(&region, name->text), lowered, count);
    char *list = jb_list_words(known, count);
    jb_set_message("unknown %s '%.200s'%s%s", what, name->text, count ? "; the choices are " : "",
                   list);
    for (size_t i = 0; i < count; i++)
        if (lowered[i] == nearest)
            jb_set_message("unknown %s '%.200s'; did you mean '%s'?", what, name->text, known[i]);
    free(list);
    jb_region_free(&region);
    return jb_at(binder, name, JB_USAGE);
}

jb_status jb_find_table(const jb_binder *binder, const jb_syntax *name, size_t *number) {
    const jb_catalog *catalog = binder->catalog;
    size_t found = 0;
    for (size_t i = 0; i < catalog->count; i++) {
        if (strcasecmp(catalog->names[i], name->text) != 0)
            continue;
        *number = i;
        found++;
        if (strcmp(catalog->names[i], name->text) == 0)
            return JB_OK;
    }
    if (found > 1)
        return jb_refuse(binder, name, "several tables are named '%s' but for letter case",
                         name->text);
    return found ? JB_OK : jb_refuse_name(binder, "table", name, catalog->names, catalog->count);
}

static bool lies_under(const jb_named_column *column, const jb_syntax *qualifier) {
    return qualifier ? column->qualifier && strcasecmp(column->qualifier, qualifier->text) == 0
                     : !column->needs_qualifier;
}

static jb_status refuse_qualifier(const jb_binder *binder, const jb_scope *scope,
                                  const jb_syntax *qualifier) {
    jb_words known = {0};
    for (; scope; scope = scope->outer)
        for (size_t i = 0; i < scope->count; i++)
            if (scope->columns[i].qualifier &&
                !jb_words_contain(&known, scope->columns[i].qualifier))
                jb_words_add(&known, scope->columns[i].qualifier,
                             strlen(scope->columns[i].qualifier));
    jb_status status = jb_refuse_name(binder, "table or alias", qualifier,
                                      (const char *const *)known.items, known.count);
    jb_words_free(&known);
    return status;
}

/* `name` is NULL for all of a table's columns. */
static jb_status check_readable(const jb_binder *binder, const jb_scope *scope,
                                const jb_syntax *place, const char *name,
                                const jb_syntax *qualifier) {
    for (size_t i = 0; i < scope->count; i++) {
        const jb_table_info *table = scope->columns[i].table;
        const char *why =
            table && lies_under(&scope->columns[i], qualifier)
                ? binder->catalog->why_unreadable(binder->catalog->self, table->number, name)
                : NULL;
        if (why)
            return jb_at(binder, place, jb_fail(JB_FAILED, "%s", why));
    }
    return JB_OK;
}

static jb_status refuse_column(const jb_binder *binder, const jb_scope *innermost,
                               const jb_syntax *name, const jb_syntax *qualifier) {
    const char **known = NULL;
    size_t count = 0;
    for (const jb_scope *scope = innermost; scope; scope = scope->outer) {
        JB_TRY(check_readable(binder, scope, name, name->text, qualifier));
        for (size_t i = 0; i < scope->count; i++) {
            if (!lies_under(&scope->columns[i], qualifier))
                continue;
            known = jb_region_grow(binder->region, (void *)known, count, sizeof *known);
            known[count++] = scope->columns[i].name;
        }
    }
    return qualifier && count == 0 ? refuse_qualifier(binder, innermost, qualifier)
                                   : jb_refuse_name(binder, "column", name, known, count);
}

/* In one scope. Leaves `*found` NULL where it has none. */
static jb_status look_up(const jb_binder *binder, const jb_scope *scope, const jb_syntax *name,
                         const jb_syntax *qualifier, const jb_named_column **found) {
    const jb_named_column *rival = NULL;
    *found = NULL;
    for (const jb_named_column *column = scope->columns;
         column && column < scope->columns + scope->count; column++) {
        if (!lies_under(column, qualifier) || strcasecmp(column->name, name->text) != 0)
            continue;
        bool is_sibling = *found && column->table && (*found)->qualifier == column->qualifier;
        if (!*found || (is_sibling && strcmp(column->name, name->text) == 0))
            *found = column;
        else if (!is_sibling || strcmp((*found)->name, name->text) != 0)
            rival = column;
    }
    if (!rival)
        return JB_OK;
    const char *first = (*found)->qualifier, *second = rival->qualifier;
    if (first && second && strcasecmp(first, second) != 0)
        return jb_refuse(binder, name, "the column '%s' is ambiguous; write %s.%s or %s.%s",
                         name->text, first, name->text, second, name->text);
    return jb_refuse(binder, name, "the column '%s' is ambiguous; give one of them an alias",
                     name->text);
}

jb_status jb_find_column(const jb_binder *binder, const jb_scope *scope, const jb_syntax *name,
                         const jb_syntax *qualifier, const jb_named_column **column) {
    for (const jb_scope *level = scope; level; level = level->outer) {
        JB_TRY(look_up(binder, level, name, qualifier, column));
        if (*column)
            return JB_OK;
    }
    return refuse_column(binder, scope, name, qualifier) == JB_FAILED ? JB_FAILED : JB_USAGE;
}

static const jb_expr *mention(const jb_context *context, const jb_syntax *place,
                              const jb_attribute *attribute) {
    jb_selection *selection = context->selection;
    jb_region *region = context->binder->region;
    if (selection && !context->clause) {
        selection->mentions = jb_region_grow(region, selection->mentions, selection->mention_count,
                                             sizeof *selection->mentions);
        selection->mentions[selection->mention_count++] = (jb_mention){attribute, place->span};
    }
    return jb_column_expr(region, attribute);
}

/* Leaves `*expr` NULL where no item has that name. */
static jb_status find_item(const jb_context *context, const jb_syntax *name, const jb_expr **expr) {
    const jb_selection *selection = context->selection;
    for (size_t i = 0; i < selection->items.count; i++) {
        if (strcasecmp(selection->names[i], name->text) != 0)
            continue;
        if (*expr && !jb_exprs_equal(*expr, selection->items.items[i]))
            return jb_refuse(context->binder, name,
                             "several columns of the result are named '%s'; give one an alias",
                             name->text);
        *expr = selection->items.items[i];
    }
    return JB_OK;
}

jb_status jb_bind_column(const jb_context *context, const jb_syntax *syntax, const jb_expr **expr) {
    const jb_syntax *name = syntax->parts[0], *qualifier = syntax->parts[1];
    const jb_named_column *column = NULL;
    *expr = NULL;
    if (context->aliases == JB_ALIASES_LAST)
        JB_TRY(look_up(context->binder, context->scope, name, qualifier, &column));
    if (context->aliases != JB_NO_ALIASES && !qualifier && !column)
        JB_TRY(find_item(context, name, expr));
    if (*expr)
        return JB_OK;
    JB_TRY(jb_find_column(context->binder, context->scope, name, qualifier, &column));
    *expr = mention(context, syntax, column->attribute);
    return JB_OK;
}

void jb_add_item(jb_region *region, jb_selection *selection, const jb_expr *expr,
                 const char *name) {
    selection->names =
        jb_region_grow(region, (void *)selection->names, selection->items.count, sizeof name);
    selection->names[selection->items.count] = name;
    jb_add_expr(region, &selection->items, expr);
}

jb_status jb_bind_star(const jb_context *context, const jb_syntax *star) {
    const jb_scope *scope = context->scope;
    const jb_syntax *qualifier = star->parts[0];
    size_t before = context->selection->items.count;
    JB_TRY(check_readable(context->binder, scope, star, NULL, qualifier));
    for (size_t i = 0; i < scope->count; i++)
        if (lies_under(&scope->columns[i], qualifier))
            jb_add_item(context->binder->region, context->selection,
                        mention(context, star, scope->columns[i].attribute),
                        scope->columns[i].name);
    if (context->selection->items.count > JB_MAX_COLUMNS)
        return jb_refuse(context->binder, star, "this passes the limit of 4,096 columns");
    if (context->selection->items.count > before)
        return JB_OK;
    if (qualifier)
        return refuse_qualifier(context->binder, scope, qualifier);
    return jb_refuse(context->binder, star, "* needs a FROM");
}
