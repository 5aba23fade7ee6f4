/* FROM: tables, views, joins, and the hints that name them. */
#include "sql/binder.h"

#include "expr/typing.h"

#include <string.h>
#include <strings.h>

typedef struct {
    jb_hint kind;
    const char *name, *relation;
    bool is_used;
} table_hint;

typedef struct {
    jb_binder *binder;
    const jb_scope *outer;
    size_t hint_place;
    table_hint *hints;
    size_t hint_count;
} from_clause;

/* As in Spark, a hint that makes no sense is a warning. */
static void read_hint(from_clause *from, const jb_syntax *hint) {
    jb_region *region = from->binder->region;
    const char *name = hint->parts[0]->text;
    int kind = 0;
    if (jb_choose_word("hint", name, jb_hint_names, JB_HINTS, &kind) != JB_OK) {
        jb_add_warning(from->binder->query,
                       jb_region_format(region, "a hint is ignored: %s", jb_message()));
        return;
    }
    if (!hint->parts[1])
        jb_add_warning(from->binder->query,
                       jb_region_format(region, "the hint %s is ignored: it names no table", name));
    for (size_t i = 0; i < jb_count_of_parts(hint->parts[1]); i++) {
        const jb_syntax *argument = hint->parts[1]->parts[i];
        const char *relation =
            (argument->kind == JB_COLUMN_SYNTAX ? argument->parts[0] : argument)->text;
        from->hints = jb_region_grow(region, from->hints, from->hint_count, sizeof *from->hints);
        from->hints[from->hint_count++] =
            (table_hint){(jb_hint)kind, name, relation ? relation : "?", false};
    }
}

static jb_status bind_stored(jb_binder *binder, const jb_syntax *name, const char *alias,
                             jb_bound *bound) {
    size_t number = 0;
    const jb_table_info *table = NULL;
    JB_TRY(jb_find_table(binder, name, &number));
    _Static_assert(JB_MOST_TABLES == 64, "the message names the limit");
    if (++binder->table_count > JB_MOST_TABLES)
        return jb_refuse(binder, name,
                         "the query passes the limit of 64 tables, counting each use");
    JB_TRY(binder->catalog->describe(binder->catalog->self, number, &table));
    *bound = (jb_bound){.node = jb_new_node(binder->query, JB_SCAN_NODE, NULL, NULL)};
    bound->node->scan.table = table;
    bound->node->scan.alias = alias;
    for (size_t i = 0; i < table->schema->count; i++) {
        const jb_column *column = &table->schema->columns[i];
        const jb_attribute *attribute =
            jb_new_attribute(binder->query, alias, column->name, jb_type_of(column), column);
        jb_add_attribute(binder->region, &bound->node->output, attribute);
        jb_add_to_scope(binder->region, &bound->scope,
                        (jb_named_column){alias, column->name, attribute, table, false});
    }
    return table->schema->count > 0
               ? JB_OK
               : jb_at(binder, name,
                       jb_fail(JB_FAILED, "%s has no column that can be read", table->name));
}

static jb_status rename_columns(const jb_binder *binder, const jb_syntax *alias, jb_scope *scope) {
    const jb_syntax *names = alias ? alias->parts[1] : NULL;
    if (!names)
        return JB_OK;
    if (names->count != scope->count)
        return jb_refuse(binder, names, "these are %zu names for %zu columns", names->count,
                         scope->count);
    for (size_t i = 0; i < names->count; i++)
        scope->columns[i].name = names->parts[i]->text;
    return JB_OK;
}

static jb_status bind_named(jb_binder *binder, const jb_syntax *name, const char *alias,
                            jb_bound *bound) {
    const jb_view *all = binder->views, *view = all;
    while (view && strcasecmp(view->syntax->parts[0]->parts[0]->text, name->text) != 0)
        view = view->earlier;
    if (!view)
        return bind_stored(binder, name, alias, bound);
    binder->views = view->earlier;
    jb_status status = jb_bind_query(binder, view->syntax->parts[1], NULL, bound);
    binder->views = all;
    return status == JB_OK ? rename_columns(binder, view->syntax->parts[0], &bound->scope) : status;
}

static jb_status bind_table(from_clause *from, const jb_syntax *syntax, jb_bound *bound) {
    jb_binder *binder = from->binder;
    const jb_syntax *source = syntax->parts[0], *given = syntax->parts[1];
    const char *alias = given ? given->parts[0]->text : source->text;
    JB_TRY(source->kind == JB_NAME_SYNTAX ? bind_named(binder, source, alias, bound)
                                          : jb_bind_query(binder, source, from->outer, bound));
    JB_TRY(rename_columns(binder, given, &bound->scope));
    if (bound->node->kind == JB_SCAN_NODE && !bound->node->scan.hint_place)
        bound->node->scan.hint_place = from->hint_place;
    for (size_t i = 0; i < bound->scope.count; i++)
        bound->scope.columns[i].qualifier = alias;
    /* The first hint ends up outermost. */
    bool is_given[JB_HINTS] = {false};
    jb_node **place = &bound->node;
    for (size_t i = 0; alias && i < from->hint_count; i++) {
        jb_hint kind = from->hints[i].kind;
        bool is_named = strcasecmp(from->hints[i].relation, alias) == 0;
        from->hints[i].is_used |= is_named;
        if (!is_named || is_given[kind])
            continue;
        is_given[kind] = true;
        *place = jb_new_hint(binder->query, *place, kind, alias);
        place = &(*place)->inputs[JB_LEFT];
    }
    return JB_OK;
}

static void add_columns(jb_region *region, const jb_scope *from, jb_scope *to) {
    for (size_t i = 0; i < from->count; i++)
        jb_add_to_scope(region, to, from->columns[i]);
}

/* Gives the equality of each name, and hides the columns that it compares. */
static jb_status bind_using(const jb_binder *binder, const jb_syntax *names,
                            jb_bound sides[JB_SIDES], jb_exprs *equalities,
                            jb_exprs keys[JB_SIDES]) {
    for (size_t i = 0; i < names->count; i++) {
        for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
            jb_scope *scope = &sides[side].scope;
            const jb_named_column *column = NULL;
            scope->outer = NULL;
            JB_TRY(jb_find_column(binder, scope, names->parts[i], NULL, &column));
            scope->columns[column - scope->columns].needs_qualifier = true;
            jb_add_expr(binder->region, &keys[side],
                        jb_column_expr(binder->region, column->attribute));
        }
        const jb_expr *equality = NULL;
        JB_TRY(jb_at(binder, names->parts[i],
                     jb_make_comparison(binder->region, keys[JB_LEFT].items[i], JB_EQUAL,
                                        keys[JB_RIGHT].items[i], &equality)));
        jb_add_expr(binder->region, equalities, equality);
    }
    return JB_OK;
}

static jb_status join_using(jb_binder *binder, const jb_syntax *names, jb_join_type how,
                            jb_bound sides[JB_SIDES], jb_bound *bound) {
    jb_region *region = binder->region;
    jb_exprs equalities = {0}, keys[JB_SIDES] = {{0}};
    JB_TRY(bind_using(binder, names, sides, &equalities, keys));
    bound->node = jb_new_join(binder->query, how, sides[JB_LEFT].node, sides[JB_RIGHT].node,
                              jb_combine_exprs(region, JB_AND_OP, equalities));
    for (size_t i = 0; i < equalities.count; i++) {
        const char *name = names->parts[i]->text;
        const jb_expr *key = keys[how == JB_RIGHT_OUTER ? JB_RIGHT : JB_LEFT].items[i];
        if (how == JB_FULL_OUTER)
            JB_TRY(
                jb_at(binder, names->parts[i],
                      jb_make_call(region, JB_COALESCE_OP,
                                   jb_exprs_of(region, key, keys[JB_RIGHT].items[i], NULL), &key)));
        jb_add_to_scope(region, &bound->scope,
                        (jb_named_column){.name = name,
                                          .attribute = jb_compute_attribute(
                                              binder->query, &bound->node, key, name)});
    }
    return JB_OK;
}

static jb_status bind_relation(from_clause *from, const jb_syntax *syntax, jb_bound *bound) {
    if (syntax->kind == JB_TABLE_SYNTAX)
        return bind_table(from, syntax, bound);
    jb_binder *binder = from->binder;
    jb_join_type how = (jb_join_type)syntax->detail;
    jb_bound sides[JB_SIDES];
    jb_scope both = {.outer = from->outer};
    *bound = (jb_bound){0};
    JB_TRY(jb_descend(binder, syntax));
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        JB_TRY(bind_relation(from, syntax->parts[side], &sides[side]));
        add_columns(binder->region, &sides[side].scope, &both);
    }
    binder->depth--;
    if (syntax->parts[3]) {
        JB_TRY(join_using(binder, syntax->parts[3], how, sides, bound));
    } else {
        const jb_expr *condition = NULL;
        jb_context context = {.binder = binder, .scope = &both, .clause = "ON"};
        JB_TRY(jb_bind_condition(&context, syntax->parts[2], &condition));
        bound->node =
            jb_new_join(binder->query, how, sides[JB_LEFT].node, sides[JB_RIGHT].node, condition);
    }
    for (jb_side side = JB_LEFT; side < JB_SIDES && jb_reaches_result(how, side); side++)
        add_columns(binder->region, &sides[side].scope, &bound->scope);
    return JB_OK;
}

jb_status jb_bind_from(jb_binder *binder, const jb_syntax *select, const jb_scope *outer,
                       jb_bound *bound) {
    from_clause from = {
        .binder = binder, .outer = outer, .hint_place = select->span.start + strlen("SELECT")};
    for (size_t i = 0; i < select->parts[JB_HINTS_PART]->count; i++)
        read_hint(&from, select->parts[JB_HINTS_PART]->parts[i]);
    if (select->parts[JB_FROM_PART])
        JB_TRY(bind_relation(&from, select->parts[JB_FROM_PART], bound));
    else
        *bound = (jb_bound){.node = jb_new_one_row(binder->query)};
    bound->scope.outer = outer;
    for (size_t i = 0; i < from.hint_count; i++)
        if (!from.hints[i].is_used)
            jb_add_warning(binder->query,
                           jb_region_format(binder->region,
                                            "the hint %s(%s) is ignored: its FROM has nothing of "
                                            "that name; a table with an alias goes by the alias",
                                            from.hints[i].name, from.hints[i].relation));
    return JB_OK;
}
