/* A hash table that several builders make, taking each step in turn, against a plain sort. */
#include "base/numbers.h"
#include "join/shared_build.h"
#include "unit.h"

#include <stdlib.h>

enum { MOST_BUILDERS = 130, CACHE_ENTRIES = 2000, DENSE_BITS = 18 };
typedef enum { SPREAD, REPEATED, ONE_PIECE, DENSE, KINDS } code_kind;

static uint64_t code_of(code_kind kind, size_t row, size_t rows) {
    const uint64_t codes[KINDS] = {jb_scramble(row), jb_scramble(row % 37),
                                   jb_scramble(row) % 100000,
                                   (rows - 1 - row) << (64 - DENSE_BITS)};
    return codes[kind];
}

static int by_code_then_value(const void *left, const void *right) {
    const jb_entry *a = left, *b = right;
    uint64_t x = a->code != b->code ? a->code : a->value,
             y = a->code != b->code ? b->code : b->value;
    return (x > y) - (x < y);
}

/* Returns the last builder's view. Later builders go first, so that none can rely on its turn. */
static jb_block build(const jb_kernels *kernels, jb_block block, size_t builders,
                      jb_coding coding) {
    static jb_block views[MOST_BUILDERS];
    static jb_shared_build builds[MOST_BUILDERS];
    static uint32_t sums[MOST_BUILDERS][JB_MOST_PIECES];
    for (size_t i = 0; i < builders; i++) {
        views[i] = block;
        builds[i] = (jb_shared_build){.kernels = kernels,
                                      .block = &views[i],
                                      .builder = i,
                                      .builders = builders,
                                      .cache_entries = CACHE_ENTRIES};
        jb_build_count(&builds[i]);
        for (size_t piece = 0; piece < JB_MOST_PIECES; piece++)
            sums[i][piece] = (i ? sums[i - 1][piece] : 0) + builds[i].counts[piece];
    }
    bool repeats = false;
    for (size_t i = builders; i-- > 0;)
        jb_build_split(&builds[i], sums[i], sums[builders - 1]);
    for (size_t i = builders; i-- > 0;)
        repeats |= jb_build_sort(&builds[i]);
    for (size_t i = builders; i-- > 0;)
        jb_build_hash(&builds[i], coding, repeats);
    return views[builders - 1];
}

static void look_up(const jb_kernels *kernels, const jb_index *index, const jb_entry *entries,
                    size_t count, jb_found *found) {
    uint64_t words[JB_BATCH_ROWS];
    for (size_t i = 0; i < count; i++)
        words[i] = entries[i].code >> index->direct_shift;
    kernels->probe(index, &(jb_lookup){words, 1, count, .is_unmixed = index->direct_shift}, found);
}

static void check(const jb_kernels *kernels, size_t rows, size_t words, code_kind kind,
                  size_t builders) {
    jb_budget budget = {.limit = JB_GIB};
    jb_arena arena = {.budget = &budget};
    jb_block block = jb_block_take(&arena, rows, words, true);
    jb_entry *expected = jb_take(&arena, rows + 1, sizeof *expected);
    for (; block.count < rows; block.count++) {
        expected[block.count] = (jb_entry){code_of(kind, block.count, rows), block.count};
        for (size_t word = 0; word < words; word++)
            block.rows[block.count * words + word] =
                word ? block.count : expected[block.count].code;
    }
    qsort(expected, rows, sizeof *expected, by_code_then_value);
    block =
        build(kernels, block, builders, (jb_coding){.rotation = kind == DENSE ? DENSE_BITS : 0});
    assert_memory_equal(block.index.entries, expected, rows * sizeof *expected);
    assert_int_equal(block.index.entries[rows].code, UINT64_MAX);
    assert_int_equal(block.index.direct_shift != 0, kind == DENSE && rows > 0);

    static jb_found found;
    bool unique = true;
    for (size_t row = 0, first = 0; row < rows; row++) {
        size_t i = row % JB_BATCH_ROWS;
        if (i == 0)
            look_up(kernels, &block.index, expected + row, jb_min(JB_BATCH_ROWS, rows - row),
                    &found);
        first = expected[row].code == expected[first].code ? first : row;
        unique &= first == row;
        assert_true(jb_bit(found.matched, i));
        assert_int_equal(found.values[i], expected[first].value);
    }
    assert_int_equal(block.index.unique, unique);
    jb_arena_release(&arena);
    jb_budget_trim(&budget);
}

TEST(any_number_of_builders_make_the_same_table) {
    const size_t sizes[] = {0, 1, 50, 9000}, builders[] = {2, 7, MOST_BUILDERS};
    for (jb_simd simd = JB_SIMD_PORTABLE; simd < JB_SIMD_CHOICES; simd++)
        for (code_kind kind = SPREAD; kind < KINDS && jb_kernels_for(simd); kind++) {
            for (size_t i = 0; i < JB_COUNT_OF(sizes) * JB_COUNT_OF(builders); i++)
                for (size_t words = 1; words <= 3; words++)
                    check(jb_kernels_for(simd), sizes[i % JB_COUNT_OF(sizes)], words, kind,
                          builders[i / JB_COUNT_OF(sizes)]);
            check(jb_kernels_for(simd), JB_MOST_SLOTTED_ROWS + 9, JB_ENTRY_WORDS, kind, 3);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_number_of_builders_make_the_same_table)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
