#include "table/layout.h"

#include "base/numbers.h"

#include <stdlib.h>

/* Keeps a batch of wide rows in the L2 cache on its way through several buffers. */
enum { BATCH_BYTES = 64 * 1024 };

size_t jb_batch_rows(const jb_query *query) {
    size_t widest = jb_max(jb_schema_row_bytes(query->schemas[JB_FACT]),
                           jb_schema_row_bytes(query->schemas[JB_DIM]));
    return jb_clamp(BATCH_BYTES / widest / 64 * 64, 64, JB_BATCH_ROWS);
}

static void place_keys(const jb_layout *layout, jb_side side, jb_row_format *format) {
    for (size_t i = 0; i < layout->key_count; i++) {
        const jb_column *column = layout->keys[i].columns[side];
        for (size_t part = 0; jb_key_words_keep_value(column) && part < column->value_lanes; part++)
            format->places[column->first_lane + part] =
                (jb_place){JB_IN_KEY, (uint32_t)(format->words + part), 0};
        format->words += jb_key_word_count(&layout->keys[i]);
    }
}

/* Widest lanes first, so that none straddles two words and only the last word has padding. */
static void place_payload(const jb_query *query, jb_side side, jb_row_format *format) {
    const jb_schema *schema = format->schema;
    size_t offset = format->words * 8;
    for (size_t width = 8; width >= 1; width /= 2) {
        for (size_t i = 0; i < schema->count; i++) {
            if (!query->carried[side][i])
                continue;
            const jb_column *column = &schema->columns[i];
            size_t end = jb_validity_lane(column);
            end += column->masked && !jb_query_compares(query, side, column);
            for (size_t lane = column->first_lane; lane < end; lane++) {
                if (schema->lane_widths[lane] != width ||
                    format->places[lane].placement != JB_LEFT_OUT)
                    continue;
                format->places[lane] =
                    (jb_place){JB_IN_PAYLOAD, (uint32_t)(offset / 8), (uint32_t)(offset % 8 * 8)};
                offset += width;
            }
        }
    }
    format->words = jb_divide_up(offset, 8);
}

void jb_layout_make(const jb_query *query, bool keyed, jb_layout *layout) {
    *layout = (jb_layout){.query = query,
                          .keys = jb_new(query->term_count, sizeof(jb_comparison)),
                          .residuals = jb_new(query->term_count, sizeof(jb_comparison))};
    for (size_t i = 0; i < query->term_count; i++) {
        const jb_comparison *term = &query->terms[i];
        if (keyed && term->op == JB_EQUAL) {
            layout->keys[layout->key_count++] = *term;
            layout->key_words += jb_key_word_count(term);
        } else {
            layout->residuals[layout->residual_count++] = *term;
        }
    }
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        jb_row_format *format = &layout->formats[side];
        format->schema = query->schemas[side];
        format->places = jb_new(format->schema->lanes, sizeof(jb_place));
        place_keys(layout, side, format);
        place_payload(query, side, format);
    }
    layout->batch_rows = jb_batch_rows(query);
}

void jb_layout_free(jb_layout *layout) {
    free(layout->keys);
    free(layout->residuals);
    free(layout->formats[JB_FACT].places);
    free(layout->formats[JB_DIM].places);
    *layout = (jb_layout){0};
}

static size_t order_words(const jb_comparison *terms, size_t count) {
    size_t words = 0;
    for (size_t i = 0; i < count; i++)
        words += jb_order_word_count(&terms[i]);
    return words;
}

uint64_t jb_layout_buffer_bytes(const jb_layout *layout) {
    const jb_query *query = layout->query;
    size_t word_lanes =
        8 + query->term_count + 2 * order_words(layout->residuals, layout->residual_count);
    for (jb_side side = JB_FACT; side < JB_SIDES; side++)
        word_lanes += 7 * layout->formats[side].words + 3 * query->schemas[side]->lanes +
                      2 * order_words(query->filters[side].terms, query->filters[side].count);
    return word_lanes * (layout->batch_rows * 8 + 128);
}

/* More slots make fewer wrong guesses. A directory can afford many while it is well within the L1
 * cache, and fewest where it competes with its entries for L2. */
uint64_t jb_directory_buckets(uint64_t rows) {
    uint64_t tiny = jb_min(2 * rows, 1024), slotted = jb_min(rows, JB_MOST_SLOTTED_ROWS) / 4;
    return jb_max(jb_max(tiny, slotted), rows / 6) + 1;
}

/* Fewer counters would leave more entries to insert, and more would crowd them out of the cache. */
unsigned jb_counting_bits(uint64_t rows) {
    return (unsigned)jb_clamp(jb_bits_for(rows + rows / 3), 4, 17);
}

uint64_t jb_block_bytes(uint64_t rows, size_t words, bool indexed) {
    if (!indexed)
        return rows * words * 8;
    /* Rows of two words are entries already; others need unsorted entries beside the sorted. */
    size_t entries_per_row = words == JB_ENTRY_WORDS ? 1 : 2;
    /* The directory shares its room with the sort's counters, or with its slots. */
    uint64_t slotted = jb_min(rows, JB_MOST_SLOTTED_ROWS);
    uint64_t directory =
        jb_max(sizeof(uint64_t) * jb_directory_buckets(rows) + sizeof(uint32_t) * slotted,
               sizeof(uint32_t) << jb_counting_bits(rows));
    return rows * (words * 8 + entries_per_row * sizeof(jb_entry)) + directory + 512;
}

uint64_t jb_block_rows_within(uint64_t bytes, size_t words, bool indexed) {
    uint64_t rows = 0;
    for (uint64_t step = JB_MAX_BLOCK_ROWS / 2; step > 0; step /= 2)
        if (jb_block_bytes(rows + step, words, indexed) <= bytes)
            rows += step;
    return rows;
}
