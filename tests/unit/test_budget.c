#include "base/memory.h"
#include "base/numbers.h"
#include "unit.h"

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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_sticks_until_the_arena_is_released),
        cmocka_unit_test(idle_memory_is_reused_and_never_passes_the_limit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
