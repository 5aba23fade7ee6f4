#include "table/text_form.h"

#include "base/numbers.h"

#include <math.h>

enum {
    LANE = 8,
    ALWAYS_PADDED = 32,
    /* Lanes are much quicker than a store, so they may take this many times its bytes. */
    PADDING_ALLOWED = 2,
    STORED_VALUE_OVERHEAD = 64,
    /* At worst: the ends of a store's blocks, and for each value, its table while that doubles. */
    UNUSED_STORE_PART = 4,
    GROWING_TABLE_BYTES = 128,
    SMALLEST_STORE = 64 * 1024,
    /* An id of one lane has 56 bits, too few to tell more values apart without a refusal. */
    MOST_SHORT_IDS = 4096,
    /* A declared width is kept up to this, even if no value needs it. */
    ALWAYS_KEPT_WIDTH = 64,
    FILED_VALUE_OVERHEAD = 32, /* HDF5's, for a variable-length string */
    HARMLESS_WASTE = 64 * 1024,
};

void jb_tally_length(jb_length_tally *tally, uint64_t length, uint64_t times) {
    size_t class = jb_min(jb_divide_up(length, LANE), JB_LENGTH_CLASSES - 1);
    tally->counts[class] += times;
    tally->bytes[class] += times * length;
    tally->longest = jb_max(tally->longest, length);
}

void jb_merge_tallies(jb_length_tally *tally, const jb_length_tally *other) {
    for (size_t class = 0; class < JB_LENGTH_CLASSES; class ++) {
        tally->counts[class] += other->counts[class];
        tally->bytes[class] += other->bytes[class];
    }
    tally->with_zero_bytes += other->with_zero_bytes;
    tally->longest = jb_max(tally->longest, other->longest);
}

static jb_long_values from_class(const jb_length_tally *tally, size_t class) {
    jb_long_values values = {0};
    for (; class < JB_LENGTH_CLASSES; class ++) {
        values.count += tally->counts[class];
        values.bytes += tally->bytes[class];
    }
    return values;
}

jb_long_values jb_long_values_at(const jb_length_tally *tally, size_t overflow_width) {
    return from_class(tally, overflow_width ? overflow_width / LANE + 1 : JB_LENGTH_CLASSES);
}

uint64_t jb_text_store_bytes(jb_long_values values) {
    return values.bytes + values.bytes / UNUSED_STORE_PART + GROWING_TABLE_BYTES * values.count +
           SMALLEST_STORE;
}

size_t jb_overflow_width(const jb_length_tally *tally) {
    if (tally->longest <= ALWAYS_PADDED)
        return 0;
    double rows = (double)from_class(tally, 0).count, least = INFINITY;
    size_t best = 0;
    for (size_t width = LANE; width <= (size_t)LANE * (JB_LENGTH_CLASSES - 2); width += LANE) {
        jb_long_values stored = jb_long_values_at(tally, width);
        double bytes = rows * (double)width + (double)stored.bytes +
                       (double)stored.count * STORED_VALUE_OVERHEAD;
        if (bytes < least && (width > LANE || stored.count <= MOST_SHORT_IDS)) {
            least = bytes;
            best = width;
        }
    }
    bool pads = tally->longest <= JB_WIDEST_STRING &&
                rows * (double)tally->longest <= PADDING_ALLOWED * least;
    return pads ? 0 : best;
}

void jb_apply_text_form(const jb_length_tally *tally, size_t overflow_width, jb_column *column) {
    jb_long_values all = from_class(tally, 0), stored = jb_long_values_at(tally, overflow_width);
    double rows = fmax((double)all.count, 1);
    size_t longest = jb_max(tally->longest, 1), declared = column->longest;
    bool keeps_declared = !column->variable_length && declared <= JB_WIDEST_STRING &&
                          declared <= jb_max(ALWAYS_KEPT_WIDTH, PADDING_ALLOWED * longest);
    column->longest = keeps_declared ? declared : longest;
    column->overflows = overflow_width > 0;
    column->width = column->overflows ? overflow_width : column->longest;
    column->mean_bytes = fmax((double)all.bytes / rows, 1);
    column->long_share = (double)stored.count / rows;
    column->long_bytes = (double)stored.bytes / rows;
    column->has_zero_bytes = tally->with_zero_bytes > 0;
}

bool jb_pads_wastefully(const jb_column *column, uint64_t rows) {
    double waste =
        (double)column->longest - PADDING_ALLOWED * (column->mean_bytes + FILED_VALUE_OVERHEAD);
    return column->kind == JB_STRING && waste * (double)rows > HARMLESS_WASTE;
}
