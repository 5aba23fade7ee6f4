#include "exec/scale/key_value.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void *item_of(jb_cell cell, size_t lane) {
    lane += cell.column->first_lane;
    return (char *)cell.batch->lanes[lane] + cell.row * cell.schema->lane_widths[lane];
}

long double jb_cell_number(jb_cell cell) {
    const jb_column *column = cell.column;
    const void *item = item_of(cell, 0);
    if (column->kind == JB_FLOAT)
        return column->width == sizeof(float) ? *(const float *)item : *(const double *)item;
    uint64_t word = jb_item_as_word(item, column->width, column->kind == JB_SIGNED, 0);
    return column->kind == JB_SIGNED ? (long double)(int64_t)word : (long double)word;
}

bool jb_is_null_cell(jb_cell cell) {
    if (cell.column->kind == JB_FLOAT)
        return isnan(jb_cell_number(cell));
    return cell.column->masked && !*(const uint8_t *)item_of(cell, cell.column->value_lanes);
}

void jb_set_cell_number(jb_cell cell, long double number) {
    void *item = item_of(cell, 0);
    if (cell.column->kind != JB_FLOAT) {
        uint64_t word = number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
        memcpy(item, &word, cell.column->width);
    } else if (cell.column->width == sizeof(float)) {
        *(float *)item = (float)number;
    } else {
        *(double *)item = (double)number;
    }
}

jb_status jb_copy_cell(jb_cell from, jb_cell to) {
    const jb_column *column = from.column;
    if (column->masked)
        *(uint8_t *)item_of(to, to.column->value_lanes) = !jb_is_null_cell(from);
    if (column->width == to.column->width && !column->overflows) {
        for (size_t lane = 0; lane < column->value_lanes; lane++)
            memcpy(item_of(to, lane), item_of(from, lane),
                   from.schema->lane_widths[column->first_lane + lane]);
        return JB_OK;
    }
    if (column->kind != JB_STRING) {
        jb_set_cell_number(to, jb_cell_number(from));
        return JB_OK;
    }
    char room[JB_WIDEST_STRING];
    jb_text text = jb_is_null_cell(from)
                       ? (jb_text){"", 0}
                       : jb_text_at(from.schema, column, from.batch, from.row, room);
    return jb_put_text(to.schema, to.column, text, to.batch, to.row);
}

uint64_t *jb_extend_key(jb_key_value *key, size_t count) {
    if (key->count + count >= key->room) {
        key->room = 2 * (key->count + count) + 1;
        key->words = jb_resize(key->words, key->room, sizeof *key->words);
    }
    key->count += count;
    return memset(key->words + key->count - count, 0, count * sizeof *key->words);
}

void jb_append_cell(jb_key_value *key, jb_cell cell) {
    if (cell.column->kind == JB_STRING) {
        char room[JB_WIDEST_STRING];
        jb_text text = jb_text_at(cell.schema, cell.column, cell.batch, cell.row, room);
        uint64_t *words = jb_extend_key(key, 1 + jb_divide_up(text.length, sizeof *words));
        words[0] = text.length;
        memcpy(words + 1, text.bytes, text.length);
        return;
    }
    /* The nearest double, and what that leaves. Zero has one sign. */
    long double number = jb_cell_number(cell);
    double parts[2] = {number == 0 ? 0 : (double)number, 0};
    if (number != parts[0])
        parts[1] = (double)(number - parts[0]);
    memcpy(jb_extend_key(key, 2), parts, sizeof parts);
}

uint64_t jb_hash_key(const jb_key_value *key) {
    uint64_t hash = key->count;
    for (size_t i = 0; i < key->count; i++)
        hash = jb_scramble(hash + key->words[i]);
    return hash;
}

jb_status jb_set_cell_from_key(jb_cell cell, const jb_key_value *key, size_t *at, jb_text suffix) {
    const uint64_t *words = key->words + *at;
    if (cell.column->kind != JB_STRING) {
        double parts[2];
        memcpy(parts, words, sizeof parts);
        jb_set_cell_number(cell, (long double)parts[0] + parts[1]);
        *at += 2;
        return JB_OK;
    }
    size_t length = words[0];
    *at += 1 + jb_divide_up(length, sizeof *words);
    char *bytes = jb_new(length + suffix.length + 1, 1);
    memcpy(bytes, words + 1, length);
    memcpy(bytes + length, suffix.bytes, suffix.length);
    jb_status status = jb_put_text(cell.schema, cell.column,
                                   (jb_text){bytes, length + suffix.length}, cell.batch, cell.row);
    free(bytes);
    return status;
}
