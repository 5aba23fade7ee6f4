/* Sizes, counts and conditions as users write them. */
#include "base/numbers.h"
#include "base/units.h"
#include "expr/condition.h"
#include "unit.h"

TEST(sizes) {
    const char *const ten_mebibytes[] = {"10485760", "10MiB",     "10mb",
                                         "10M",      "10240 KiB", "0.009765625g"};
    const char *const wrong[] = {"", "MiB", "-1", "1e30", "0x10", "inf", "nan", "10MiBs", "1,5M"};
    uint64_t bytes = 0;
    for (size_t i = 0; i < JB_COUNT_OF(ten_mebibytes); i++) {
        assert_true(jb_parse_size(ten_mebibytes[i], &bytes));
        assert_int_equal(bytes, 10 * JB_MIB);
    }
    for (size_t i = 0; i < JB_COUNT_OF(wrong); i++)
        assert_false(jb_parse_size(wrong[i], &bytes));
}

TEST(counts) {
    uint64_t count = 0;
    assert_true(jb_parse_count("64Mi", &count) && count == 67108864);
    assert_true(jb_parse_count("1e8", &count) && count == 100000000);
    assert_true(jb_parse_count("9007199254740993", &count) && count == 9007199254740993U);
    assert_false(jb_parse_count("1.5", &count));
    assert_false(jb_parse_count("64MiB", &count));
}

TEST(join_conditions) {
    jb_condition on;
    assert_int_equal(jb_parse_join_condition(" order id , \"a<\"\"b\" >= end", &on), JB_OK);
    assert_int_equal(on.count, 2);
    assert_true(on.terms[0].bare_name);
    assert_string_equal(on.terms[0].right, "order id");
    assert_string_equal(on.terms[1].left, "a<\"b");
    assert_int_equal(on.terms[1].op, JB_GREATER_EQUAL);
    jb_condition_free(&on);

    const char *const wrong[] = {"", "a,", "=b", "a=b=c", "\"a", "a!b", "a=<b"};
    for (size_t i = 0; i < JB_COUNT_OF(wrong); i++) {
        assert_int_equal(jb_parse_join_condition(wrong[i], &on), JB_USAGE);
        jb_condition_free(&on);
    }
}

TEST(filters) {
    jb_condition filter;
    assert_int_equal(jb_parse_filter("name='O''Neil, Jr',city!=New York,note=''", &filter), JB_OK);
    assert_string_equal(filter.terms[0].right, "O'Neil, Jr");
    assert_string_equal(filter.terms[1].right, "New York");
    assert_string_equal(filter.terms[2].right, "");
    jb_condition_free(&filter);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(sizes), cmocka_unit_test(counts),
                                       cmocka_unit_test(join_conditions),
                                       cmocka_unit_test(filters)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
