#include "exec/word_format.h"

#include "base/numbers.h"
#include "table/decimal.h"

#include <stdlib.h>
#include <string.h>

jb_word_format jb_word_format_of(const jb_kernels *kernels, const jb_schema *schema, size_t words) {
    return (jb_word_format){.kernels = kernels, .schema = schema, .words = words};
}

static jb_word_field place(jb_word_format *format, unsigned bits, bool is_ordered) {
    if (bits <= format->free_bits) {
        format->free_bits -= bits;
        return (jb_word_field){(uint32_t)format->open_word, (uint8_t)format->free_bits,
                               (uint8_t)bits};
    }
    if (is_ordered || 64 - bits > format->free_bits) {
        format->open_word = format->words;
        format->free_bits = 64 - bits;
    }
    return (jb_word_field){(uint32_t)format->words++, (uint8_t)(64 - bits), (uint8_t)bits};
}

void jb_add_word_column(jb_word_format *format, jb_word_column column) {
    const jb_column *own = column.column;
    column.fields = jb_new(own->value_lanes + 1, sizeof *column.fields);
    if (own->masked)
        column.fields[own->value_lanes] = place(format, 1, column.is_ordered);
    for (size_t i = 0; i < own->value_lanes; i++) {
        size_t part = jb_is_wide(own) ? 1 - i : i;
        column.fields[part] = place(
            format, 8U * format->schema->lane_widths[own->first_lane + part], column.is_ordered);
    }
    format->orders_long_texts |= column.is_ordered && own->overflows;
    format->columns = jb_resize(format->columns, format->count + 1, sizeof column);
    format->columns[format->count++] = column;
}

void jb_word_format_free(jb_word_format *format) {
    for (size_t i = 0; i < format->count; i++)
        free(format->columns[i].fields);
    free(format->columns);
    *format = (jb_word_format){0};
}

static uint64_t mask_of(jb_word_field field) {
    return UINT64_MAX >> (64 - field.bits);
}

/* What is flipped last: all bits for a descending order, and the sign of an integer. */
static uint64_t flipped_bits(const jb_word_column *column, jb_word_field field) {
    uint64_t sign = column->column->kind == JB_SIGNED ? (uint64_t)1 << (field.bits - 1) : 0;
    return (column->is_descending ? mask_of(field) : 0) ^ sign;
}

/* A null becomes the least or the greatest word, both of which come back as a NaN. */
static void order_floats(const jb_word_column *column, jb_word_field field, size_t count,
                         uint64_t *values) {
    const uint64_t mask = mask_of(field), sign = mask ^ mask >> 1;
    const uint64_t infinity = field.bits == 32 ? 0x7f800000 : 0x7ff0000000000000;
    const uint64_t null = column->has_nulls_first != column->is_descending ? 0 : mask;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = values[i] == sign && !column->keeps_minus_zero ? 0 : values[i];
        values[i] = (bits & ~sign) > infinity ? null : bits ^ (bits & sign ? mask : sign);
    }
}

static void reverse_bytes(jb_word_field field, size_t count, uint64_t *values) {
    for (size_t i = 0; field.bits > 8 && i < count; i++)
        values[i] = __builtin_bswap64(values[i]) >> (64 - field.bits);
}

static void encode_column(const jb_word_format *format, const jb_word_column *column,
                          const jb_batch *batch, uint64_t *const *words) {
    const jb_column *own = column->column;
    const uint8_t *valid = own->masked ? batch->lanes[jb_validity_lane(own)] : NULL;
    size_t count = batch->rows;
    uint64_t values[JB_BATCH_ROWS];
    for (size_t part = 0; part < own->value_lanes; part++) {
        jb_word_field field = column->fields[part];
        const void *items = batch->lanes[own->first_lane + part];
        format->kernels->deposit(items ? items : jb_blank_lane(own), field.bits / 8, 0, count,
                                 values);
        if (own->kind == JB_FLOAT)
            order_floats(column, field, count, values);
        if (own->kind == JB_STRING)
            reverse_bytes(field, count, values);
        uint64_t flipped = flipped_bits(column, field), *out = words[field.word];
        for (size_t i = 0; valid && i < count; i++)
            values[i] = valid[i] ? values[i] : flipped;
        for (size_t i = 0; i < count; i++)
            out[i] |= (values[i] ^ flipped) << field.shift;
    }
    jb_word_field flag = column->fields[own->value_lanes];
    for (size_t i = 0; own->masked && i < count; i++)
        words[flag.word][i] |= (uint64_t)((!valid || valid[i]) == column->has_nulls_first)
                               << flag.shift;
}

void jb_encode_words(const jb_word_format *format, const jb_batch *batch, uint64_t *const *words) {
    for (size_t word = 0; word < format->words; word++)
        memset(words[word], 0, batch->rows * sizeof **words);
    for (size_t i = 0; i < format->count; i++)
        encode_column(format, &format->columns[i], batch, words);
}

static uint64_t field_in(const uint64_t *row, jb_word_field field) {
    return row[field.word] >> field.shift & mask_of(field);
}

static bool is_valid_in(const jb_word_column *column, const uint64_t *row) {
    return !column->column->masked ||
           field_in(row, column->fields[column->column->value_lanes]) == column->has_nulls_first;
}

void jb_decode_words(const jb_word_format *format, const jb_word_column *column,
                     const uint64_t *rows, size_t stride, size_t count, void *const *lanes) {
    const jb_column *own = column->column;
    uint64_t values[JB_BATCH_ROWS];
    for (size_t part = 0; part < own->value_lanes && count > 0; part++) {
        jb_word_field field = column->fields[part];
        uint64_t flipped = flipped_bits(column, field), mask = mask_of(field),
                 sign = mask ^ mask >> 1;
        for (size_t i = 0; i < count; i++)
            values[i] = field_in(rows + i * stride, field) ^ flipped;
        for (size_t i = 0; own->kind == JB_FLOAT && i < count; i++)
            values[i] ^= values[i] & sign ? sign : mask;
        if (own->kind == JB_STRING)
            reverse_bytes(field, count, values);
        format->kernels->extract(values, 0, field.bits / 8, count, lanes[part]);
    }
    for (size_t i = 0; own->masked && i < count; i++)
        ((uint8_t *)lanes[own->value_lanes])[i] = is_valid_in(column, rows + i * stride);
}

/* The lanes of a column that overflows are whole words. */
static uint64_t text_lane(const jb_word_column *column, const uint64_t *row, size_t part) {
    return __builtin_bswap64(row[column->fields[part].word] ^
                             (column->is_descending ? UINT64_MAX : 0));
}

bool jb_long_text_in(const jb_word_column *column, const uint64_t *row, jb_text_id *id) {
    size_t last = column->column->value_lanes - 1;
    if (!column->column->overflows || !is_valid_in(column, row))
        return false;
    *id =
        (jb_text_id){text_lane(column, row, last), last > 0 ? text_lane(column, row, last - 1) : 0};
    return jb_is_text_id(id->last);
}

static jb_text text_in(const jb_word_format *format, const jb_word_column *column,
                       const uint64_t *row, uint64_t *room) {
    jb_text_id id;
    if (jb_long_text_in(column, row, &id))
        return jb_find_text((jb_texts *[]){format->texts, NULL}, id);
    for (size_t part = 0; part < column->column->value_lanes; part++)
        room[part] = text_lane(column, row, part);
    return jb_unpadded_text(room, column->column->width);
}

static int compare_texts(const jb_word_format *format, const jb_word_column *column,
                         const uint64_t *a, const uint64_t *b) {
    uint64_t rooms[2][JB_WIDEST_STRING / sizeof(uint64_t)];
    jb_text first = text_in(format, column, a, rooms[0]);
    int order = jb_compare_texts(first, text_in(format, column, b, rooms[1]));
    return column->is_descending ? (order < 0) - (order > 0) : order;
}

int jb_compare_word_rows(const jb_word_format *format, const uint64_t *a, const uint64_t *b) {
    size_t word = 0;
    while (word < format->words && a[word] == b[word])
        word++;
    for (size_t i = 0; format->orders_long_texts && i < format->count; i++) {
        const jb_word_column *column = &format->columns[i];
        if (column->is_ordered && column->column->overflows &&
            word - column->fields->word < column->column->value_lanes)
            return compare_texts(format, column, a, b);
    }
    return word == format->words ? 0 : a[word] < b[word] ? -1 : 1;
}

void jb_shorten_long_texts(const jb_word_format *format, uint64_t *row) {
    for (size_t i = 0; i < format->count; i++) {
        const jb_word_column *column = &format->columns[i];
        uint64_t lanes[JB_WIDEST_STRING / sizeof(uint64_t)] = {0};
        jb_text_id id;
        if (!column->is_ordered || !jb_long_text_in(column, row, &id))
            continue;
        jb_text text = jb_find_text((jb_texts *[]){format->texts, NULL}, id);
        memcpy(lanes, text.bytes, jb_min(text.length, column->column->width - 1));
        for (size_t part = 0; part < column->column->value_lanes; part++)
            row[column->fields[part].word] =
                __builtin_bswap64(lanes[part]) ^ (column->is_descending ? UINT64_MAX : 0);
    }
}
