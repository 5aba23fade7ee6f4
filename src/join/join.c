#include "join/join.h"

#include "base/numbers.h"
#include "table/times.h"

#include <stdlib.h>
#include <string.h>

static jb_status bind_condition(const jb_condition *on, jb_join *join) {
    join->terms = jb_new(on->count, sizeof *join->terms);
    join->term_count = on->count;
    for (size_t i = 0; i < on->count; i++) {
        const jb_column *left = jb_schema_find(join->schemas[JB_LEFT], on->terms[i].left);
        const jb_column *right = jb_schema_find(join->schemas[JB_RIGHT], on->terms[i].right);
        if ((left->kind == JB_STRING) != (right->kind == JB_STRING))
            return jb_fail(JB_FAILED,
                           "cannot compare fact's column '%s' (%s) with dim's column '%s' (%s); "
                           "save both as numbers or both as strings",
                           left->name, jb_type_name(left), right->name, jb_type_name(right));
        bool have_one_form = left->overflows == right->overflows &&
                             (!left->overflows || left->width == right->width);
        if (on->terms[i].op == JB_EQUAL && !have_one_form)
            return jb_fail(
                JB_FAILED,
                "internal error: the strings of '%s' and '%s' were not laid out together",
                left->name, right->name);
        long double ticks[JB_SIDES] = {jb_ticks_per_day(left->meaning.units),
                                       jb_ticks_per_day(right->meaning.units)};
        if (ticks[JB_LEFT] > 0 && ticks[JB_RIGHT] > 0 && ticks[JB_LEFT] != ticks[JB_RIGHT])
            jb_notice(
                "warning: fact's column '%s' counts %s and dim's column '%s' %s, and they are "
                "compared as plain numbers; save both in one unit",
                left->name, left->meaning.units, right->name, right->meaning.units);
        join->terms[i] = (jb_comparison){{left, right}, on->terms[i].op};
    }
    return JB_OK;
}

/* The right column that shares one result column with the left `column`, as with SQL's USING. */
static const jb_column *merged_partner(const jb_request *request, const jb_join *join,
                                       const jb_column *column) {
    for (size_t i = 0; i < join->term_count; i++) {
        const jb_column *const *pair = join->terms[i].columns;
        if (request->on.terms[i].bare_name &&
            (pair[JB_LEFT] == column || pair[JB_RIGHT] == column) &&
            jb_same_type(pair[JB_LEFT], pair[JB_RIGHT]) && jb_reaches_result(join->how, JB_RIGHT))
            return pair[JB_RIGHT];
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

/* `partner` is the right half of a key that appears once, or NULL. */
static void add_result_column(jb_join *join, jb_side side, const jb_column *source,
                              const jb_column *partner) {
    bool left_alone = join->how == JB_LEFT_OUTER || join->how == JB_FULL_OUTER;
    bool right_alone = join->how == JB_RIGHT_OUTER || join->how == JB_FULL_OUTER;
    jb_column column = *source;
    if (partner) {
        column.width = jb_max(source->width, partner->width);
        column.longest = jb_max(source->longest, partner->longest);
        column.has_zero_bytes |= partner->has_zero_bytes;
        column.masked |= partner->masked;
    } else {
        column.masked |= column.kind != JB_FLOAT && (side == JB_LEFT ? right_alone : left_alone);
    }
    column.name = free_name(&join->result, column.name, side == JB_LEFT ? "_" : "_dim");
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

void jb_join_free(jb_join *join) {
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
