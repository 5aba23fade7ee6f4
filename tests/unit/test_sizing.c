/* What a shuffle would decide on jobs of any size. */
#include "base/numbers.h"
#include "plan/bloom.h"
#include "plan/shuffle_sizes.h"
#include "unit.h"

static const uint64_t rank_counts[] = {1, 2, 3, 8, 48, 64, 1000, 1024, 4096, 16384};

static jb_machine machine_of(uint64_t ranks) {
    return (jb_machine){.ranks = ranks,
                        .nodes = jb_divide_up(ranks, 64),
                        .fullest_node = jb_min(ranks, 64),
                        .emptiest_node = (ranks - 1) % 64 + 1,
                        .overlaps = true,
                        .l2_bytes = JB_MIB,
                        .l3_bytes = 4 * JB_MIB};
}

static jb_shuffle_shape shape_of(uint64_t ranks, uint64_t rows_per_rank, size_t words) {
    return (jb_shuffle_shape){.rows = {ranks * rows_per_rank, ranks * rows_per_rank / 4},
                              .words = {words, 2},
                              .batch_rows = 1024,
                              .build_side = JB_RIGHT,
                              .sorts_both = true};
}

static void check_sizes(uint64_t ranks, uint64_t rows_per_rank, size_t words, uint64_t room) {
    jb_machine machine = machine_of(ranks);
    jb_shuffle_shape shape = shape_of(ranks, rows_per_rank, words);
    jb_shuffle_sizes sizes = jb_size_shuffle(&machine, &shape, room);
    assert_true(jb_shuffle_fixed_bytes(&machine, &sizes) + sizes.page_allowance <= room);
    assert_true(sizes.page_allowance >= room / 8);
    assert_true(sizes.slot_bytes >= 8 * words);
    assert_true(sizes.slot_bytes * ranks / 8 <= INT32_MAX);
    assert_true(sizes.page_bytes >= 8 * words && sizes.page_bytes <= sizes.slab_bytes);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        jb_chunk_size chunk = sizes.chunks[side];
        assert_true(8 * shape.words[side] * chunk.rows <= chunk.stride);
        assert_true((ranks * chunk.stride << chunk.partition_bits) <= 2 * machine.l2_bytes);
    }
}

TEST(a_shuffle_fits_its_room_at_any_rank_count) {
    for (size_t i = 0; i < JB_COUNT_OF(rank_counts); i++)
        for (uint64_t rows = 100; rows < 50000000; rows *= 7)
            for (size_t words = 2; words < 100; words *= 3)
                for (uint64_t room = 256 * JB_MIB; room <= 64 * JB_GIB; room *= 4)
                    check_sizes(rank_counts[i], rows, words, room);
}

TEST(partitions_follow_a_ranks_rows_and_not_the_rank_count) {
    for (size_t i = 0; i < JB_COUNT_OF(rank_counts); i++) {
        jb_machine machine = machine_of(rank_counts[i]);
        jb_shuffle_shape shape = shape_of(rank_counts[i], 4 * JB_MIB, 2);
        /* 64 MiB, with as much again to sort into, in three quarters of 1 MiB at a time. */
        assert_int_equal(jb_size_shuffle(&machine, &shape, 2 * JB_GIB).partition_bits, 8);
    }
}

TEST(messages_stay_long_and_buffers_bounded_on_many_nodes) {
    for (uint64_t ranks = 1024; ranks <= 16384; ranks *= 2) {
        jb_machine machine = machine_of(ranks);
        jb_shuffle_shape shape = shape_of(ranks, 64 * JB_MIB, 2);
        jb_shuffle_sizes sizes = jb_size_shuffle(&machine, &shape, 2 * JB_GIB);
        assert_int_equal(sizes.exchange, JB_EXCHANGE_NODE);
        assert_true(sizes.overlaps);
        assert_true(sizes.slot_bytes * machine.fullest_node >= 256 * JB_KIB);
        assert_true(5 * sizes.slot_bytes * ranks <= JB_GIB / 2);
    }
}

TEST(chunks_are_by_partition_on_few_ranks_and_by_rank_on_many) {
    const struct {
        uint64_t ranks, rows;
        bool has_chunks, by_partition;
    } cases[] = {{2, 8 * JB_MIB, true, true},     {32, 8 * JB_MIB, false, false},
                 {64, 8 * JB_MIB, true, false},   {1024, 8 * JB_MIB, true, false},
                 {64, 16 * JB_KIB, false, false}, {16384, 8 * JB_MIB, false, false}};
    for (size_t i = 0; i < JB_COUNT_OF(cases); i++) {
        jb_machine machine = machine_of(cases[i].ranks);
        jb_shuffle_shape shape = shape_of(cases[i].ranks, cases[i].rows, 2);
        jb_chunk_size chunk = jb_size_shuffle(&machine, &shape, 2 * JB_GIB).chunks[JB_LEFT];
        assert_int_equal(chunk.rows > 0, cases[i].has_chunks);
        assert_int_equal(chunk.partition_bits > 0, cases[i].by_partition);
    }
}

TEST(cold_keys_are_filtered_only_where_the_filter_is_light_beside_a_ranks_rows) {
    const uint64_t rows = 1024 * JB_MIB, keys = rows / 10;
    assert_int_equal(jb_cold_filter_bytes(keys, rows, 16, 16, JB_GIB), jb_round_up(keys, 8));
    assert_int_equal(jb_cold_filter_bytes(keys, rows, 16, 16384, JB_GIB), 0);
    assert_int_equal(jb_cold_filter_bytes(keys, rows, 16, 16, JB_MIB), 0);
    assert_int_equal(jb_cold_filter_bytes(2 * rows, rows, 16, 2, 8 * JB_GIB), 0);
    assert_int_equal(jb_cold_filter_bytes(100, 100000, 16, 2, JB_GIB), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shuffle_fits_its_room_at_any_rank_count),
        cmocka_unit_test(messages_stay_long_and_buffers_bounded_on_many_nodes),
        cmocka_unit_test(partitions_follow_a_ranks_rows_and_not_the_rank_count),
        cmocka_unit_test(chunks_are_by_partition_on_few_ranks_and_by_rank_on_many),
        cmocka_unit_test(cold_keys_are_filtered_only_where_the_filter_is_light_beside_a_ranks_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
