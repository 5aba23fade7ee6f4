#include "expr/predicate.h"

#include "base/numbers.h"

#include <string.h>

jb_row_bits jb_first_bits(size_t count) {
    jb_row_bits bits = {{0}};
    for (size_t word = 0; word < count / 64; word++)
        bits.words[word] = UINT64_MAX;
    if (count % 64)
        bits.words[count / 64] = ((uint64_t)1 << (count % 64)) - 1;
    return bits;
}

size_t jb_count_bits(const jb_row_bits *bits) {
    size_t count = 0;
    for (size_t word = 0; word < JB_COUNT_OF(bits->words); word++)
        count += (size_t)__builtin_popcountll(bits->words[word]);
    return count;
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
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        predicate->buffers[side] = jb_take_word_lanes(arena, words, batch_rows);
        predicate->operands[side] = jb_take(arena, words, sizeof(void *));
    }
}

void jb_predicate_load(jb_predicate *predicate, jb_side side, const jb_schema *schema,
                       const jb_batch *batch, bool copy) {
    size_t operand = 0;
    for (size_t i = 0; i < predicate->count; i++) {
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
