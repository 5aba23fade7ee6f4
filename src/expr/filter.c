#include "expr/filter.h"

#include "base/numbers.h"
#include "expr/literal.h"
#include "table/decimal.h"

#include <stdlib.h>
#include <string.h>

/* A wide decimal's two lanes, for its digits or else for `false` or an infinity. */
static bool parse_wide_literal(const char *text, uint64_t lanes[2]) {
    jb_wide number = 0;
    jb_kind kind = JB_SIGNED;
    if (!jb_parse_decimal(text, 0, &number, &(bool){false})) {
        if (!jb_parse_literal(text, &kind, lanes))
            return false;
        number = kind != JB_FLOAT
                     ? (int64_t)lanes[0]
                     : jb_wide_power_of_ten(JB_MAX_WIDE_DIGITS) * (*text == '-' ? -1 : 1);
    }
    lanes[0] = (uint64_t)number;
    lanes[1] = (uint64_t)jb_high_of(number);
    return true;
}

/* Appends a literal to the filter's one-row table, whose lanes are a word each. */
static jb_status add_literal(const jb_column *column, const char *text, jb_filter *filter) {
    jb_column literal = {.name = column->name, .kind = JB_STRING, .width = jb_max(strlen(text), 1)};
    uint64_t number[2] = {0};
    if (column->kind != JB_STRING) {
        literal.kind = JB_SIGNED;
        literal.width = jb_max(column->width, sizeof *number);
        if (jb_is_wide(column) ? !parse_wide_literal(text, number)
                               : !jb_parse_literal(text, &literal.kind, number))
            return jb_refuse_literal(column, text);
    }
    jb_schema *schema = &filter->literal_schema;
    jb_schema_add(schema, &literal);
    const jb_column *added = &schema->columns[schema->count - 1];
    filter->literals.lanes = jb_resize(filter->literals.lanes, schema->lanes, sizeof(void *));
    for (size_t lane = added->first_lane; lane < schema->lanes; lane++)
        filter->literals.lanes[lane] = jb_new(1, sizeof(uint64_t));
    jb_batch_put_values(schema, added, column->kind == JB_STRING ? (const void *)text : number, 0,
                        1, &filter->literals);
    return JB_OK;
}

jb_status jb_filter_bind(const jb_condition *condition, const jb_schema *schema,
                         jb_filter *filter) {
    filter->terms = jb_new(condition->count, sizeof *filter->terms);
    filter->as_text = (jb_condition){.terms = jb_new(condition->count, sizeof(jb_term)),
                                     .count = condition->count};
    filter->literals.rows = 1;
    filter->predicate = condition->predicate;
    for (size_t i = 0; i < condition->count; i++) {
        const jb_term *term = &condition->terms[i];
        const jb_column *column = jb_schema_find(schema, term->left);
        jb_term *numeric = &filter->as_text.terms[i];
        *numeric = jb_numeric_term(term, column);
        filter->terms[i] = (jb_comparison){.columns = {column}, .op = numeric->op};
        JB_TRY(add_literal(column, numeric->right, filter));
        if (jb_is_packed(&column->meaning)) {
            filter->terms[i].conversions[0].kind = JB_TO_DOUBLE;
            jb_pack_term(column, numeric);
        }
    }
    filter->count = condition->count;
    for (size_t i = 0; i < filter->count; i++)
        filter->terms[i].columns[1] = &filter->literal_schema.columns[i];
    return JB_OK;
}

void jb_filter_free(jb_filter *filter) {
    for (size_t lane = 0; lane < filter->literal_schema.lanes; lane++)
        free(filter->literals.lanes[lane]);
    free(filter->literals.lanes);
    jb_schema_free(&filter->literal_schema);
    jb_condition_free(&filter->as_text);
    free(filter->terms);
}
