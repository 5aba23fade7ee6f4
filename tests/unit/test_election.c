/* Which keys are hot, on jobs of any size. */
#include "base/numbers.h"
#include "plan/election.h"
#include "unit.h"

static const uint64_t rank_counts[] = {1, 2, 3, 8, 48, 64, 1000, 1024, 4096, 16384};

static jb_vote vote_on(uint64_t ranks, double left_share, double right_share, bool is_outlier) {
    const uint64_t sampled = 65536 * ranks;
    jb_electorate electorate = {ranks, {ranks << 26, ranks << 24}, {sampled, sampled}};
    uint64_t hits[JB_SIDES] = {(uint64_t)(left_share * (double)sampled),
                               (uint64_t)(right_share * (double)sampled)};
    return jb_vote_on(&electorate, hits, is_outlier);
}

TEST(a_key_is_hot_by_its_part_of_one_ranks_load) {
    for (size_t i = 0; i < JB_COUNT_OF(rank_counts); i++) {
        uint64_t ranks = rank_counts[i];
        double fair = 1 / (double)ranks;
        jb_vote left = vote_on(ranks, fair, 0, false), right = vote_on(ranks, 0, fair, false);
        assert_true(left.is_hot && left.side == JB_LEFT);
        assert_true(right.is_hot && right.side == JB_RIGHT);
        assert_false(vote_on(ranks, fair / 100, 0, false).is_hot);
        assert_true(jb_most_nominations(ranks) > 0);
    }
}

TEST(an_outlier_is_hot_only_where_copying_its_partners_moves_less) {
    assert_true(vote_on(8, 0.001, 0, true).is_hot);
    assert_false(vote_on(8, 0.001, 0.001, true).is_hot);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_is_hot_by_its_part_of_one_ranks_load),
        cmocka_unit_test(an_outlier_is_hot_only_where_copying_its_partners_moves_less),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
