#include "join/join.h"

#include "base/numbers.h"
#include "expr/literal.h"
#include "table/decimal.h"
#include "table/values.h"

#include <stdlib.h>
#include <string.h>

static jb_status bind_condition(const jb_condition *on, jb_join *join) {
    join->terms = jb_new(on->count, sizeof *join->terms);
    join->term_count = on->count;
    for (size_t i = 0; i < on->count; i++) {
        const jb_column *left = jb_schema_find(join->schemas[JB_LEFT], on->terms[i].left);
        const jb_column *right = jb_schema_find(join->schemas[JB_RIGHT], on->terms[i].right);
        if (jb_comparison_bind(left, on->terms[i].op, right, &join->terms[i]) != JB_OK)
            return jb_fail(JB_FAILED,
                           "cannot compare fact's column '%s' (%s) with dim's column '%s' (%s); %s",
                           left->name, jb_described_type(left).text, right->name,
                           jb_described_type(right).text, jb_message());
        bool have_one_form = left->overflows == right->overflows &&
                             (!left->overflows || left->width == right->width);
        if (on->terms[i].op == JB_EQUAL && !have_one_form)
            return jb_fail(
                JB_FAILED,
                "internal error: the strings of '%s' and '%s' were not laid out together",
                left->name, right->name);
    }
    return JB_OK;
}

static bool keeps_alone(const jb_join *join, jb_side side) {
    return join->how == JB_FULL_OUTER ||
           join->how == (side == JB_LEFT ? JB_LEFT_OUTER : JB_RIGHT_OUTER);
}

static bool is_written_as_double(const jb_column *column) {
    return jb_has_fraction(column) ||
           (column->kind == JB_FLOAT && column->width == 8 && !jb_is_packed(&column->meaning));
}

/* Of the decimal that holds the values of two. */
static jb_meaning common_decimal(jb_meaning a, const jb_meaning *b) {
    int whole = a.precision - a.scale, other_whole = b->precision - b->scale;
    a.scale = a.scale > b->scale ? a.scale : b->scale;
    a.precision = (uint8_t)(a.scale + (whole > other_whole ? whole : other_whole));
    return a;
}

/* Whether a file shows both sides as one type, and one column can hold what the join keeps. */
static bool can_merge(const jb_join *join, const jb_comparison *term) {
    const jb_column *left = term->columns[JB_LEFT], *right = term->columns[JB_RIGHT];
    if (jb_compares_stored(term))
        return jb_same_type(left, right);
    if (jb_is_wide(left) || jb_is_wide(right))
        return false;
    if (!(jb_has_fraction(left) && is_written_as_double(right)) &&
        !(jb_has_fraction(right) && is_written_as_double(left)))
        return false;
    return !keeps_alone(join, JB_RIGHT) || left->kind != right->kind ||
           common_decimal(left->meaning, &right->meaning).precision <= JB_MAX_DECIMAL_DIGITS;
}

/* The right column that shares one result column with the left `column`, as with SQL's USING. */
static const jb_column *merged_partner(const jb_request *request, const jb_join *join,
                                       const jb_column *column) {
    for (size_t i = 0; i < join->term_count; i++) {
        const jb_column *const *pair = join->terms[i].columns;
        if (request->on.terms[i].bare_name &&
            (pair[JB_LEFT] == column || pair[JB_RIGHT] == column) &&
            can_merge(join, &join->terms[i]) && jb_reaches_result(join->how, JB_RIGHT))
            return pair[JB_RIGHT];
    }
    return NULL;
}

/* Makes a decimal key's `column` hold its partner's values too. */
static void widen_decimal(const jb_column *partner, jb_column *column) {
    if (partner->meaning.type == JB_DECIMAL) {
        column->meaning = common_decimal(column->meaning, &partner->meaning);
    } else {
        column->kind = partner->kind;
        column->meaning = partner->meaning;
    }
}

/* `partner` is the right half of a key that appears once, or NULL. */
static void add_result_column(jb_join *join, jb_side side, const jb_column *source,
                              const jb_column *partner) {
    jb_column column = *source;
    if (partner) {
        column.width = jb_max(source->width, partner->width);
        column.longest = jb_max(source->longest, partner->longest);
        column.has_zero_bytes |= partner->has_zero_bytes;
        if (source->meaning.type == JB_DECIMAL && keeps_alone(join, JB_RIGHT))
            widen_decimal(partner, &column);
        column.masked = column.kind != JB_FLOAT && (source->masked || partner->masked);
    } else {
        column.masked |= column.kind != JB_FLOAT && keeps_alone(join, jb_other_side(side));
    }
    column.name = jb_free_name(&join->result, column.name, side == JB_LEFT ? "_" : "_dim");
    jb_origin origin = {.from[JB_RIGHT] = partner};
    origin.from[side] = source;
    join->origins[join->result.count] = origin;
    jb_schema_add(&join->result, &column);
    free(column.name);
}

static void bind_columns(const jb_request *request, jb_side side, jb_join *join) {
    const jb_schema *schema = join->schemas[side];
    join->carried[side] = jb_new(schema->count, sizeof(bool));
    for (size_t i = 0; i < schema->count; i++) {
        const jb_column *column = &schema->columns[i];
        join->carried[side][i] = jb_carries_column(request, side, column->name);
        if (!join->carried[side][i] || !jb_reaches_result(join->how, side))
            continue;
        const jb_column *partner = merged_partner(request, join, column);
        if (side == JB_LEFT || !partner)
            add_result_column(join, side, column, partner);
    }
}

jb_status jb_join_bind(const jb_request *request, const jb_schema *const schemas[JB_SIDES],
                       jb_join *join) {
    *join = (jb_join){.how = request->how, .schemas = {schemas[JB_LEFT], schemas[JB_RIGHT]}};
    JB_TRY(bind_condition(&request->on, join));
    join->origins = jb_new(schemas[JB_LEFT]->count + schemas[JB_RIGHT]->count, sizeof(jb_origin));
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        JB_TRY(jb_filter_bind(&request->filters[side], schemas[side], &join->filters[side]));
        bind_columns(request, side, join);
    }
    return JB_OK;
}

/* Returns the side that has it. */
static jb_side carry(jb_join *join, const char *name, const jb_column **column) {
    jb_side side = jb_schema_find(join->schemas[JB_LEFT], name) ? JB_LEFT : JB_RIGHT;
    *column = jb_schema_find(join->schemas[side], name);
    join->carried[side][*column - join->schemas[side]->columns] = true;
    return side;
}

jb_status jb_join_bind_outline(const jb_join_outline *outline,
                               const jb_schema *const schemas[JB_SIDES], jb_join *join) {
    *join = (jb_join){.how = outline->how,
                      .schemas = {schemas[JB_LEFT], schemas[JB_RIGHT]},
                      .carried = {jb_new(schemas[JB_LEFT]->count, sizeof(bool)),
                                  jb_new(schemas[JB_RIGHT]->count, sizeof(bool))},
                      .condition = outline->condition,
                      .origins = jb_new(outline->result.count, sizeof(jb_origin))};
    JB_TRY(bind_condition(&outline->on, join));
    const jb_column *column = NULL;
    for (size_t i = 0; i < outline->on.count; i++) {
        carry(join, outline->on.terms[i].left, &column);
        carry(join, outline->on.terms[i].right, &column);
    }
    for (size_t i = 0; i < outline->read.count; i++)
        carry(join, outline->read.items[i]->key, &column);
    for (size_t i = 0; i < outline->result.count; i++) {
        jb_side side = carry(join, outline->result.items[i]->key, &column);
        add_result_column(join, side, column, NULL);
    }
    /* A packed row has at least one word. */
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        if (!memchr(join->carried[side], true, schemas[side]->count))
            join->carried[side][0] = true;
    return JB_OK;
}

void jb_warn_of_join(const jb_request *request, const jb_join *join) {
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        for (size_t i = 0; i < join->filters[side].count; i++)
            jb_warn_of_literal(&request->filters[side].terms[i],
                               join->filters[side].terms[i].columns[0]);
        for (const jb_comparison *term = join->terms; term < join->terms + join->term_count;
             term++) {
            const jb_column *own = term->columns[side], *other = term->columns[jb_other_side(side)];
            if (own->meaning.type == JB_INSTANT && !jb_is_time(&other->meaning))
                jb_notice("warning: %s's column '%s' has no unit of time, so it is taken to count "
                          "%s, as '%s' does; if it does not, save it as dates",
                          jb_side_names[jb_other_side(side)], other->name, own->meaning.units,
                          own->name);
        }
    }
}

void jb_join_free(jb_join *join) {
    for (size_t i = 0; i < join->term_count; i++)
        jb_comparison_free(&join->terms[i]);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        jb_filter_free(&join->filters[side]);
        free(join->carried[side]);
    }
    free(join->terms);
    free(join->origins);
    jb_schema_free(&join->result);
    *join = (jb_join){0};
}

double jb_carried_bytes(const jb_join *join, jb_side side) {
    double bytes = 0;
    for (size_t i = 0; i < join->schemas[side]->count; i++)
        bytes += join->carried[side][i] ? join->schemas[side]->columns[i].mean_bytes : 0;
    return bytes;
}

bool jb_join_compares(const jb_join *join, jb_side side, const jb_column *column) {
    for (size_t i = 0; i < join->term_count; i++)
        if (join->terms[i].columns[side] == column)
            return true;
    return false;
}
