/* Join conditions, filters and column lists, and binding them to columns of every kind. */
#include "fuzz.h"

#include "base/numbers.h"
#include "join/join.h"

/* A name's first letter chooses its type, so the fuzzer can reach every pairing. */
static jb_schema schema_for(const jb_request *request, jb_side side) {
    static const jb_column types[] = {
        {.kind = JB_SIGNED, .width = 8, .meaning.units = "seconds since 1970-01-01"},
        {.kind = JB_UNSIGNED, .width = 1, .masked = true},
        {.kind = JB_FLOAT, .width = 4},
        {.kind = JB_STRING, .width = 11},
        {.kind = JB_UNSIGNED, .width = 8},
        {.kind = JB_FLOAT, .width = 4, .meaning.units = "days since 1-1-1"},
        {.kind = JB_SIGNED, .width = 2, .meaning = {.units = "ms", .scale_factor = {-0.5, 4}}},
        {.kind = JB_SIGNED,
         .width = 8,
         .meaning = {.type = JB_DECIMAL, .precision = 18, .scale = 4}},
        {.kind = JB_SIGNED, .width = 1, .stored_type = "enum1 1 a ", .stored_type_size = 11}};
    jb_schema schema = {0};
    jb_words names = jb_named_columns(request, side);
    for (size_t i = 0; i < names.count; i++) {
        jb_column column = types[(unsigned char)names.items[i][0] % JB_COUNT_OF(types)];
        column.name = names.items[i];
        jb_interpret_units(&column.meaning);
        jb_schema_add(&schema, &column);
    }
    jb_words_free(&names);
    return schema;
}

static void bind_request(const jb_request *request) {
    jb_schema fact = schema_for(request, JB_FACT), dim = schema_for(request, JB_DIM);
    jb_join join = {0};
    if (jb_join_bind(request, (const jb_schema *[]){&fact, &dim}, &join) == JB_OK) {
        REQUIRE(join.term_count == request->on.count);
        REQUIRE(join.filters[JB_DIM].count == request->filters[JB_DIM].count);
        for (size_t i = 0; i < join.result.count; i++)
            REQUIRE(jb_schema_find(&join.result, join.result.columns[i].name) ==
                    &join.result.columns[i]);
    }
    jb_join_free(&join);
    jb_schema_free(&fact);
    jb_schema_free(&dim);
}

/* The lines are the condition, dim's filter and fact's columns. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = input_text(data, size), *rest = text;
    const char *on = strsep(&rest, "\n"), *filter = strsep(&rest, "\n"), *columns = rest;
    jb_request request = {.how = (jb_join_type)(size % JB_JOIN_TYPES),
                          .select_all = {!columns, true}};
    bool parsed = jb_parse_join_condition(on, &request.on) == JB_OK;
    REQUIRE(!parsed || request.on.count > 0);
    if (filter)
        parsed &= jb_parse_filter(filter, &request.filters[JB_DIM]) == JB_OK;
    if (columns)
        parsed &= jb_parse_column_list(columns, &request.selected[JB_FACT]) == JB_OK;
    if (parsed)
        bind_request(&request);
    jb_request_free(&request);
    free(text);
    return 0;
}
