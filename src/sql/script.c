#include "sql/script.h"

#include "expr/typing.h"
#include "sql/binder.h"
#include "sql/parser.h"

#include <ctype.h>
#include <string.h>

static jb_status parse(jb_parser *parser) {
    _Static_assert(JB_LONGEST_SQL == 1 << 20, "the message names the limit");
    if (strlen(parser->text) > JB_LONGEST_SQL)
        return jb_fail(JB_USAGE, "the SQL passes the limit of 1 MiB");
    jb_run_parser(parser);
    return parser->status;
}

static const char *trimmed(jb_region *region, const char *start, const char *end) {
    while (start < end && (isspace((unsigned char)*start) || strchr("'\"`", *start)))
        start++;
    while (start < end && (isspace((unsigned char)end[-1]) || strchr("'\"`", end[-1])))
        end--;
    return jb_region_format(region, "%.*s", (int)(end - start), start);
}

static jb_status add_setting(jb_script *script, const jb_syntax *statement) {
    const char *text = statement->text, *sign = strchr(text, '=');
    if (!sign)
        return jb_fail_at(script->text, statement->span, "SET takes NAME = VALUE");
    script->settings = jb_region_grow(&script->region, script->settings, script->setting_count,
                                      sizeof *script->settings);
    script->settings[script->setting_count++] =
        (jb_assignment){trimmed(&script->region, text, sign),
                        trimmed(&script->region, sign + 1, strchr(sign, '\0'))};
    return JB_OK;
}

jb_status jb_parse_script(const char *text, jb_script *script) {
    *script = (jb_script){.text = text};
    jb_parser parser = {.region = &script->region, .text = text};
    JB_TRY(parse(&parser));
    script->statements = parser.result;
    for (size_t i = 0; i < script->statements->count; i++) {
        const jb_syntax *statement = script->statements->parts[i];
        if (statement && script->query)
            return jb_fail_at(text, statement->span,
                              "the query must be the last statement, and there can be only one");
        if (statement && statement->kind == JB_SET_SYNTAX)
            JB_TRY(add_setting(script, statement));
        if (statement && statement->kind >= JB_EXPLAIN_SYNTAX) {
            script->explains = statement->kind == JB_EXPLAIN_SYNTAX;
            script->query_start = statement->span.start;
            script->query = script->explains ? statement->parts[0] : statement;
        }
    }
    return script->query ? JB_OK : jb_fail(JB_USAGE, "the SQL has no query; end it with a SELECT");
}

void jb_script_free(jb_script *script) {
    jb_region_free(&script->region);
}

jb_status jb_bind_script(const jb_script *script, const jb_catalog *catalog, jb_query *query) {
    *query = (jb_query){0};
    jb_binder binder = {
        .text = script->text, .catalog = catalog, .query = query, .region = &query->region};
    for (size_t i = 0; i < script->statements->count; i++)
        if (script->statements->parts[i] && script->statements->parts[i]->kind == JB_VIEW_SYNTAX)
            jb_add_view(&binder, script->statements->parts[i]);
    jb_bound bound;
    JB_TRY(jb_bind_query(&binder, script->query, NULL, &bound));
    query->root = bound.node;
    query->is_ordered = bound.is_ordered;
    query->names = jb_region_new(&query->region, bound.scope.count, sizeof *query->names);
    for (size_t i = 0; i < bound.scope.count; i++)
        query->names[i] = bound.scope.columns[i].name;
    _Static_assert(JB_MAX_COLUMNS == 4096, "the message names the limit");
    return bound.scope.count <= JB_MAX_COLUMNS
               ? JB_OK
               : jb_fail(JB_USAGE, "the result passes the limit of 4,096 columns");
}

jb_status jb_find_analyzed_tables(const jb_script *script, const jb_catalog *catalog, bool *flags) {
    jb_binder binder = {.text = script->text, .catalog = catalog};
    for (size_t i = 0; i < script->statements->count; i++) {
        const jb_syntax *statement = script->statements->parts[i];
        size_t number = 0;
        if (!statement || statement->kind != JB_ANALYZE_SYNTAX)
            continue;
        JB_TRY(jb_find_table(&binder, statement->parts[0], &number));
        flags[number] = true;
    }
    return JB_OK;
}

jb_status jb_bind_predicate(jb_region *region, const char *text, const jb_schema *schema,
                            const jb_expr **predicate) {
    jb_parser parser = {.region = region, .text = text, .reads_predicate = true};
    JB_TRY(parse(&parser));
    if (!schema)
        return JB_OK;
    jb_binder binder = {.text = text, .region = region};
    jb_scope scope = {0};
    for (const jb_column *column = schema->columns; column < schema->columns + schema->count;
         column++) {
        const char *name = jb_region_format(region, "%s", column->name);
        jb_attribute attribute = {.name = name, .key = name, .type = jb_type_of(column)};
        jb_add_to_scope(region, &scope,
                        (jb_named_column){
                            .name = name,
                            .attribute = jb_region_copy(region, &attribute, 1, sizeof attribute)});
    }
    jb_context context = {.binder = &binder, .scope = &scope, .clause = "a filter"};
    return jb_bind_condition(&context, parser.result, predicate);
}
