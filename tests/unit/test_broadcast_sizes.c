/* The pieces of a broadcast, from 1 to 16,384 ranks. */
#include "base/numbers.h"
#include "kernel/broadcast_sizes.h"
#include "unit.h"

TEST(pieces_are_bounded_and_grow_with_the_table) {
    for (uint64_t ranks = 1; ranks <= 16384; ranks++)
        for (uint64_t per_node = 1; per_node <= 128; per_node *= 2) {
            uint64_t nodes = jb_divide_up(ranks, per_node), before = 1;
            uint64_t most = jb_min(jb_broadcast_parties(ranks, nodes), JB_MOST_BROADCAST_PIECES);
            for (uint64_t bytes = 1; bytes <= 64 * JB_GIB; bytes *= 8) {
                uint64_t pieces = jb_broadcast_pieces(ranks, nodes, bytes);
                assert_true(pieces >= before && pieces <= most);
                before = pieces;
            }
            assert_int_equal(before, most);
        }
}

TEST(a_small_table_is_one_piece_however_many_ranks) {
    for (uint64_t nodes = 3; nodes <= 1024; nodes++)
        assert_int_equal(jb_broadcast_pieces(16 * nodes, nodes, 256 * JB_KIB), 1);
}

TEST(a_few_ranks_on_one_node_gather_nothing) {
    for (uint64_t ranks = 1; ranks <= 8; ranks++)
        assert_int_equal(jb_broadcast_pieces(ranks, 1, 0), ranks);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_are_bounded_and_grow_with_the_table),
        cmocka_unit_test(a_small_table_is_one_piece_however_many_ranks),
        cmocka_unit_test(a_few_ranks_on_one_node_gather_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
