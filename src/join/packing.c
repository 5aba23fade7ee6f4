#include "join/packing.h"

#include "base/numbers.h"

#include <stdlib.h>

size_t jb_batch_rows(const jb_join *join) {
    return jb_rows_per_batch(jb_max(jb_schema_row_bytes(join->schemas[JB_LEFT]),
                                    jb_schema_row_bytes(join->schemas[JB_RIGHT])));
}

static void place_keys(const jb_packing *packing, jb_side side, jb_row_format *format) {
    for (size_t i = 0; i < packing->key_count; i++) {
        const jb_column *column = packing->keys[i].columns[side];
        bool keeps_value = jb_key_words_keep_value(&packing->keys[i], side);
        for (size_t part = 0; keeps_value && part < column->value_lanes; part++)
            format->places[column->first_lane + part] =
                (jb_place){JB_IN_KEY, (uint32_t)(format->words + part), 0};
        format->words += jb_key_word_count(&packing->keys[i]);
    }
}

/* Widest lanes first, so that none straddles two words and only the last word has padding. */
static void place_payload(const jb_join *join, jb_side side, jb_row_format *format) {
    const jb_schema *schema = format->schema;
    size_t offset = format->words * 8;
    for (size_t width = 8; width >= 1; width /= 2) {
        for (size_t i = 0; i < schema->count; i++) {
            if (!join->carried[side][i])
                continue;
            const jb_column *column = &schema->columns[i];
            size_t end = jb_validity_lane(column);
            end += column->masked && !jb_join_compares(join, side, column);
            for (size_t lane = column->first_lane; lane < end; lane++) {
                if (schema->lane_widths[lane] != width ||
                    format->places[lane].placement != JB_NOT_PACKED)
                    continue;
                format->places[lane] =
                    (jb_place){JB_IN_PAYLOAD, (uint32_t)(offset / 8), (uint32_t)(offset % 8 * 8)};
                offset += width;
            }
        }
    }
    format->words = jb_divide_up(offset, 8);
}

void jb_packing_make(const jb_join *join, bool keyed, jb_packing *packing) {
    *packing = (jb_packing){.join = join,
                            .keys = jb_new(join->term_count, sizeof(jb_comparison)),
                            .residuals = jb_new(join->term_count, sizeof(jb_comparison))};
    for (size_t i = 0; i < join->term_count; i++) {
        const jb_comparison *term = &join->terms[i];
        if (keyed && term->op == JB_EQUAL) {
            packing->keys[packing->key_count++] = *term;
            packing->key_words += jb_key_word_count(term);
        } else {
            packing->residuals[packing->residual_count++] = *term;
        }
    }
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        jb_row_format *format = &packing->formats[side];
        format->schema = join->schemas[side];
        format->places = jb_new(format->schema->lanes, sizeof(jb_place));
        place_keys(packing, side, format);
        place_payload(join, side, format);
    }
    packing->batch_rows = jb_batch_rows(join);
}

void jb_packing_free(jb_packing *packing) {
    free(packing->keys);
    free(packing->residuals);
    free(packing->formats[JB_LEFT].places);
    free(packing->formats[JB_RIGHT].places);
    *packing = (jb_packing){0};
}

static size_t order_words(const jb_comparison *terms, size_t count) {
    size_t words = 0;
    for (size_t i = 0; i < count; i++)
        words += jb_order_word_count(&terms[i]);
    return words;
}

uint64_t jb_packing_buffer_bytes(const jb_packing *packing) {
    const jb_join *join = packing->join;
    size_t word_lanes =
        8 + join->term_count + 2 * order_words(packing->residuals, packing->residual_count);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        word_lanes += 7 * packing->formats[side].words + 3 * join->schemas[side]->lanes +
                      2 * order_words(join->filters[side].terms, join->filters[side].count);
    return word_lanes * (packing->batch_rows * 8 + 128);
}
