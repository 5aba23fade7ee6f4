#include "table/query.h"

#include "base/numbers.h"
#include "table/times.h"

#include <stdlib.h>
#include <string.h>

const char *const jb_join_type_names[JB_JOIN_TYPES] = {"inner", "left", "right",
                                                       "full",  "semi", "anti"};

static void add_once(jb_words *names, const char *name) {
    if (!jb_words_contain(names, name))
        jb_words_add(names, name, strlen(name));
}

static const char *compared_name(const jb_term *term, jb_side side) {
    return side == JB_FACT ? term->left : term->right;
}

jb_words jb_named_columns(const jb_request *request, jb_side side) {
    jb_words names = {0};
    for (size_t i = 0; i < request->on.count; i++)
        add_once(&names, compared_name(&request->on.terms[i], side));
    for (size_t i = 0; i < request->filters[side].count; i++)
        add_once(&names, request->filters[side].terms[i].left);
    for (size_t i = 0; i < request->selected[side].count; i++)
        add_once(&names, request->selected[side].items[i]);
    return names;
}

static bool reaches_result(jb_join_type how, jb_side side) {
    return side == JB_FACT || !jb_is_existence_join(how);
}

bool jb_uses_all_columns(const jb_request *request, jb_side side) {
    return request->select_all[side] && reaches_result(request->how, side);
}

bool jb_carries_column(const jb_request *request, jb_side side, const char *name) {
    for (size_t i = 0; i < request->on.count; i++)
        if (strcmp(compared_name(&request->on.terms[i], side), name) == 0)
            return true;
    return reaches_result(request->how, side) &&
           (request->select_all[side] || jb_words_contain(&request->selected[side], name));
}

void jb_request_free(jb_request *request) {
    jb_condition_free(&request->on);
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        jb_condition_free(&request->filters[side]);
        jb_words_free(&request->selected[side]);
    }
}

static jb_status bind_condition(const jb_condition *on, jb_query *query) {
    query->terms = jb_new(on->count, sizeof *query->terms);
    query->term_count = on->count;
    for (size_t i = 0; i < on->count; i++) {
        const jb_column *fact = jb_schema_find(query->schemas[JB_FACT], on->terms[i].left);
        const jb_column *dim = jb_schema_find(query->schemas[JB_DIM], on->terms[i].right);
        if ((fact->kind == JB_STRING) != (dim->kind == JB_STRING))
            return jb_fail(JB_FAILED,
                           "cannot compare fact's column '%s' (%s) with dim's column '%s' (%s); "
                           "save both as numbers or both as strings",
                           fact->name, jb_type_name(fact), dim->name, jb_type_name(dim));
        long double ticks[JB_SIDES] = {jb_ticks_per_day(fact->units), jb_ticks_per_day(dim->units)};
        if (ticks[JB_FACT] > 0 && ticks[JB_DIM] > 0 && ticks[JB_FACT] != ticks[JB_DIM])
            jb_notice(
                "warning: fact's column '%s' counts %s and dim's column '%s' %s, and they are "
                "compared as plain numbers; save both in one unit",
                fact->name, fact->units, dim->name, dim->units);
        query->terms[i] = (jb_comparison){{fact, dim}, on->terms[i].op};
    }
    return JB_OK;
}

/* Appends a literal to the filter's one-row table, whose lanes are a word each. */
static jb_status add_literal(const jb_column *column, const char *text, jb_filter *filter) {
    jb_column literal = {.name = column->name, .kind = JB_STRING, .width = jb_max(strlen(text), 1)};
    uint64_t number = 0;
    if (column->kind != JB_STRING) {
        literal.width = sizeof number;
        if (!jb_parse_literal(text, &literal.kind, &number))
            return jb_fail(JB_USAGE,
                           "the filter compares the %s column '%s' with '%s', which is "
                           "not a number%s",
                           jb_type_name(column), column->name, text,
                           jb_ticks_per_day(column->units) > 0 ? " or a time like 2025-01-31T14:30"
                                                               : "");
    }
    jb_schema *schema = &filter->literal_schema;
    jb_schema_add(schema, &literal);
    const jb_column *added = &schema->columns[schema->count - 1];
    filter->literals.lanes = jb_resize(filter->literals.lanes, schema->lanes, sizeof(void *));
    for (size_t lane = added->first_lane; lane < schema->lanes; lane++)
        filter->literals.lanes[lane] = jb_new(1, sizeof(uint64_t));
    jb_batch_put_values(schema, added, column->kind == JB_STRING ? (const void *)text : &number, 0,
                        1, &filter->literals);
    return JB_OK;
}

static jb_status bind_filter(const jb_condition *condition, const jb_schema *schema,
                             jb_filter *filter) {
    filter->terms = jb_new(condition->count, sizeof *filter->terms);
    filter->as_text = (jb_condition){jb_new(condition->count, sizeof(jb_term)), condition->count};
    filter->literals.rows = 1;
    for (size_t i = 0; i < condition->count; i++) {
        const jb_term *term = &condition->terms[i];
        const jb_column *column = jb_schema_find(schema, term->left);
        filter->terms[i] = (jb_comparison){{column}, term->op};
        filter->as_text.terms[i] =
            (jb_term){.left = jb_format("%s", term->left),
                      .right = jb_literal_in_units(term->right, column->units),
                      .op = term->op};
        JB_TRY(add_literal(column, filter->as_text.terms[i].right, filter));
    }
    filter->count = condition->count;
    for (size_t i = 0; i < filter->count; i++)
        filter->terms[i].columns[1] = &filter->literal_schema.columns[i];
    return JB_OK;
}

/* The dim column that shares one result column with fact's `column`, as with SQL's USING. */
static const jb_column *merged_partner(const jb_request *request, const jb_query *query,
                                       const jb_column *column) {
    for (size_t i = 0; i < query->term_count; i++) {
        const jb_column *const *pair = query->terms[i].columns;
        if (request->on.terms[i].bare_name && (pair[JB_FACT] == column || pair[JB_DIM] == column) &&
            jb_same_type(pair[JB_FACT], pair[JB_DIM]) && reaches_result(query->how, JB_DIM))
            return pair[JB_DIM];
    }
    return NULL;
}

/* A name that HDF5 takes for a dataset and that no earlier result column has. */
static char *free_name(const jb_schema *result, const char *wanted, const char *suffix) {
    bool reserved = !*wanted || strcmp(wanted, ".") == 0 || strcmp(wanted, "_valid") == 0;
    char *name = jb_format("%s%s", wanted, reserved ? "_" : "");
    for (char *slash = strchr(name, '/'); slash; slash = strchr(slash, '/'))
        *slash = '_';
    while (jb_schema_find(result, name)) {
        char *longer = jb_format("%s%s", name, suffix);
        free(name);
        name = longer;
    }
    return name;
}

/* `partner` is dim's half of a key that appears once, or NULL. */
static void add_result_column(jb_query *query, jb_side side, const jb_column *source,
                              const jb_column *partner) {
    bool fact_alone = query->how == JB_LEFT || query->how == JB_FULL;
    bool dim_alone = query->how == JB_RIGHT || query->how == JB_FULL;
    jb_column column = *source;
    if (partner) {
        column.width = jb_max(source->width, partner->width);
        column.masked |= partner->masked;
    } else {
        column.masked |= column.kind != JB_FLOAT && (side == JB_FACT ? dim_alone : fact_alone);
    }
    column.name = free_name(&query->result, column.name, side == JB_FACT ? "_" : "_dim");
    jb_origin origin = {.from[JB_DIM] = partner};
    origin.from[side] = source;
    query->origins[query->result.count] = origin;
    jb_schema_add(&query->result, &column);
    free(column.name);
}

static void bind_columns(const jb_request *request, jb_side side, jb_query *query) {
    const jb_schema *schema = query->schemas[side];
    query->carried[side] = jb_new(schema->count, sizeof(bool));
    for (size_t i = 0; i < schema->count; i++) {
        const jb_column *column = &schema->columns[i];
        query->carried[side][i] = jb_carries_column(request, side, column->name);
        if (!query->carried[side][i] || !reaches_result(query->how, side))
            continue;
        const jb_column *partner = merged_partner(request, query, column);
        if (side == JB_FACT || !partner)
            add_result_column(query, side, column, partner);
    }
}

jb_status jb_query_bind(const jb_request *request, const jb_schema *const schemas[JB_SIDES],
                        jb_query *query) {
    *query = (jb_query){.how = request->how, .schemas = {schemas[JB_FACT], schemas[JB_DIM]}};
    JB_TRY(bind_condition(&request->on, query));
    query->origins = jb_new(schemas[JB_FACT]->count + schemas[JB_DIM]->count, sizeof(jb_origin));
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        JB_TRY(bind_filter(&request->filters[side], schemas[side], &query->filters[side]));
        bind_columns(request, side, query);
    }
    return JB_OK;
}

void jb_query_free(jb_query *query) {
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        jb_filter *filter = &query->filters[side];
        for (size_t lane = 0; lane < filter->literal_schema.lanes; lane++)
            free(filter->literals.lanes[lane]);
        free(filter->literals.lanes);
        jb_schema_free(&filter->literal_schema);
        jb_condition_free(&filter->as_text);
        free(filter->terms);
        free(query->carried[side]);
    }
    free(query->terms);
    free(query->origins);
    jb_schema_free(&query->result);
    *query = (jb_query){0};
}

bool jb_query_compares(const jb_query *query, jb_side side, const jb_column *column) {
    for (size_t i = 0; i < query->term_count; i++)
        if (query->terms[i].columns[side] == column)
            return true;
    return false;
}
