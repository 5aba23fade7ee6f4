#include "expr/predicate.h"

#include "base/numbers.h"
#include "table/text.h"

#include <string.h>

jb_row_bits jb_first_bits(size_t count) {
    jb_row_bits bits = {{0}};
    for (size_t word = 0; word < count / 64; word++)
        bits.words[word] = UINT64_MAX;
    if (count % 64)
        bits.words[count / 64] = ((uint64_t)1 << (count % 64)) - 1;
    return bits;
}

size_t jb_count_bits(const jb_kernels *kernels, const jb_row_bits *bits) {
    return kernels->count_bits(bits->words, JB_COUNT_OF(bits->words));
}

void jb_predicate_take(jb_arena *arena, const jb_kernels *kernels, const jb_comparison *terms,
                       size_t count, size_t batch_rows, jb_predicate *predicate) {
    *predicate = (jb_predicate){.kernels = kernels, .terms = terms, .count = count};
    predicate->word_counts = jb_take(arena, count, sizeof(size_t));
    size_t words = 0;
    for (size_t i = 0; predicate->word_counts && i < count; i++) {
        predicate->word_counts[i] = jb_order_word_count(&terms[i]);
        words += predicate->word_counts[i];
    }
    predicate->text_room = jb_take(arena, JB_SIDES * words, sizeof(uint64_t));
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        predicate->buffers[side] = jb_take_word_lanes(arena, words, batch_rows);
        predicate->long_rows[side] = jb_take_zeroed(arena, count, sizeof(jb_row_bits));
        predicate->operands[side] = jb_take(arena, words, sizeof(void *));
    }
}

static void find_long_rows(const jb_column *column, const jb_batch *batch, jb_row_bits *bits) {
    uint32_t rows[JB_BATCH_ROWS];
    *bits = (jb_row_bits){{0}};
    for (size_t i = 0, count = jb_list_long_texts(column, batch, rows); i < count; i++)
        jb_set_bit(bits->words, rows[i]);
}

void jb_predicate_load(jb_predicate *predicate, jb_side side, const jb_schema *schema,
                       const jb_batch *batch, bool copy) {
    size_t operand = 0;
    memcpy(predicate->texts[side], batch->texts, sizeof batch->texts);
    for (size_t i = 0; i < predicate->count; i++) {
        if (predicate->terms[i].columns[side]->overflows)
            find_long_rows(predicate->terms[i].columns[side], batch,
                           &predicate->long_rows[side][i]);
        for (size_t word = 0; word < predicate->word_counts[i]; word++, operand++) {
            int64_t *buffer = (int64_t *)predicate->buffers[side][operand];
            const int64_t *words =
                jb_order_words(schema, &predicate->terms[i], side, batch, word, buffer);
            if (copy && words != buffer)
                words = memcpy(buffer, words, batch->rows * sizeof *words);
            predicate->operands[side][operand] = words;
        }
    }
}

static uint64_t if_allowed(jb_operator op, jb_operator outcome, uint64_t bits) {
    return op & outcome ? bits : 0;
}

/* One side of one term, whose first order word is `words[0]`. */
typedef struct {
    const jb_column *column;
    const int64_t *const *words;
    const jb_row_bits *long_rows;
    jb_texts *const *texts;
} text_operand;

static text_operand operand_of(const jb_predicate *predicate, jb_side side, size_t term,
                               size_t first_word) {
    return (text_operand){predicate->terms[term].columns[side],
                          predicate->operands[side] + first_word, &predicate->long_rows[side][term],
                          predicate->texts[side]};
}

static jb_text text_in(const uint64_t *lanes, size_t count, bool is_long, jb_texts *const *texts) {
    return is_long ? jb_find_text(texts,
                                  (jb_text_id){lanes[count - 1], count > 1 ? lanes[count - 2] : 0})
                   : jb_unpadded_text(lanes, count * sizeof *lanes);
}

/* `room` has a word for each of the column's lanes. */
static jb_text text_of(const text_operand *operand, size_t row, uint64_t *room) {
    size_t lanes = operand->column->value_lanes;
    for (size_t lane = 0; lane < lanes; lane++)
        room[lane] = jb_text_of_order_word(operand->words[lane][row]);
    return text_in(room, lanes, jb_bit(operand->long_rows->words, row), operand->texts);
}

/* Ids say nothing of order, so rows with a long value on either side are compared by their bytes.
 */
static void compare_long_texts(const jb_predicate *predicate, const text_operand *these,
                               const text_operand *those, bool one_row, size_t row,
                               const jb_row_bits *passing, jb_row_bits *less, jb_row_bits *equal) {
    uint64_t *rooms[] = {predicate->text_room, predicate->text_room + these->column->value_lanes};
    bool is_one_long = one_row && jb_bit(those->long_rows->words, row);
    for (size_t word = 0; word < JB_COUNT_OF(passing->words); word++) {
        uint64_t others = !one_row ? those->long_rows->words[word] : is_one_long ? UINT64_MAX : 0;
        uint64_t left = (these->long_rows->words[word] | others) & passing->words[word];
        less->words[word] &= ~left;
        equal->words[word] &= ~left;
        for (; left; left &= left - 1) {
            size_t i = 64 * word + (size_t)__builtin_ctzll(left);
            jb_text first = text_of(these, i, rooms[0]);
            int order = jb_compare_texts(first, text_of(those, one_row ? row : i, rooms[1]));
            if (order <= 0)
                jb_set_bit((order < 0 ? less : equal)->words, i);
        }
    }
}

/* Compares the rows of `side` with those of the other side, or with just its `row`. */
static void test(const jb_predicate *predicate, jb_side side, bool one_row, size_t row,
                 size_t count, jb_row_bits *passing) {
    const int64_t *const *these = predicate->operands[side];
    const int64_t *const *those = predicate->operands[jb_other_side(side)];
    for (size_t i = 0; i < predicate->count; i++) {
        jb_row_bits less = {{0}}, equal = *passing;
        for (size_t word = 0; word < predicate->word_counts[i]; word++)
            predicate->kernels->compare(*these++, *those++ + row, one_row, count, less.words,
                                        equal.words);
        const jb_column *const *columns = predicate->terms[i].columns;
        if (columns[JB_LEFT]->overflows || columns[JB_RIGHT]->overflows) {
            size_t first = (size_t)(these - predicate->operands[side]) - predicate->word_counts[i];
            text_operand own = operand_of(predicate, side, i, first),
                         other = operand_of(predicate, jb_other_side(side), i, first);
            compare_long_texts(predicate, &own, &other, one_row, row, passing, &less, &equal);
        }
        jb_operator op = predicate->terms[i].op;
        op = side == JB_LEFT ? op : jb_mirror(op);
        for (size_t w = 0; w < JB_COUNT_OF(less.words); w++)
            passing->words[w] &= if_allowed(op, JB_LESS, less.words[w]) |
                                 if_allowed(op, JB_EQUAL, equal.words[w]) |
                                 if_allowed(op, JB_GREATER, ~(less.words[w] | equal.words[w]));
    }
}

void jb_predicate_test_pairs(const jb_predicate *predicate, size_t count, jb_row_bits *passing) {
    test(predicate, JB_LEFT, false, 0, count, passing);
}

void jb_predicate_test_row(const jb_predicate *predicate, jb_side side, size_t row, size_t count,
                           jb_row_bits *passing) {
    test(predicate, jb_other_side(side), true, row, count, passing);
}

static const int64_t *const *operands_of(const jb_predicate *predicate, jb_side side, size_t term) {
    const int64_t *const *operands = predicate->operands[side];
    for (size_t i = 0; i < term; i++)
        operands += predicate->word_counts[i];
    return operands;
}

const int64_t *jb_predicate_operands(const jb_predicate *predicate, jb_side side, size_t term) {
    return *operands_of(predicate, side, term);
}

/* The order words, and then whether they are a long string's id. */
void jb_keep_value(const jb_predicate *predicate, jb_side side, size_t term, size_t row,
                   int64_t *words) {
    const int64_t *const *operands = operands_of(predicate, side, term);
    size_t count = predicate->word_counts[term];
    for (size_t word = 0; word < count; word++)
        words[word] = operands[word][row];
    words[count] = jb_bit(predicate->long_rows[side][term].words, row);
}

static jb_text kept_text(const jb_predicate *predicate, size_t term, jb_kept_value value,
                         uint64_t *room) {
    size_t lanes = predicate->terms[term].columns[value.side]->value_lanes;
    for (size_t lane = 0; lane < lanes; lane++)
        room[lane] = jb_text_of_order_word(value.words[lane]);
    return text_in(room, lanes, value.words[predicate->word_counts[term]],
                   predicate->texts[value.side]);
}

int jb_compare_kept(const jb_predicate *predicate, size_t term, jb_kept_value a, jb_kept_value b) {
    size_t count = predicate->word_counts[term], word = 0;
    if (a.words[count] || b.words[count]) {
        jb_text first = kept_text(predicate, term, a, predicate->text_room);
        return jb_compare_texts(first, kept_text(predicate, term, b, predicate->text_room + count));
    }
    while (word < count && a.words[word] == b.words[word])
        word++;
    return (a.words[word] > b.words[word]) - (a.words[word] < b.words[word]);
}

void jb_clear_zeros(const jb_kernels *kernels, const uint8_t *bytes, size_t count,
                    jb_row_bits *passing) {
    jb_row_bits nonzero = {{0}};
    kernels->mark_nonzero(bytes, count, nonzero.words);
    for (size_t word = 0; word < JB_COUNT_OF(nonzero.words); word++)
        passing->words[word] &= nonzero.words[word];
}

void jb_clear_nulls(const jb_kernels *kernels, const jb_column *column, const jb_batch *batch,
                    jb_row_bits *passing) {
    if (!column->masked && column->kind != JB_FLOAT)
        return;
    uint8_t valid[JB_BATCH_ROWS];
    jb_batch_get_validity(column, batch, 0, batch->rows, valid);
    jb_clear_zeros(kernels, valid, batch->rows, passing);
}
