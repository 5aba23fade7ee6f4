#include "table/text.h"

#include "base/numbers.h"

#include <string.h>
#include <xxhash.h>

static const uint64_t id_mark = (uint64_t)0xff << 56;

jb_text jb_unpadded_text(const void *bytes, size_t width) {
    const char *text = bytes;
    for (uint64_t word = 0; width >= sizeof word; width -= sizeof word) {
        memcpy(&word, text + width - sizeof word, sizeof word);
        if (word)
            break;
    }
    while (width > 0 && text[width - 1] == '\0')
        width--;
    return (jb_text){text, width};
}

int jb_compare_texts(jb_text a, jb_text b) {
    int order = memcmp(a.bytes, b.bytes, jb_min(a.length, b.length));
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

static const uint64_t *last_lane(const jb_column *column, const jb_batch *batch) {
    return column->overflows ? batch->lanes[jb_validity_lane(column) - 1] : NULL;
}

bool jb_may_hold_long_text(const jb_column *column, const jb_batch *batch) {
    const uint64_t *words = last_lane(column, batch);
    uint64_t carries = 0; /* adding 1 to the top byte clears its top bit only if it was 0xff */
    for (size_t i = 0, rows = words ? batch->rows : 0; i < rows; i++)
        carries |= words[i] & ~(words[i] + ((uint64_t)1 << 56));
    return carries >> 63;
}

size_t jb_list_long_texts(const jb_column *column, const jb_batch *batch, uint32_t *rows) {
    if (!jb_may_hold_long_text(column, batch))
        return 0;
    const uint64_t *words = last_lane(column, batch);
    const uint8_t *valid = column->masked ? batch->lanes[jb_validity_lane(column)] : NULL;
    size_t count = 0;
    for (size_t i = 0; words && i < batch->rows; i++) {
        rows[count] = (uint32_t)i;
        count += jb_is_text_id(words[i]) && (!valid || valid[i]);
    }
    return count;
}

jb_text_id jb_text_id_at(const jb_column *column, const jb_batch *batch, size_t row) {
    uint64_t *const *end = (uint64_t *const *)batch->lanes + jb_validity_lane(column);
    return (jb_text_id){end[-1][row], column->value_lanes > 1 ? end[-2][row] : 0};
}

jb_text jb_find_text(jb_texts *const stores[JB_SIDES], jb_text_id id) {
    jb_text text = {"", 0};
    for (size_t i = 0; i < JB_SIDES; i++)
        if (stores[i] && stores[i]->find(stores[i], id, &text))
            return text;
    jb_texts *first = stores[0] ? stores[0] : stores[1];
    if (first && first->status == JB_OK)
        first->status = jb_fail(JB_FAILED, "a long string is missing from its row; unless an input "
                                           "changed meanwhile, this is a bug");
    return text;
}

static bool find_in_chain(jb_texts *self, jb_text_id id, jb_text *text) {
    jb_texts *const *links = ((jb_text_chain *)self)->links;
    return links[0]->find(links[0], id, text) || links[1]->find(links[1], id, text);
}

jb_texts *jb_chain_texts(jb_texts *const stores[JB_SIDES], jb_text_chain *chain) {
    if (!stores[0] || !stores[1] || stores[0] == stores[1])
        return stores[0] ? stores[0] : stores[1];
    *chain = (jb_text_chain){.texts = {.find = find_in_chain}, .links = {stores[0], stores[1]}};
    return &chain->texts;
}

jb_text jb_text_at(const jb_schema *schema, const jb_column *column, const jb_batch *batch,
                   size_t row, char room[JB_WIDEST_STRING]) {
    const uint64_t *words = last_lane(column, batch);
    if (words && jb_is_text_id(words[row]))
        return jb_find_text(batch->texts, jb_text_id_at(column, batch, row));
    jb_batch_get_values(schema, column, batch, row, 1, room);
    return jb_unpadded_text(room, column->width);
}

jb_status jb_put_text(const jb_schema *schema, const jb_column *column, jb_text text,
                      jb_batch *batch, size_t row) {
    size_t width = column->width;
    bool looks_like_id =
        column->overflows && text.length == width && text.bytes[width - 1] == (char)0xff;
    uint64_t words[JB_WIDEST_STRING / sizeof(uint64_t)];
    memset(words, 0, column->value_lanes * sizeof *words);
    if (text.length <= width && !looks_like_id) {
        memcpy(words, text.bytes, text.length);
    } else if (!column->overflows) {
        return jb_fail(JB_FAILED, "it has a longer string than when it was measured");
    } else {
        XXH128_hash_t hash = XXH3_128bits(text.bytes, text.length);
        jb_text_id id = {hash.low64 | id_mark, column->value_lanes > 1 ? hash.high64 : 0};
        if (column->value_lanes > 1)
            words[column->value_lanes - 2] = id.before;
        words[column->value_lanes - 1] = id.last;
        JB_TRY(batch->texts[0]->add(batch->texts[0], id, text));
    }
    jb_batch_put_values(schema, column, words, row, 1, batch);
    return JB_OK;
}

jb_status jb_keep_long_texts(const jb_schema *schema, const jb_batch *batch, jb_texts *store) {
    uint32_t rows[JB_BATCH_ROWS] = {0};
    for (const jb_column *column = schema->columns; column < schema->columns + schema->count;
         column++) {
        for (size_t i = 0, count = jb_list_long_texts(column, batch, rows); i < count; i++) {
            jb_text_id id = jb_text_id_at(column, batch, rows[i]);
            JB_TRY(store->add(store, id, jb_find_text(batch->texts, id)));
        }
    }
    return JB_OK;
}
