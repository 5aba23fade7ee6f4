/* Which keys are hot, on jobs of any size. */
#include "base/numbers.h"
#include "join/code_set.h"
#include "plan/election.h"
#include "unit.h"

#include <math.h>
#include <stdlib.h>

static const uint64_t rank_counts[] = {1, 2, 3, 8, 48, 64, 1000, 1024, 4096, 16384};
static const bool calm[JB_SIDES] = {false, false};

enum { SAMPLE = 1024 }; /* a rank's smallest */

static uint64_t draws;

static double uniform(void) {
    return ((double)(jb_scramble(++draws * 0x9e3779b97f4a7c15U) >> 11) + 0.5) * 0x1p-53;
}

static uint64_t poisson(double mean) {
    if (mean > 100)
        return (uint64_t)(mean + sqrt(-2 * mean * log(uniform())) * cos(2 * M_PI * uniform()));
    uint64_t count = 0;
    double product = uniform(), limit = exp(-mean);
    for (; product > limit; count++)
        product *= uniform();
    return count;
}

/* Whether a key is hot, given its parts of a rank's fair load, and with or without a heavy key. */
static bool is_hot(uint64_t ranks, double left, double right, bool is_outlier, bool beside_heavy) {
    const uint64_t sample = 65536, codes[] = {1, 2};
    jb_electorate electorate = {
        ranks, {ranks << 26, ranks << 24}, {sample * ranks, sample * ranks}, {false}};
    jb_key_counts counts[] = {
        {{(uint64_t)(left * (double)sample), (uint64_t)(right * (double)sample)}, is_outlier},
        {{sample, 0}, 0}};
    jb_hot_key elected[2];
    size_t count = jb_elect(&electorate, codes, counts, 1U + beside_heavy, elected);
    if (count == beside_heavy)
        return false;
    assert_int_equal(elected[count - 1].code, 1);
    assert_int_equal(elected[count - 1].side, 4 * left < right ? JB_RIGHT : JB_LEFT);
    return true;
}

TEST(a_key_is_hot_by_its_part_of_one_ranks_load) {
    for (size_t i = 0; i < JB_COUNT_OF(rank_counts); i++) {
        uint64_t ranks = rank_counts[i];
        assert_true(is_hot(ranks, 0.25, 0, false, false));
        assert_true(is_hot(ranks, 0, 0.25, false, false));
        assert_false(is_hot(ranks, 0.1, 0, false, false));
        assert_int_equal(is_hot(ranks, 0.1, 0, false, true), ranks >= 8);
        assert_false(is_hot(ranks, 0.1, 0.2, false, true));
        assert_false(is_hot(ranks, 0.01, 0, false, true));
    }
}

TEST(an_outlier_is_hot_only_where_copying_its_partners_moves_less) {
    assert_true(is_hot(8, 0.008, 0, true, false));
    assert_false(is_hot(8, 0.008, 0.008, true, false));
}

/* Plays every rank's part in a tally. */
static void tally(uint64_t ranks, jb_ballots *held) {
    jb_ballot *mine = jb_new(held->room, sizeof *mine), *theirs = jb_new(held->room, sizeof *mine);
    for (unsigned step = 0; step < jb_tally_steps(ranks); step++) {
        for (uint64_t rank = 0; rank < ranks; rank++) {
            uint64_t partner = jb_tally_partner(ranks, rank, step);
            assert_int_equal(jb_tally_partner(ranks, partner, step), rank);
            if (partner <= rank)
                continue;
            size_t sent = jb_hand_over(ranks, rank, step, &held[rank], mine);
            size_t received = jb_hand_over(ranks, partner, step, &held[partner], theirs);
            jb_add_ballots(&held[rank], theirs, received);
            jb_add_ballots(&held[partner], mine, sent);
        }
    }
    free(theirs);
    free(mine);
}

/* Each rank votes for key 0, for one that 7 ranks share, and for one of its own. */
TEST(each_keys_total_ends_on_one_rank_in_little_room) {
    enum { ROOM = 24, SHARERS = 7 };
    for (size_t i = 0; i < JB_COUNT_OF(rank_counts); i++) {
        uint64_t ranks = rank_counts[i], keys = 0;
        jb_ballots *held = jb_new(ranks, sizeof *held);
        for (uint64_t rank = 0; rank < ranks; rank++) {
            held[rank] = (jb_ballots){jb_new(2 * (size_t)ROOM, sizeof(jb_ballot)), 0, ROOM};
            jb_ballot cast[] = {
                {0, {1, 9}, 2}, {1 + rank / SHARERS, {1, 0}, 0}, {ranks + 1 + rank, {1, 0}, 0}};
            jb_add_ballots(&held[rank], cast, JB_COUNT_OF(cast));
        }
        tally(ranks, held);
        for (uint64_t rank = 0; rank < ranks; rank++) {
            for (size_t at = 0; at < held[rank].count; at++, keys++) {
                jb_ballot total = held[rank].items[at];
                uint64_t voters = total.code == 0 ? ranks
                                  : total.code > ranks
                                      ? 1
                                      : jb_min(SHARERS, ranks - (total.code - 1) * SHARERS);
                assert_int_equal(total.votes[JB_LEFT], voters);
                assert_int_equal(total.votes[JB_RIGHT],
                                 total.code ? 0 : jb_min(9 * ranks, UINT16_MAX));
                assert_int_equal(total.outlier_hits, total.code ? 0 : 2 * ranks);
            }
            free(held[rank].items);
        }
        assert_int_equal(keys, 1 + jb_divide_up(ranks, SHARERS) + ranks);
        assert_true(jb_tally_steps(ranks) <= 1 + jb_bits_for(ranks));
        free(held);
    }
}

TEST(the_first_poll_is_small_and_tells_a_heavy_key_from_uniform_ones) {
    for (size_t i = 0; i < JB_COUNT_OF(rank_counts); i++) {
        uint64_t ranks = rank_counts[i], missed = 0, mistaken = 0;
        jb_electorate electorate = {ranks, {ranks << 12, 0}, {SAMPLE * ranks, 0}, {false}};
        jb_poll poll = jb_plan_poll(&electorate, calm);
        uint64_t votes = SAMPLE / poll.strides[JB_LEFT];
        assert_true(votes <= 128 && poll.room <= 4096);
        for (int trial = 0; trial < 1000; trial++) {
            jb_ballot heavy = {.votes = {(uint16_t)poisson((double)votes / 3)}};
            missed += !jb_is_nominated(&poll, &heavy);
        }
        for (uint64_t key = 0; key < 64 * ranks; key++) {
            jb_ballot light = {.votes = {(uint16_t)poisson((double)votes / 64)}};
            mistaken += jb_is_nominated(&poll, &light);
        }
        assert_true(missed <= 1 && mistaken == 0);
    }
}

/* A model of a job: each key's votes and hits are drawn from its share, and it goes to a teller and
 * an owner by its code. Returns the largest load over the mean, had the elected keys stayed put. */
static double zipf_imbalance(uint64_t ranks, size_t keys, double exponent) {
    double *shares = jb_new(keys, sizeof *shares), sum = 0, hot_share = 0, most = 0;
    for (size_t key = 0; key < keys; key++)
        sum += shares[key] = pow((double)key + 1, -exponent);
    jb_electorate electorate = {ranks, {ranks << 20, keys}, {SAMPLE * ranks, keys}, {false}};
    jb_poll poll = jb_plan_poll(&electorate, (bool[]){true, false});
    assert_true(poll.room <= 8192);

    uint64_t *codes = jb_new(keys, sizeof *codes), *told = jb_new(ranks, sizeof *told);
    jb_key_counts *counts = jb_new(keys, sizeof *counts);
    size_t count = 0;
    for (size_t key = 0; key < keys; key++) {
        double hits = shares[key] / sum * (double)electorate.sampled[JB_LEFT];
        double voting = hits / (double)poll.strides[JB_LEFT];
        uint64_t votes = poisson(voting), teller = jb_scramble(key) % jb_tellers(ranks);
        if (jb_is_nominated(&poll, &(jb_ballot){.votes = {(uint16_t)jb_min(votes, UINT16_MAX)}}) &&
            told[teller]++ < jb_most_nominations(&electorate)) {
            codes[count] = key;
            counts[count++] = (jb_key_counts){{votes + poisson(hits - voting), 1}, 0};
        }
    }
    jb_hot_key *elected = jb_new(count, sizeof *elected);
    for (size_t i = jb_elect(&electorate, codes, counts, count, elected); i-- > 0;) {
        hot_share += shares[elected[i].code];
        shares[elected[i].code] = 0;
    }
    double *loads = jb_new(ranks, sizeof *loads);
    for (size_t key = 0; key < keys; key++)
        most = fmax(most, loads[jb_scramble(~key) % ranks] += shares[key]);
    void *used[] = {loads, elected, counts, told, codes, shares};
    for (size_t i = 0; i < JB_COUNT_OF(used); i++)
        free(used[i]);
    return (most * (double)ranks + hot_share) / sum;
}

TEST(zipf_keys_are_balanced_at_any_rank_count) {
    for (size_t i = 0; i < JB_COUNT_OF(rank_counts); i++)
        for (size_t keys = 1 << 16; keys <= 1 << 20; keys *= 16)
            for (int quarters = 4; quarters <= 5; quarters++)
                assert_between(1000 * zipf_imbalance(rank_counts[i], keys, quarters / 4.0), 999,
                               1250);
}

static size_t count_members(const jb_code_set *set, const uint64_t *codes, size_t count) {
    size_t members = 0;
    for (size_t at = 0; at < count; at += JB_BATCH_ROWS) {
        uint64_t bits[JB_BATCH_ROWS / 64] = {0};
        jb_mark_codes(jb_kernels_for(JB_SIMD_AUTO), set, codes + at,
                      jb_min(count - at, JB_BATCH_ROWS), bits);
        for (size_t word = 0; word < JB_COUNT_OF(bits); word++)
            members += (size_t)__builtin_popcountll(bits[word]);
    }
    return members;
}

TEST(the_hot_set_holds_every_key_and_no_other) {
    size_t most = jb_most_hot_keys(&(jb_electorate){.ranks = 16384});
    uint64_t *codes = jb_new(2 * most, sizeof *codes);
    jb_budget budget = {.limit = 64 * JB_MIB};
    jb_arena arena = {.budget = &budget};
    for (size_t count = 1; count <= most; count += count < 128 ? 1 : count) {
        for (size_t i = 0; i < 2 * count; i++)
            codes[i] = i == count ? 0 : jb_scramble(++draws);
        jb_code_set set = jb_code_set_of(&arena, codes, count);
        assert_int_equal(count_members(&set, codes, count), count);
        assert_int_equal(count_members(&set, codes + count, count), 0);
        jb_arena_release(&arena);
    }
    for (size_t i = 0; i < 200; i++)
        codes[i] = jb_scramble(i) << 32; /* all in one bucket */
    jb_code_set crafted = jb_code_set_of(&arena, codes, 100);
    assert_int_equal(count_members(&crafted, codes, 10), 10);
    assert_int_equal(count_members(&crafted, codes + 100, 100), 0);
    jb_arena_release(&arena);
    jb_budget_trim(&budget);
    free(codes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_is_hot_by_its_part_of_one_ranks_load),
        cmocka_unit_test(an_outlier_is_hot_only_where_copying_its_partners_moves_less),
        cmocka_unit_test(each_keys_total_ends_on_one_rank_in_little_room),
        cmocka_unit_test(the_first_poll_is_small_and_tells_a_heavy_key_from_uniform_ones),
        cmocka_unit_test(zipf_keys_are_balanced_at_any_rank_count),
        cmocka_unit_test(the_hot_set_holds_every_key_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
