#include "exec/buckets/bucket_key.h"

#include "table/decimal.h"

static const char *why_unfit(const jb_column *column, bool is_last) {
    if (column->kind == JB_FLOAT || jb_is_wide(column) || jb_is_packed(&column->meaning))
        return "only integers, dates, times, decimals of up to 18 digits and text can be";
    if (column->kind == JB_STRING && !is_last)
        return "only the last of them can be text";
    return column->overflows ? "some of its strings are too long, or much longer than the rest"
                             : NULL;
}

jb_status jb_bucket_key_of(const jb_kernels *kernels, const jb_schema *schema,
                           const jb_bucketing *buckets, jb_bucket_key *key) {
    *key = (jb_bucket_key){kernels, schema, .count = buckets->key_count};
    for (size_t i = 0; i < key->count; i++) {
        const jb_column *column = jb_schema_find(schema, buckets->keys[i]);
        const char *why = column ? why_unfit(column, i + 1 == key->count) : "it is not there";
        if (why)
            return jb_fail(JB_USAGE, "'%s' cannot be a key of buckets: %s", buckets->keys[i], why);
        key->columns[i] = (jb_comparison){.columns = {column, column}, .op = JB_EQUAL};
    }
    return JB_OK;
}

/* As jb_encode_keys. Words of padding at the end change nothing, since 0 mixes to 0. */
void jb_bucket_codes(const jb_bucket_key *key, const jb_batch *batch, uint64_t *codes) {
    uint64_t buffer[JB_BATCH_ROWS];
    const uint64_t *salt = NULL;
    for (size_t i = key->count; i-- > 0;)
        for (size_t word = jb_key_word_count(&key->columns[i]); word-- > 0; salt = codes)
            key->kernels->mix(
                jb_key_words(key->schema, &key->columns[i], JB_LEFT, batch, word, buffer), salt,
                batch->rows, false, codes);
    for (size_t i = 0; i < key->count; i++) {
        const jb_column *column = key->columns[i].columns[JB_LEFT];
        const uint8_t *valid = column->masked ? batch->lanes[jb_validity_lane(column)] : NULL;
        for (size_t row = 0; valid && row < batch->rows; row++)
            codes[row] = valid[row] ? codes[row] : 0;
    }
}

bool jb_is_simple_key(const jb_bucket_key *key) {
    const jb_column *column = key->columns->columns[JB_LEFT];
    return key->count == 1 && column->kind != JB_STRING &&
           (column->kind == JB_SIGNED || column->width < 8);
}

int64_t jb_simple_key_at(const jb_schema *schema, const jb_column *column, const jb_batch *batch,
                         size_t row) {
    const uint8_t *valid = column->masked ? batch->lanes[jb_validity_lane(column)] : NULL;
    return valid && !valid[row] ? INT64_MIN
                                : (int64_t)jb_item_as_word(batch->lanes[column->first_lane],
                                                           schema->lane_widths[column->first_lane],
                                                           column->kind == JB_SIGNED, row);
}
