#include "expr/column_test.h"

#include "expr/type_facts.h"

#include <string.h>

/* How many units of the finer of two types make one of `type`. */
static jb_wide units_in(jb_type type, jb_type common) {
    return jb_has_tick(type) ? jb_tick_of(type) / jb_tick_of(common)
                             : jb_wide_power_of_ten(common.scale - type.scale);
}

static bool bound_integers(jb_type type, const jb_expr *fixed, jb_column_test *test) {
    const jb_column *column = test->column;
    jb_type common;
    jb_wide value = 0;
    if (!jb_stores_plain_integers(column) || jb_is_wide(column) || type.kind == JB_BOOLEAN_TYPE ||
        !jb_common_type(type, fixed->type, &common) ||
        __builtin_mul_overflow(fixed->constant->integer, units_in(fixed->type, common), &value))
        return false;
    jb_wide unit = units_in(type, common), below = jb_divide_down(value, unit);
    jb_wide above = below + (value % unit != 0), values = (jb_wide)1 << 8 * column->width;
    jb_wide lowest = column->kind == JB_SIGNED ? -values / 2 : 0, highest = lowest + values - 1;
    jb_operator op = test->op;
    if (op == JB_NOT_EQUAL && below == above && below >= lowest && below <= highest) {
        test->least = test->most = below;
        return true;
    }
    jb_wide least = op & JB_LESS ? lowest : op & JB_EQUAL ? above : below + 1;
    jb_wide most = op & JB_GREATER ? highest : op & JB_EQUAL ? below : above - 1;
    test->least = least < lowest ? lowest : least;
    test->most = most > highest ? highest : most;
    test->op = JB_EQUAL;
    return true;
}

/* The id of a long value has no order, but it differs from every short one. */
static bool pad_text(jb_region *region, jb_text text, jb_column_test *test) {
    const jb_column *column = test->column;
    bool is_ordered = test->op != JB_EQUAL && test->op != JB_NOT_EQUAL;
    if (text.length + column->overflows > column->width || (column->overflows && is_ordered))
        return false;
    test->words = jb_region_new(region, column->value_lanes, sizeof *test->words);
    memcpy(test->words, text.bytes, text.length);
    return true;
}

bool jb_make_column_test(const jb_evaluation *evaluation, const jb_expr *comparison, bool wanted,
                         jb_column_test *test) {
    const jb_expr *const *operands = comparison->operands.items;
    bool is_mirrored = jb_is_fixed(operands[0]);
    const jb_expr *read = operands[is_mirrored], *fixed = operands[!is_mirrored];
    if (read->op != JB_COLUMN_OP || !jb_is_fixed(fixed) || fixed->constant->is_null)
        return false;
    const jb_column *column = jb_schema_find(evaluation->input, read->attribute->key);
    jb_operator op = wanted ? comparison->comparison : JB_ALWAYS ^ comparison->comparison;
    *test = (jb_column_test){.column = column,
                             .lane_widths = evaluation->input->lane_widths + column->first_lane,
                             .op = is_mirrored ? jb_mirror(op) : op};
    return column->kind == JB_STRING ? pad_text(evaluation->region, fixed->constant->text, test)
                                     : bound_integers(read->type, fixed, test);
}

bool jb_merge_column_tests(jb_column_test *test, const jb_column_test *other) {
    if (test->column != other->column || test->words || test->op != JB_EQUAL ||
        other->op != JB_EQUAL)
        return false;
    test->least = other->least > test->least ? other->least : test->least;
    test->most = other->most < test->most ? other->most : test->most;
    return true;
}

static const void *lane_of(const jb_column_test *test, const jb_batch *batch, size_t part) {
    const void *items = batch->lanes[test->column->first_lane + part];
    return items ? items : jb_blank_lane(test->column);
}

static void keep_range(const jb_kernels *kernels, jb_item_range range, const void *items,
                       jb_selection_vector *picks) {
    jb_keep_picks(
        picks, kernels->select_range(&range, items, jb_picks_of(picks), picks->count, picks->rows));
}

static void keep_in_order(const jb_column_test *test, const jb_batch *batch,
                          jb_selection_vector *picks) {
    size_t count = 0, last = test->column->value_lanes - 1;
    for (size_t i = 0; i < picks->count; i++) {
        uint32_t row = picks->is_all ? (uint32_t)i : picks->rows[i];
        uint64_t own = 0, other = 0;
        for (size_t part = 0; own == other && part <= last; part++) {
            own = __builtin_bswap64(
                jb_item_as_word(lane_of(test, batch, part), test->lane_widths[part], false, row));
            other = __builtin_bswap64(test->words[part]);
        }
        picks->rows[count] = row;
        count += test->op >> (1 + (own > other) - (own < other)) & 1;
    }
    jb_keep_picks(picks, count);
}

void jb_apply_column_test(const jb_kernels *kernels, const jb_column_test *test,
                          const jb_batch *batch, jb_selection_vector *picks) {
    const jb_column *column = test->column;
    if (test->least > test->most) {
        jb_keep_picks(picks, 0);
    } else if (!test->words) {
        jb_item_range range = {column->width, (uint64_t)test->least,
                               (uint64_t)(test->most - test->least)};
        if (test->op == JB_NOT_EQUAL)
            range = (jb_item_range){column->width, range.least + 1, UINT64_MAX - 1};
        keep_range(kernels, range, lane_of(test, batch, 0), picks);
    } else if (test->op == JB_EQUAL) {
        for (size_t part = 0; part < column->value_lanes && picks->count > 0; part++)
            keep_range(kernels, (jb_item_range){test->lane_widths[part], test->words[part], 0},
                       lane_of(test, batch, part), picks);
    } else {
        keep_in_order(test, batch, picks);
    }
    const void *valid = column->masked ? batch->lanes[jb_validity_lane(column)] : NULL;
    if (valid && picks->count > 0)
        keep_range(kernels, (jb_item_range){1, 1, UINT8_MAX - 1}, valid, picks);
}
