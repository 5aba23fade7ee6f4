#include "join/checksum.h"

#include "base/numbers.h"
#include "table/decimal.h"
#include "table/text.h"

#include <stdlib.h>
#include <string.h>

enum { DOUBLE_LANES = 16 };

/* By name, so that the order in which a file happens to list its columns makes no difference. */
static uint64_t column_number(const jb_schema *schema, const jb_column *column) {
    uint64_t number = 1;
    for (size_t i = 0; i < schema->count; i++)
        number += strcmp(schema->columns[i].name, column->name) < 0;
    return number;
}

void jb_checksum_open(const jb_kernels *kernels, const jb_schema *schema, jb_checksum *checksum) {
    *checksum =
        (jb_checksum){.kernels = kernels,
                      .schema = schema,
                      .salts = jb_new(schema->lanes, sizeof(uint64_t)),
                      .seeds = jb_new(schema->count, sizeof(uint64_t)),
                      .doubles = jb_resize(NULL, DOUBLE_LANES, sizeof(double[JB_BATCH_ROWS])),
                      .plain = {jb_new(schema->lanes, sizeof(void *)),
                                jb_new(schema->lanes, sizeof(uint64_t)), 0}};
    for (size_t i = 0; i < schema->count; i++) {
        const jb_column *column = &schema->columns[i];
        uint64_t seed = column_number(schema, column) << 32;
        checksum->seeds[i] = seed;
        for (size_t part = 0; part < column->value_lanes; part++)
            checksum->salts[column->first_lane + part] = jb_scramble(seed + part + 1);
    }
}

void jb_checksum_close(jb_checksum *checksum) {
    free(checksum->salts);
    free(checksum->seeds);
    free(checksum->doubles);
    free((void *)checksum->plain.words);
    free(checksum->plain.salts);
}

static void fold_lane(jb_checksum *checksum, const jb_folded_lane *lane, size_t rows) {
    jb_plain_lanes *plain = &checksum->plain;
    if (lane->width == 8 && lane->kind != JB_FLOAT && !lane->valid) {
        plain->words[plain->count] = lane->items;
        plain->salts[plain->count++] = lane->salt;
    } else {
        checksum->kernels->fold(lane, rows, checksum->sums);
        checksum->has_sums = true;
    }
}

static uint64_t term_of(uint64_t word, uint64_t salt) {
    return jb_stir(word ^ salt) - jb_stir(salt);
}

static uint64_t terms_of_text(jb_text text, uint64_t seed) {
    uint64_t sum = 0, word = 0;
    size_t whole = text.length / sizeof word;
    for (size_t i = 0; i < whole; i++) {
        memcpy(&word, text.bytes + i * sizeof word, sizeof word);
        sum += term_of(word, jb_scramble(seed + i + 1));
    }
    word = 0;
    memcpy(&word, text.bytes + whole * sizeof word, text.length % sizeof word);
    return sum + term_of(word, jb_scramble(seed + whole + 1));
}

/* The lanes are folded like any others, so the terms of the id are taken out again. */
static void fold_long_texts(jb_checksum *checksum, size_t index, const jb_batch *batch,
                            const uint64_t *selected) {
    const jb_column *column = &checksum->schema->columns[index];
    const uint64_t *end_salt = checksum->salts + jb_validity_lane(column);
    uint32_t rows[JB_BATCH_ROWS];
    for (size_t i = 0, count = jb_list_long_texts(column, batch, rows); i < count; i++) {
        if (selected && !jb_bit(selected, rows[i]))
            continue;
        jb_text_id id = jb_text_id_at(column, batch, rows[i]);
        checksum->sums[rows[i]] +=
            terms_of_text(jb_find_text(batch->texts, id), checksum->seeds[index]) -
            term_of(id.last, end_salt[-1]) -
            (column->value_lanes > 1 ? term_of(id.before, end_salt[-2]) : 0);
        checksum->has_sums = true;
    }
}

/* A decimal with a fraction counts as the double that a result file shows. Without nulls there is
 * no NaN, so the bits are a plain lane, as long as there is room to keep them. */
static void round_decimals(jb_checksum *checksum, const jb_column *column, const jb_batch *batch,
                           jb_folded_lane *lane) {
    double *doubles = checksum->doubles + checksum->kept_doubles * JB_BATCH_ROWS;
    bool has_nulls = lane->valid && memchr(lane->valid, 0, batch->rows);
    bool is_plain = !has_nulls && checksum->kept_doubles + 1 < DOUBLE_LANES;
    unsigned scale = column->meaning.scale;
    bool is_simple = !has_nulls && !jb_is_wide(column) && scale <= JB_MAX_DECIMAL_DIGITS;
    if (!is_simple || !checksum->kernels->divide(lane->items, batch->rows,
                                                 (double)jb_power_of_ten(scale), doubles))
        jb_column_as_doubles(column, batch, doubles);
    checksum->kept_doubles += is_plain;
    lane->items = doubles;
    lane->valid = NULL;
    lane->kind = is_plain ? JB_UNSIGNED : JB_FLOAT;
}

static void fold_column(jb_checksum *checksum, size_t index, const jb_batch *batch) {
    static const uint8_t zeros[JB_BATCH_ROWS];
    const jb_column *column = &checksum->schema->columns[index];
    for (size_t part = 0; part < column->value_lanes; part++) {
        size_t number = column->first_lane + part;
        jb_folded_lane lane = {
            .items = batch->lanes[number],
            .valid = column->masked ? batch->lanes[jb_validity_lane(column)] : NULL,
            .width = checksum->schema->lane_widths[number],
            .kind = column->kind,
            .salt = checksum->salts[number],
            .null_term = part == 0 ? jb_scramble(checksum->seeds[index]) : 0,
        };
        if (part > 0 && (!lane.items || jb_has_fraction(column))) /* zeros add nothing */
            continue;
        if (!lane.items) /* zeros, or for a float nulls */
            lane = (jb_folded_lane){zeros, column->kind == JB_FLOAT ? zeros : lane.valid,
                                    1,     JB_UNSIGNED,
                                    0,     lane.null_term};
        else if (jb_has_fraction(column))
            round_decimals(checksum, column, batch, &lane);
        fold_lane(checksum, &lane, batch->rows);
    }
}

static jb_status consume_selected(void *self, const jb_batch *batch, const uint64_t *selected) {
    jb_checksum *checksum = self;
    checksum->plain.count = checksum->kept_doubles = 0;
    checksum->has_sums = false;
    for (size_t i = 0; i < checksum->schema->count; i++) {
        fold_column(checksum, i, batch);
        if (checksum->schema->columns[i].overflows)
            fold_long_texts(checksum, i, batch, selected);
    }
    checksum->value += checksum->kernels->total(
        &checksum->plain, checksum->has_sums ? checksum->sums : NULL, batch->rows, selected);
    checksum->rows += selected
                          ? checksum->kernels->count_bits(selected, jb_bitmap_words(batch->rows))
                          : batch->rows;
    return JB_OK;
}

static jb_status consume(void *self, const jb_batch *batch) {
    return consume_selected(self, batch, NULL);
}

jb_sink jb_checksum_sink(jb_checksum *checksum) {
    return (jb_sink){consume, checksum, consume_selected};
}
