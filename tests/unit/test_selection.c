/* The kernels that select rows and do arithmetic, in every variant, against plain loops. */
#include "base/numbers.h"
#include "kernel/kernels.h"
#include "unit.h"

#include <string.h>

enum { N = JB_BATCH_ROWS, SPAN = 5000 };

static const size_t counts[] = {0, 1, 15, 16, 17, 65, 500, N};
static const jb_kernels *variant;

static uint64_t next_random(void) {
    static uint64_t counter;
    return jb_scramble(++counter);
}

/* Values near `centre`, in a lane of that width, and every row or about half of them. */
typedef struct {
    int64_t values[N];
    uint64_t lane[N];
    uint32_t rows[JB_PICKS_SIZE], kept[JB_PICKS_SIZE];
    const uint32_t *picks;
    size_t count;
} sample;

static void fill(sample *s, size_t width, int64_t centre, int64_t spread, size_t rows,
                 bool is_picked) {
    s->count = 0;
    s->picks = is_picked ? s->rows : NULL;
    for (size_t i = 0; i < rows; i++) {
        s->values[i] = centre - spread + (int64_t)(next_random() % (uint64_t)(2 * spread));
        memcpy((char *)s->lane + i * width, &s->values[i], width);
        if (!is_picked || next_random() % 2)
            s->rows[s->count++] = (uint32_t)i;
    }
}

static void expect_kept(const sample *s, size_t kept, const bool passes[N]) {
    size_t expected = 0;
    for (size_t i = 0; i < s->count; i++)
        if (passes[s->rows[i]])
            assert_int_equal(s->kept[expected++], s->rows[i]);
    assert_int_equal(kept, expected);
}

static void ranges_and_widening(void **unused) {
    (void)unused;
    static sample s;
    for (size_t trial = 0; trial < 8 * JB_COUNT_OF(counts); trial++) {
        size_t width = (size_t)1 << trial % 4;
        fill(&s, width, 0, 100, counts[trial / 8], trial & 4);
        bool passes[N];
        for (size_t i = 0; i < N; i++)
            passes[i] = s.values[i] >= -20 && s.values[i] <= 30;
        expect_kept(&s,
                    variant->select_range(&(jb_item_range){width, (uint64_t)-20, 50}, s.lane,
                                          s.picks, s.count, s.kept),
                    passes);
        int64_t wide[N];
        variant->widen(s.lane, width, true, s.picks, s.count, wide);
        for (size_t i = 0; i < s.count; i++)
            assert_int_equal(wide[i], s.values[s.rows[i]]);
    }
}

static void an_exact_filter_keeps_its_keys_alone(void **unused) {
    (void)unused;
    static sample s;
    uint64_t words[SPAN / 64 + 2] = {0};
    for (size_t bit = 0; bit <= SPAN; bit += 3)
        words[bit / 64] |= (uint64_t)1 << bit % 64;
    jb_key_filter filter = {words, JB_COUNT_OF(words), true, (uint64_t)-1000, SPAN};
    for (size_t trial = 0; trial < 4 * JB_COUNT_OF(counts); trial++) {
        size_t width = trial % 2 ? 4 : 8;
        fill(&s, width, 1500, SPAN, counts[trial / 4], trial & 2);
        bool passes[N];
        for (size_t i = 0; i < N; i++)
            passes[i] =
                s.values[i] >= -1000 && s.values[i] <= SPAN - 1000 && (s.values[i] + 1000) % 3 == 0;
        expect_kept(&s, variant->sieve_keys(&filter, s.lane, width, s.picks, s.count, s.kept),
                    passes);
    }
}

static void a_bloom_filter_keeps_its_codes_and_few_others(void **unused) {
    (void)unused;
    static sample s;
    uint64_t words[N / 8] = {0}, codes[N];
    jb_key_filter filter = {.words = words, .word_count = JB_COUNT_OF(words)};
    for (size_t i = 0; i < N; i++) {
        codes[i] = next_random();
        *jb_bloom_word(&filter, codes[i]) |= i % 2 ? jb_bloom_bits(codes[i]) : 0;
    }
    bool passes[N];
    for (size_t i = 0; i < N; i++)
        passes[i] = (~*jb_bloom_word(&filter, codes[i]) & jb_bloom_bits(codes[i])) == 0;
    for (size_t trial = 0; trial < JB_COUNT_OF(counts); trial++) {
        fill(&s, 8, 0, 1, counts[trial], false);
        size_t kept = variant->sieve_codes(&filter, codes, s.count, s.kept);
        expect_kept(&s, kept, passes);
        assert_true(kept >= s.count / 2 && kept <= s.count / 2 + N / 32);

        uint64_t keys[N], marked[N / 64] = {0};
        variant->unmix(codes, NULL, N, keys);
        variant->mark_in_bloom(&filter, &(jb_lookup){keys, 1, s.count, .is_unmixed = true}, marked);
        for (size_t i = 0; i < N; i++)
            assert_int_equal(jb_bit(marked, i), i < s.count && passes[i]);
        assert_int_equal(variant->count_bits(marked, JB_COUNT_OF(marked)), kept);
    }
}

static void a_sketch_keeps_its_keys_and_few_others(void **unused) {
    (void)unused;
    static sample s;
    uint8_t bytes[1 << 12] = {0};
    jb_key_sketch sketch = {bytes, 12};
    uint64_t keys[N];
    for (size_t i = 0; i < N; i++) {
        keys[i] = i % 3 ? next_random() : i << i % 50;
        *jb_sketch_byte(&sketch, keys[i]) |= i % 8 == 0;
    }
    bool passes[N];
    for (size_t i = 0; i < N; i++)
        passes[i] = *jb_sketch_byte(&sketch, keys[i]);
    for (size_t trial = 0; trial < JB_COUNT_OF(counts); trial++) {
        fill(&s, 8, 0, 1, counts[trial], false);
        jb_lookup lookup = {.codes = keys, .stride = 1, .count = s.count};
        size_t kept = variant->sieve_by_sketch(&sketch, &lookup, s.kept);
        expect_kept(&s, kept, passes);
        assert_true(kept >= s.count / 8 && kept <= s.count / 8 + N / 16);
    }
}

static void filling_a_bloom_filter_sets_the_bits_of_its_codes_alone(void **unused) {
    (void)unused;
    static uint64_t rows[3 * N];
    for (size_t trial = 0; trial < 3 * JB_COUNT_OF(counts); trial++) {
        uint64_t words[N / 8] = {0}, expected[N / 8] = {0};
        jb_lookup lookup = {.codes = rows, .stride = 1 + trial % 3, .count = counts[trial / 3]};
        for (size_t i = 0; i < JB_COUNT_OF(rows); i++)
            rows[i] = next_random();
        for (size_t i = 0; i < lookup.count; i++)
            jb_bloom_add(&(jb_key_filter){.words = expected, .word_count = N / 8},
                         rows[i * lookup.stride]);
        variant->add_to_bloom(&(jb_key_filter){.words = words, .word_count = N / 8}, &lookup);
        assert_memory_equal(words, expected, sizeof words);
    }
}

static void arithmetic_is_exact_or_says_that_it_overflows(void **unused) {
    (void)unused;
    for (size_t trial = 0; trial < 3000; trial++) {
        jb_arithmetic op = (jb_arithmetic)(trial % 3);
        int64_t a[40], b[40], out[40];
        __int128 exact[40];
        size_t count = 1 + trial % 40, large = next_random() % count;
        bool fits = true;
        for (size_t i = 0; i < count; i++) {
            a[i] = (int64_t)next_random() >> (i == large ? trial / 3 % 2 * 30 : 40);
            b[i] = (int64_t)next_random() >> (i == large ? trial / 3 % 2 * 30 : 40);
            exact[i] = op == JB_ADDITION      ? (__int128)a[i] + b[i]
                       : op == JB_SUBTRACTION ? (__int128)a[i] - b[i]
                                              : (__int128)a[i] * b[i];
            fits &= exact[i] == (int64_t)exact[i];
        }
        assert_int_equal(variant->calculate(op, a, b, count, out), fits);
        for (size_t i = 0; fits && i < count; i++)
            assert_int_equal(out[i], (int64_t)exact[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_and_widening),
        cmocka_unit_test(an_exact_filter_keeps_its_keys_alone),
        cmocka_unit_test(a_bloom_filter_keeps_its_codes_and_few_others),
        cmocka_unit_test(a_sketch_keeps_its_keys_and_few_others),
        cmocka_unit_test(filling_a_bloom_filter_sets_the_bits_of_its_codes_alone),
        cmocka_unit_test(arithmetic_is_exact_or_says_that_it_overflows)};
    int failures = 0;
    for (jb_simd simd = JB_SIMD_PORTABLE; simd < JB_SIMD_CHOICES; simd++) {
        variant = jb_kernels_for(simd);
        if (variant)
            failures += cmocka_run_group_tests_name(variant->name, tests, NULL, NULL);
    }
    return failures;
}
