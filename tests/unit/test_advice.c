/* The advice on synthetic curves, whose picks are worked out here without the planner. */
#include "bench/advice.h"
#include "unit.h"

#include <math.h>

enum { MOST_SIZES = 14, CURVES = 20000, KIB = 1024, MIB = 1 << 20 };
enum { MERGE, BROADCAST };

typedef struct {
    jb_picks sizes[MOST_SIZES];
    int64_t bytes[MOST_SIZES];
    size_t count;
} curve;

static void add_size(curve *c, int64_t bytes, double broadcast, double merge, double noise) {
    c->bytes[c->count] = bytes;
    c->sizes[c->count++] =
        (jb_picks){{{-1, MERGE, false, true, {merge, merge * (1 - noise), merge * (1 + noise)}},
                    {bytes,
                     BROADCAST,
                     true,
                     true,
                     {broadcast, broadcast * (1 - noise), broadcast * (1 + noise)}}},
                   2};
}

static double uniform(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(*state >> 11) / 0x1p53;
}

/* Smooth or wild, with sizes that fact's bytes cap, that do not fit, and that were not timed. */
static curve random_curve(uint64_t *state) {
    curve c = {0};
    double bytes = exp2(4 + 24 * uniform(state)), crossing = exp2(4 + 30 * uniform(state));
    double fact = exp2(10 + 40 * uniform(state)), slope = uniform(state);
    double noise = 0.3 * uniform(state), wildness = uniform(state) < 0.3 ? 2 : noise;
    for (size_t left = 1 + (size_t)(uniform(state) * MOST_SIZES); left > 0; left--) {
        double ratio = pow(bytes / crossing, slope) * exp(wildness * (uniform(state) - 0.5));
        add_size(&c, (int64_t)fmin(bytes, fact), uniform(state) < 0.02 ? INFINITY : ratio, 1,
                 noise);
        c.sizes[c.count - 1].picks[BROADCAST].is_timed = uniform(state) > 0.03;
        bytes *= 1 + 3 * uniform(state);
    }
    return c;
}

static void following_it_is_never_slower(void **unused) {
    (void)unused;
    uint64_t state = 1;
    size_t seen[JB_TIE + 1] = {0}, changes = 0;
    for (size_t i = 0; i < CURVES; i++) {
        curve c = random_curve(&state);
        int64_t old = uniform(&state) < 0.1 ? -1 : (int64_t)exp2(34 * uniform(&state));
        jb_advice advice = jb_advise(c.sizes, c.count, old);
        seen[advice.grounds]++;
        if (advice.grounds >= JB_THRESHOLD_IS_IDLE || advice.threshold == old)
            continue;
        changes++;
        bool gains = false;
        for (size_t j = 0; j < c.count; j++) {
            const jb_pick *before = &c.sizes[j].picks[c.bytes[j] <= old],
                          *after = &c.sizes[j].picks[c.bytes[j] <= advice.threshold];
            assert_true(before == after || (before->is_timed && after->is_timed &&
                                            after->seconds.low <= before->seconds.high));
            gains |= after->seconds.high < before->seconds.low;
        }
        assert_true(advice.threshold >= 0);
        if (advice.grounds == JB_AT_THE_CROSSING)
            assert_between((double)advice.threshold, (double)advice.low, (double)advice.high - 1);
        else
            assert_true(gains);
    }
    assert_true(changes > CURVES / 10);
    assert_true(seen[JB_AT_THE_CROSSING] && seen[JB_EVIDENCE_CONFLICTS] && seen[JB_TIE]);
}

static void a_clean_crossing_is_found(void **unused) {
    (void)unused;
    uint64_t state = 2;
    for (size_t i = 0; i < CURVES / 10; i++) {
        double crossing = exp2(18 + 8 * uniform(&state));
        curve c = {0};
        for (int64_t bytes = (int64_t)64 * KIB; bytes <= (int64_t)256 * MIB; bytes *= 2)
            add_size(&c, bytes, sqrt((double)bytes / crossing), 1, 0.05);
        jb_advice advice = jb_advise(c.sizes, c.count, (int64_t)10 * MIB);
        assert_int_equal(advice.grounds, JB_AT_THE_CROSSING);
        assert_true(fabs((double)advice.threshold / crossing - 1) <= 0.1001);
        assert_int_equal(advice.threshold % KIB, 0);
    }
}

static void one_size_moves_it_no_further_than_that_size(void **unused) {
    (void)unused;
    const struct {
        int64_t kib;
        double broadcast;
        int64_t advised_kib;
    } cases[] = {{65536, 3, 10240}, {23, 0.3, 10240}, {65536, 0.3, 65536}, {1024, 3, 1000}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        curve c = {0};
        add_size(&c, cases[i].kib * KIB, cases[i].broadcast, 1, 0.1);
        jb_advice advice = jb_advise(c.sizes, c.count, (int64_t)10 * MIB);
        assert_int_equal(advice.grounds, JB_NEAREST_THAT_AGREES);
        assert_int_equal(advice.threshold, cases[i].advised_kib * KIB);
    }
}

static curve random_plans(uint64_t *state) {
    curve c = {.count = 1 + (size_t)(uniform(state) * 3)};
    for (jb_picks *size = c.sizes; size < c.sizes + c.count; size++) {
        size->count = 1 + (size_t)(uniform(state) * 6);
        for (int64_t i = 0, from = -1; i < (int64_t)size->count; i++) {
            double seconds = exp2(2 * uniform(state)), noise = 0.2 * uniform(state);
            size->picks[i] = (jb_pick){
                from, (int)i, false, true, {seconds, seconds * (1 - noise), seconds * (1 + noise)}};
            from += (int64_t)exp2(26 * uniform(state));
        }
    }
    return c;
}

static void among_plans_it_is_never_slower_and_for_one_size_the_fastest(void **unused) {
    (void)unused;
    uint64_t state = 1;
    size_t changes = 0;
    for (size_t i = 0; i < CURVES; i++) {
        curve c = random_plans(&state);
        int64_t old = (int64_t)exp2(26 * uniform(&state)) - 2,
                advised = jb_advise_among_plans(c.sizes, c.count, old);
        changes += advised != old;
        assert_true(advised >= -1);
        const jb_pick *fastest = NULL;
        for (const jb_picks *size = c.sizes; size < c.sizes + c.count; size++)
            assert_false(jb_is_clearly_faster(jb_pick_at(size, old)->seconds,
                                              jb_pick_at(size, advised)->seconds));
        for (const jb_pick *pick = c.sizes->picks; pick < c.sizes->picks + c.sizes->count; pick++)
            if (jb_is_clearly_faster(pick->seconds, jb_pick_at(c.sizes, old)->seconds) &&
                (!fastest || pick->seconds.median < fastest->seconds.median))
                fastest = pick;
        if (c.count == 1 && fastest)
            assert_false(
                jb_is_clearly_faster(fastest->seconds, jb_pick_at(c.sizes, advised)->seconds));
    }
    assert_true(changes >= CURVES / 10 && changes <= CURVES - CURVES / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(following_it_is_never_slower),
        cmocka_unit_test(among_plans_it_is_never_slower_and_for_one_size_the_fastest),
        cmocka_unit_test(a_clean_crossing_is_found),
        cmocka_unit_test(one_size_moves_it_no_further_than_that_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
