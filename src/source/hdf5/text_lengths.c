#include "source/hdf5/text_lengths.h"

#include "base/numbers.h"
#include "source/hdf5/variable_strings.h"

#include <stdlib.h>
#include <string.h>

enum { MEASURED_AT_ONCE = 32 * 1024 };

static jb_status note_zero_bytes(void *tally, size_t row, jb_text text) {
    (void)row;
    ((jb_length_tally *)tally)->with_zero_bytes += memchr(text.bytes, 0, text.length) != NULL;
    return JB_OK;
}

static jb_status tally_variable(const jb_stored_column *column, jb_slice rows,
                                jb_length_tally *tally) {
    uint32_t *lengths = jb_new(MEASURED_AT_ONCE, sizeof *lengths);
    jb_status status = JB_OK;
    for (uint64_t done = 0; status == JB_OK && done < rows.count; done += MEASURED_AT_ONCE) {
        size_t count = jb_min(rows.count - done, MEASURED_AT_ONCE);
        status = jb_read_string_lengths(column, rows.first + done, count, lengths);
        for (size_t i = 0; status == JB_OK && i < count; i++)
            jb_tally_length(tally, lengths[i], 1);
        /* Those on HDF5's heap end at their first. */
        if (status == JB_OK && column->offsets.dataset)
            status = jb_visit_variable_strings(column, rows.first + done, count,
                                               (jb_text_visitor){note_zero_bytes, tally});
    }
    free(lengths);
    return status;
}

/* `uses` says for how many rows each value stands; NULL for one. */
static jb_status tally_fixed(const jb_field *field, jb_slice rows, const uint64_t *uses,
                             jb_length_tally *tally) {
    size_t width = field->type.width, piece = jb_max(JB_PIECE_BYTES / width, 1);
    char *values = jb_new(piece, width);
    jb_status status = JB_OK;
    for (uint64_t done = 0; status == JB_OK && done < rows.count; done += piece) {
        size_t count = jb_min(rows.count - done, piece);
        status = jb_read_field(field, rows.first + done, count, values);
        for (size_t i = 0; status == JB_OK && i < count; i++) {
            jb_text text = jb_unpadded_text(values + i * width, width);
            jb_tally_length(tally, text.length, uses ? uses[done + i] : 1);
            note_zero_bytes(tally, i, text);
        }
    }
    free(values);
    return status;
}

/* A null reads as the first category, and an index beyond them is refused when it is read. */
static jb_status tally_categories(const jb_stored_column *column, jb_slice rows,
                                  jb_length_tally *tally) {
    const jb_value_type *type = &column->values.type;
    uint64_t known = jb_dataset_rows(column->categories.dataset),
             *uses = jb_new(known, sizeof *uses);
    char *indexes = jb_new(MEASURED_AT_ONCE, type->width);
    jb_status status = JB_OK;
    for (uint64_t done = 0; status == JB_OK && done < rows.count; done += MEASURED_AT_ONCE) {
        size_t count = jb_min(rows.count - done, MEASURED_AT_ONCE);
        status = jb_read_field(&column->values, rows.first + done, count, indexes);
        for (size_t i = 0; status == JB_OK && i < count; i++) {
            uint64_t index = jb_item_as_word(indexes, type->width, true, i);
            uses[index < known ? index : 0]++;
        }
    }
    if (status == JB_OK)
        status = tally_fixed(&column->categories, (jb_slice){0, known}, uses, tally);
    free(indexes);
    free(uses);
    return status;
}

jb_status jb_tally_strings(const jb_stored_column *column, jb_slice rows, jb_length_tally *tally) {
    if (rows.count == 0)
        return JB_OK;
    if (jb_is_variable_string(column))
        return tally_variable(column, rows, tally);
    return column->categories.dataset ? tally_categories(column, rows, tally)
                                      : tally_fixed(&column->values, rows, NULL, tally);
}
