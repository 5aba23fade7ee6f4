/* Calls of functions and of aggregates. */
#include "sql/binder.h"

#include "base/numbers.h"
#include "expr/typing.h"

#include <strings.h>

enum { LONGEST_AGGREGATE_NAME = 80 };

static const struct {
    const char *name;
    jb_op op;
    size_t fewest, most;
} functions[] = {
    {"abs", JB_ABS_OP, 1, 1},
    {"round", JB_ROUND_OP, 1, 2},
    {"coalesce", JB_COALESCE_OP, 1, SIZE_MAX},
    {"nullif", JB_COMPARE_OP, 2, 2},
    {"if", JB_CASE_OP, 3, 3},
    {"substring", JB_SUBSTRING_OP, 2, 3},
    {"substr", JB_SUBSTRING_OP, 2, 3},
    {"length", JB_LENGTH_OP, 1, 1},
};

static size_t index_of(const char *name, const char *const *names, size_t count) {
    size_t index = 0;
    while (index < count && strcasecmp(name, names[index]) != 0)
        index++;
    return index;
}

static jb_status bind_arguments(const jb_context *context, const jb_syntax *call, size_t fewest,
                                size_t most, jb_exprs *arguments) {
    size_t count = jb_count_of_parts(call->parts[1]);
    if (count < fewest || count > most)
        return jb_refuse(context->binder, call, "%s takes %s%zu argument%s", call->parts[0]->text,
                         fewest == most   ? ""
                         : count < fewest ? "at least "
                                          : "at most ",
                         count < fewest ? fewest : most,
                         (count < fewest ? fewest : most) == 1 ? "" : "s");
    return jb_bind_exprs(context, call->parts[1], arguments);
}

static bool reads_own_rows(const jb_context *context, const jb_expr *argument) {
    jb_attributes read = {0};
    jb_list_attributes(context->binder->region, argument, &read);
    for (size_t i = 0; i < context->scope->count; i++)
        if (jb_has_attribute(read, context->scope->columns[i].attribute))
            return true;
    return read.count == 0;
}

static const jb_attribute *result_of(const jb_context *context, jb_found_aggregate found,
                                     jb_type type) {
    jb_selection *selection = context->selection;
    jb_region *region = context->binder->region;
    for (size_t i = 0; i < selection->aggregate_count; i++) {
        const jb_found_aggregate *known = &selection->aggregates[i];
        if (known->call.function == found.call.function &&
            known->call.is_distinct == found.call.is_distinct &&
            (known->argument && found.argument ? jb_exprs_equal(known->argument, found.argument)
                                               : known->argument == found.argument))
            return known->call.result;
    }
    const char *argument = found.argument ? jb_expr_text(region, found.argument) : "*";
    const char *name = jb_region_format(region, "%s(%s%s)", jb_aggregate_names[found.call.function],
                                        found.call.is_distinct ? "DISTINCT " : "",
                                        jb_shortened(region, argument, LONGEST_AGGREGATE_NAME));
    found.call.result = jb_new_attribute(context->binder->query, NULL, name, type, NULL);
    selection->aggregates =
        jb_region_grow(region, selection->aggregates, selection->aggregate_count, sizeof found);
    selection->aggregates[selection->aggregate_count++] = found;
    return found.call.result;
}

static jb_status bind_aggregate(const jb_context *context, const jb_syntax *call,
                                jb_aggregate_function function, const jb_expr **expr) {
    jb_binder *binder = context->binder;
    if (context->clause)
        return jb_refuse(binder, call, "an aggregate cannot stand in %s", context->clause);
    jb_found_aggregate found = {
        .call = {function, .is_distinct = call->detail == JB_DISTINCT_CALL && function != JB_MIN &&
                                          function != JB_MAX}};
    jb_type type = {.kind = JB_INTEGER_TYPE};
    if (call->detail != JB_STAR_CALL || function != JB_COUNT) {
        jb_context within = {.binder = binder, .scope = context->scope, .clause = "another"};
        jb_exprs arguments = {0};
        JB_TRY(bind_arguments(&within, call, 1, 1, &arguments));
        found.argument = arguments.items[0];
        JB_TRY(jb_at(binder, call, jb_aggregate_type(function, found.argument->type, &type)));
        if (!reads_own_rows(context, found.argument))
            return jb_refuse(binder, call,
                             "an aggregate of the outer query's columns is not supported");
        if (found.argument->type.kind == JB_NULL_TYPE && function != JB_COUNT)
            JB_TRY(jb_make_cast(binder->region, found.argument, type, &found.argument));
    }
    *expr = jb_column_expr(binder->region, result_of(context, found, type));
    return JB_OK;
}

static jb_status bind_extract(const jb_context *context, const jb_syntax *call, size_t field,
                              const jb_expr **expr) {
    jb_exprs arguments = {0};
    const jb_expr *time = NULL;
    if (field < JB_TIME_FIELDS) {
        JB_TRY(bind_arguments(context, call, 1, 1, &arguments));
        time = arguments.items[0];
    } else {
        const jb_syntax *list = call->parts[1];
        if (call->detail != JB_FROM_CALL || list->count != 2 ||
            list->parts[0]->kind != JB_COLUMN_SYNTAX)
            return jb_refuse(context->binder, call, "write extract(FIELD FROM time)");
        const jb_syntax *name = list->parts[0]->parts[0];
        field = index_of(name->text, jb_time_field_names, JB_TIME_FIELDS);
        if (field == JB_TIME_FIELDS)
            return jb_refuse_name(context->binder, "field", name, jb_time_field_names,
                                  JB_TIME_FIELDS);
        JB_TRY(jb_bind_expr(context, list->parts[1], &time));
    }
    return jb_at(context->binder, call,
                 jb_make_extract(context->binder->region, (jb_time_field)field, time, expr));
}

static jb_status make_function(jb_region *region, jb_op op, jb_exprs arguments,
                               const jb_expr **expr) {
    if (op != JB_COMPARE_OP)
        return jb_make_call(region, op, arguments, expr);
    const jb_expr *value = arguments.items[0];
    JB_TRY(jb_make_comparison(region, value, JB_EQUAL, arguments.items[1], expr));
    return jb_make_call(region, JB_CASE_OP,
                        jb_exprs_of(region, *expr, jb_null_expr(region, value->type), value), expr);
}

jb_status jb_bind_call(const jb_context *context, const jb_syntax *syntax, const jb_expr **expr) {
    enum { FIRST_FIELD = JB_AGGREGATE_FUNCTIONS, EXTRACT = FIRST_FIELD + JB_TIME_FIELDS };
    const char *names[EXTRACT + 1 + JB_COUNT_OF(functions)];
    for (size_t i = 0; i < JB_COUNT_OF(names); i++)
        names[i] = i < FIRST_FIELD ? jb_aggregate_names[i]
                   : i < EXTRACT   ? jb_time_field_names[i - FIRST_FIELD]
                   : i == EXTRACT  ? "extract"
                                   : functions[i - EXTRACT - 1].name;
    static const char *const groupings[] = {"rollup", "cube", "grouping", "grouping_id"};
    const jb_syntax *name = syntax->parts[0];
    size_t index = index_of(name->text, names, JB_COUNT_OF(names));
    if (index_of(name->text, groupings, JB_COUNT_OF(groupings)) < JB_COUNT_OF(groupings))
        return jb_refuse(context->binder, name, "ROLLUP, CUBE and GROUPING SETS are not supported");
    if (index == JB_COUNT_OF(names))
        return jb_refuse_name(context->binder, "or unsupported function", name, names, index);
    if (index < FIRST_FIELD)
        return bind_aggregate(context, syntax, (jb_aggregate_function)index, expr);
    if (syntax->detail == JB_DISTINCT_CALL)
        return jb_refuse(context->binder, syntax, "only an aggregate takes DISTINCT");
    if (index <= EXTRACT)
        return bind_extract(context, syntax, index - FIRST_FIELD, expr);
    index -= EXTRACT + 1;
    if (syntax->detail == JB_FROM_CALL && functions[index].op != JB_SUBSTRING_OP)
        return jb_refuse(context->binder, syntax, "%s takes commas between its arguments",
                         name->text);
    jb_exprs arguments = {0};
    JB_TRY(bind_arguments(context, syntax, functions[index].fewest, functions[index].most,
                          &arguments));
    return jb_at(context->binder, syntax,
                 make_function(context->binder->region, functions[index].op, arguments, expr));
}
