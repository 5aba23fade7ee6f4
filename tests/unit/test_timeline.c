#include "base/numbers.h"
#include "base/timeline.h"
#include "unit.h"

#include <math.h>

TEST(shortening_keeps_each_phases_total_and_the_place_of_a_long_span) {
    for (uint64_t seed = 1; seed <= 200; seed++) {
        size_t most = 1 + jb_scramble(seed) % 300, count = jb_scramble(~seed) % 20000;
        double totals[JB_PHASES] = {0}, now = 0, long_start = 0;
        jb_timeline timeline;
        jb_timeline_open(2 * most, &timeline);
        for (size_t i = 0; i <= count; i++) {
            uint64_t draw = jb_scramble(seed << 32 | i);
            bool is_long = i == count / 2;
            jb_phase phase = is_long ? JB_PHASE_WAIT : (jb_phase)(draw % JB_PHASE_WAIT);
            double seconds =
                is_long ? 100 : ldexp((double)(draw >> 60), -20 - (int)(draw >> 8 & 7));
            long_start = is_long ? now : long_start;
            now += seconds;
            totals[phase] += seconds;
            jb_timeline_add(&timeline, phase, seconds);
            assert_true(timeline.count < timeline.capacity);
        }
        jb_timeline kept = jb_timeline_shortened(&timeline, most);
        assert_true(kept.count >= 1 && kept.count <= jb_max(most, JB_PHASES));
        now = 0;
        for (const jb_span *span = kept.spans; span < kept.spans + kept.count; span++) {
            if (span->phase == JB_PHASE_WAIT && most > (size_t)4 * JB_PHASES)
                assert_true(now == long_start);
            now += span->seconds;
            totals[span->phase] -= span->seconds;
        }
        for (jb_phase phase = 0; phase < JB_PHASES; phase++)
            assert_true(totals[phase] == 0); /* sums of such few binary digits are exact */
        jb_timeline_close(&kept);
        jb_timeline_close(&timeline);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shortening_keeps_each_phases_total_and_the_place_of_a_long_span)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
