#include "table/comparison.h"

#include "table/decimal.h"
#include "table/values.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Keeps the count of any 64-bit integer below the 2^125 of jb_nanoseconds_in. */
static const int64_t longest_tick = (int64_t)1 << 60;

static bool is_real(const jb_column *column) {
    return column->kind == JB_FLOAT || jb_is_packed(&column->meaning);
}

static bool is_same_term(jb_packing_term a, jb_packing_term b) {
    return a.width == b.width && (!a.width || a.value == b.value);
}

/* Whether the stored numbers compare as the unpacked ones do. */
static bool are_packed_alike(const jb_column *a, const jb_column *b) {
    jb_packing_term scale = a->meaning.scale_factor;
    return is_same_term(scale, b->meaning.scale_factor) &&
           is_same_term(a->meaning.add_offset, b->meaning.add_offset) &&
           (!jb_is_packed(&a->meaning) || jb_same_type(a, b)) && (!scale.width || scale.value > 0);
}

static void bind_numbers(jb_comparison *comparison) {
    const jb_column *const *pair = comparison->columns;
    unsigned scales[JB_SIDES];
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        scales[side] = jb_has_fraction(pair[side]) ? pair[side]->meaning.scale : 0;
    if (scales[JB_LEFT] == scales[JB_RIGHT] && are_packed_alike(pair[JB_LEFT], pair[JB_RIGHT]) &&
        jb_is_wide(pair[JB_LEFT]) == jb_is_wide(pair[JB_RIGHT]))
        return;
    bool are_exact = !is_real(pair[JB_LEFT]) && !is_real(pair[JB_RIGHT]);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        unsigned own = scales[side], other = scales[jb_other_side(side)];
        unsigned places = other > own ? other - own : 0;
        if (are_exact && (jb_is_wide(pair[JB_LEFT]) || jb_is_wide(pair[JB_RIGHT])))
            comparison->conversions[side] =
                (jb_conversion){.kind = JB_COUNT_WIDE, .places = places};
        else if (are_exact)
            comparison->conversions[side] =
                (jb_conversion){.kind = JB_COUNT_INTEGER, .factor = jb_power_of_ten(places)};
        else if (jb_is_shown_rounded(pair[side]) || jb_is_packed(&pair[side]->meaning))
            comparison->conversions[side].kind = JB_TO_DOUBLE;
    }
}

static jb_wide common_divisor(jb_wide a, jb_wide b) {
    while (b != 0) {
        jb_wide rest = a % b;
        a = b;
        b = rest;
    }
    return a < 0 ? -a : a;
}

static const char *calendar_name(const jb_meaning *meaning) {
    return *meaning->calendar ? meaning->calendar : "standard";
}

static bool share_calendar(const jb_meaning *a, const jb_meaning *b) {
    if (a->reckoning == JB_UNKNOWN_CALENDAR)
        return strcasecmp(a->calendar, b->calendar) == 0;
    return a->reckoning == b->reckoning ||
           (a->reckoning <= JB_PROLEPTIC && b->reckoning <= JB_PROLEPTIC);
}

static jb_status bind_times(jb_comparison *comparison) {
    const jb_column *const *pair = comparison->columns;
    const jb_meaning *a = &pair[JB_LEFT]->meaning, *b = &pair[JB_RIGHT]->meaning;
    if (a->type != b->type)
        return jb_fail(JB_FAILED, "'%s' and '%s' count different kinds of time", a->units,
                       b->units);
    if (!share_calendar(a, b))
        return jb_fail(JB_FAILED, "one has the calendar '%s' and the other '%s'; save both in one",
                       calendar_name(a), calendar_name(b));
    if (a->tick == b->tick && a->origin == b->origin &&
        (a->tick > 0 || strcasecmp(a->units, b->units) == 0)) {
        bind_numbers(comparison);
        return JB_OK;
    }
    if (a->tick == 0 || b->tick == 0)
        return jb_fail(JB_FAILED,
                       "'%s' has no fixed length or no readable origin; save both in days or a "
                       "shorter unit since a date",
                       (a->tick ? b : a)->units);
    if (a->tick > longest_tick || b->tick > longest_tick)
        return jb_fail(JB_FAILED, "converting '%s' would overflow; save both in one unit",
                       (a->tick > b->tick ? a : b)->units);

    jb_wide unit = is_real(pair[JB_LEFT]) || is_real(pair[JB_RIGHT])
                       ? 1
                       : common_divisor(common_divisor(a->tick, b->tick), a->origin - b->origin);
    jb_wide origin = (a->tick <= b->tick ? a : b)->origin;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        comparison->conversions[side] =
            (jb_conversion){.kind = is_real(pair[side]) ? JB_COUNT_REAL : JB_COUNT_INTEGER,
                            .factor = (int64_t)(pair[side]->meaning.tick / unit),
                            .offset = (pair[side]->meaning.origin - origin) / unit};
    return JB_OK;
}

static bool names_value(const jb_column *column, int64_t value) {
    for (jb_enum_member member = {0}; jb_next_member(column, &member);)
        if (member.value == value)
            return true;
    return false;
}

static jb_status bind_enums(jb_comparison *comparison) {
    const jb_column *left = comparison->columns[JB_LEFT], *right = comparison->columns[JB_RIGHT];
    jb_conversion renamed = {.kind = JB_COUNT_RENAMED,
                             .renamings = jb_new(right->stored_type_size, sizeof(jb_renaming))};
    bool agree = true;
    for (jb_enum_member member = {0}; jb_next_member(right, &member);) {
        int64_t value = 0;
        bool is_shared = jb_find_member(left, member.name, member.length, &value);
        agree &= is_shared ? value == member.value : !names_value(left, member.value);
        if (is_shared)
            renamed.renamings[renamed.renaming_count++] = (jb_renaming){member.value, value};
    }
    if (agree) {
        free(renamed.renamings);
        return JB_OK;
    }
    comparison->conversions[JB_LEFT] = (jb_conversion){.kind = JB_COUNT_INTEGER, .factor = 1};
    comparison->conversions[JB_RIGHT] = renamed;
    if (comparison->op == JB_EQUAL || comparison->op == JB_NOT_EQUAL)
        return JB_OK;
    return jb_fail(JB_FAILED, "the enums number their names differently, and so share no order; "
                              "compare them with = or !=");
}

jb_status jb_comparison_bind(const jb_column *left, jb_operator op, const jb_column *right,
                             jb_comparison *comparison) {
    *comparison = (jb_comparison){.columns = {left, right}, .op = op};
    if ((left->kind == JB_STRING) != (right->kind == JB_STRING))
        return jb_fail(JB_FAILED, "save both as numbers or both as strings");
    if (left->kind == JB_STRING)
        return JB_OK;
    if (jb_is_enum(left) && jb_is_enum(right))
        return jb_same_type(left, right) ? JB_OK : bind_enums(comparison);
    if (jb_is_time(&left->meaning) && jb_is_time(&right->meaning))
        return bind_times(comparison);
    bind_numbers(comparison);
    return JB_OK;
}

void jb_comparison_free(jb_comparison *comparison) {
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        free(comparison->conversions[side].renamings);
}
