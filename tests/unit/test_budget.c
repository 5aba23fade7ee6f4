#include "base/memory.h"
#include "base/numbers.h"
#include "unit.h"

#include <string.h>
#include <sys/mman.h>

TEST(a_failure_sticks_until_the_arena_is_released) {
    jb_budget budget = {.limit = JB_MIB};
    jb_arena arena = {.budget = &budget};
    assert_non_null(jb_take(&arena, JB_MIB / 2, 1));
    assert_null(jb_take(&arena, SIZE_MAX, 8));
    assert_null(jb_take(&arena, 1, 1));
    assert_int_equal(arena.status, JB_NO_MEMORY);
    jb_arena_release(&arena);
    assert_int_equal(arena.status, JB_OK);
    assert_int_equal(budget.used, 0);
    assert_int_equal(budget.peak, JB_MIB / 2);
    jb_budget_trim(&budget);
}

TEST(idle_memory_is_reused_and_never_passes_the_limit) {
    jb_budget budget = {.limit = 8 * JB_MIB};
    jb_arena arena = {.budget = &budget};
    void *first = jb_take(&arena, 5, JB_MIB);
    jb_arena_release(&arena);
    assert_ptr_equal(jb_take(&arena, 5, JB_MIB), first);
    jb_arena_release(&arena);
    assert_non_null(jb_take(&arena, 6, JB_MIB));
    assert_int_equal(budget.idle, 0);
    jb_arena_release(&arena);
    jb_budget_trim(&budget);
}

static bool is_mapped(void *page) {
    unsigned char resident = 0;
    return mincore(page, JB_PAGE, &resident) == 0;
}

TEST(blocks_that_share_a_mapping_are_given_back_one_by_one) {
    enum { BLOCKS = 40, STEP = 61 * JB_PAGE }; /* several mappings, and blocks too long for one */
    jb_budget budget = {.limit = JB_GIB};
    jb_arena arenas[2] = {{.budget = &budget}, {.budget = &budget}};
    unsigned char *blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = memset(jb_take(&arenas[i % 2], i + 1, STEP), (int)i, (i + 1) * STEP);
    assert_ptr_equal(blocks[1], blocks[0] + STEP);
    char *spare = budget.spare.start;
    assert_true(is_mapped(spare));

    jb_arena_release(&arenas[0]);
    jb_budget_trim(&budget);
    assert_false(is_mapped(spare));
    for (size_t i = 0; i < BLOCKS; i += 2) {
        assert_false(is_mapped(blocks[i]));
        assert_int_equal(blocks[i + 1][0], i + 1);
        assert_int_equal(blocks[i + 1][(i + 2) * STEP - 1], i + 1);
    }
    jb_arena_release(&arenas[1]);
    jb_budget_trim(&budget);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_sticks_until_the_arena_is_released),
        cmocka_unit_test(idle_memory_is_reused_and_never_passes_the_limit),
        cmocka_unit_test(blocks_that_share_a_mapping_are_given_back_one_by_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
