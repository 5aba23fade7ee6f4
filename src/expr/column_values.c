/* Reads a column's stored forms as the values of its type. */
#include "expr/operation.h"

#include "table/values.h"

#include <stdlib.h>

typedef struct {
    const jb_column *column;
    const uint8_t *lane_widths; /* of the column's */
    jb_picked_rows rows;
    uint64_t *text_room;
    jb_enum_member *members; /* by value */
    size_t member_count;
} reading;

static const void *lane_of(const reading *r, size_t part) {
    const void *items = r->rows.batch->lanes[r->column->first_lane + part];
    return items ? items : jb_blank_lane(r->column);
}

static const int64_t *words_of(const jb_operation *self, size_t part, int64_t *room) {
    const reading *r = self->state;
    if (r->lane_widths[part] == sizeof *room && !r->rows.picks)
        return lane_of(r, part);
    self->kernels->widen(lane_of(r, part), r->lane_widths[part], r->column->kind == JB_SIGNED,
                         r->rows.picks, r->rows.count, room);
    return room;
}

static jb_status read_validity(jb_operation *self, jb_picked_rows rows) {
    reading *r = self->state;
    r->rows = rows;
    self->high = NULL;
    self->valid = r->column->masked ? rows.batch->lanes[jb_validity_lane(r->column)] : NULL;
    if (self->valid && rows.picks) {
        self->kernels->gather(self->valid, 1, rows.picks, rows.count, self->valid_room);
        self->valid = self->valid_room;
    }
    return JB_OK;
}

static const int64_t *unless_all_zero(const int64_t *words, size_t count) {
    int64_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= words[i];
    return bits ? words : NULL;
}

static jb_status read_words(jb_operation *self, jb_picked_rows rows) {
    const jb_column *column = ((const reading *)self->state)->column;
    read_validity(self, rows);
    self->low = words_of(self, 0, self->room);
    if (column->kind == JB_FLOAT) {
        jb_mark_nans(self, rows.count);
    } else if (jb_is_wide(column)) {
        self->high = unless_all_zero(words_of(self, 1, self->high_room), rows.count);
    } else if (self->high_room) { /* unsigned */
        for (size_t i = 0; i < rows.count; i++)
            self->high_room[i] = column->kind == JB_UNSIGNED && self->low[i] < 0;
        self->high = unless_all_zero(self->high_room, rows.count);
    }
    for (size_t i = 0; self->type.kind == JB_BOOLEAN_TYPE && i < rows.count; i++)
        ((int64_t *)self->room)[i] = self->low[i] != 0;
    return JB_OK;
}

static jb_status convert_real(jb_operation *self, size_t i) {
    const reading *r = self->state;
    ((double *)self->room)[i] = jb_stored_real(r->column, r->rows.batch, jb_picked_row(r->rows, i));
    return JB_OK;
}

static jb_status convert_time(jb_operation *self, size_t i) {
    const reading *r = self->state;
    jb_wide time = jb_stored_nanoseconds(r->column, r->rows.batch, jb_picked_row(r->rows, i));
    return jb_put_integer(self, i, jb_divide_down(time, jb_tick_of(self->type)));
}

static int compare_members(const void *value, const void *member) {
    int64_t a = *(const int64_t *)value, b = ((const jb_enum_member *)member)->value;
    return (a > b) - (a < b);
}

static jb_status find_member(jb_operation *self, size_t i) {
    const reading *r = self->state;
    int64_t value = (int64_t)jb_stored_integer(r->column, r->rows.batch, jb_picked_row(r->rows, i));
    const jb_enum_member *member =
        bsearch(&value, r->members, r->member_count, sizeof *member, compare_members);
    if (!member)
        return jb_refuse_unnamed_member(self->expr->attribute->name, value);
    return jb_put_integer(self, i, member - r->members);
}

static jb_status read_and_convert(jb_operation *self, jb_picked_rows rows) {
    const jb_column *column = ((const reading *)self->state)->column;
    read_validity(self, rows);
    for (size_t i = 0; column->kind == JB_FLOAT && i < rows.count; i++) {
        jb_batch_get_validity(column, rows.batch, jb_picked_row(rows, i), 1, &self->valid_room[i]);
        self->valid = self->valid_room;
    }
    return jb_compute_each_row(self, rows.count);
}

static jb_text member_name(jb_operation *self, size_t i) {
    const jb_enum_member *member = &((const reading *)self->state)->members[self->low[i]];
    return (jb_text){member->name, member->length};
}

static jb_text stored_text(jb_operation *self, size_t i) {
    const reading *r = self->state;
    size_t lanes = r->column->value_lanes, row = jb_picked_row(r->rows, i);
    uint64_t *words = r->text_room;
    for (size_t part = 0; part < lanes; part++)
        words[part] = jb_item_as_word(lane_of(r, part), r->lane_widths[part], false, row);
    if (r->column->overflows && jb_is_text_id(words[lanes - 1]))
        return jb_find_text(r->rows.batch->texts,
                            (jb_text_id){words[lanes - 1], lanes > 1 ? words[lanes - 2] : 0});
    return jb_unpadded_text(words, lanes * sizeof *words);
}

static void list_members(jb_region *region, reading *r) {
    r->members = jb_region_new(region, r->column->stored_type_size, sizeof *r->members);
    for (jb_enum_member member = {0}; jb_next_member(r->column, &member);)
        r->members[r->member_count++] = member;
    qsort(r->members, r->member_count, sizeof *r->members, compare_members);
}

void jb_prepare_column(const jb_evaluation *evaluation, jb_operation *self) {
    const jb_column *column = jb_schema_find(evaluation->input, self->expr->attribute->key);
    reading *r = self->state = jb_region_new(evaluation->region, 1, sizeof *r);
    r->column = column;
    r->lane_widths = evaluation->input->lane_widths + column->first_lane;
    bool is_double = column->kind == JB_FLOAT && column->width == sizeof(double) &&
                     self->type.kind == JB_DOUBLE_TYPE && !jb_is_packed(&column->meaning);
    self->compute = is_double || jb_stores_plain_integers(column) ? read_words : read_and_convert;
    self->compute_row = self->type.kind == JB_DOUBLE_TYPE ? convert_real : convert_time;
    if (column->kind == JB_STRING) {
        r->text_room = jb_region_new(evaluation->region, column->value_lanes, sizeof(uint64_t));
        self->compute = read_validity;
        self->text_at = stored_text;
    } else if (jb_is_enum(column)) {
        list_members(evaluation->region, r);
        self->compute_row = find_member;
        self->text_at = member_name;
    }
}
