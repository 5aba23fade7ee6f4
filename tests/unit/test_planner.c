/* The rules against 900 plans that Spark 4.1.2 chose. */
#include "base/words.h"
#include "plan/planner.h"
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    HOW,
    CONDITION,
    FACT_BYTES,
    DIM_BYTES,
    THRESHOLD,
    PREFERS,
    RANKS,
    HINTS,
    STRATEGY,
    SIDE,
    FIELDS
};

static int number_of(const char *word, const char *const *words, size_t count) {
    int number = 0;
    assert_int_equal(jb_choose_word("word", word, words, count, &number), JB_OK);
    return number;
}

static jb_situation situation_of(char **fields) {
    jb_situation situation = {
        .how = (jb_join_type)number_of(fields[HOW], jb_join_type_names, JB_JOIN_TYPES),
        .has_equality = strcmp(fields[CONDITION], "equi") == 0,
        .bytes = {strtoull(fields[FACT_BYTES], NULL, 10), strtoull(fields[DIM_BYTES], NULL, 10)},
        .threshold = strtoll(fields[THRESHOLD], NULL, 10),
        .prefer_sort_merge = strcmp(fields[PREFERS], "true") == 0,
        .ranks = strtoull(fields[RANKS], NULL, 10),
    };
    for (char *rest = fields[HINTS]; rest && *rest;) {
        int hint = number_of(strsep(&rest, ":"), jb_hint_names, JB_HINTS);
        situation.hints[hint][number_of(strsep(&rest, " "), jb_side_names, JB_SIDES)] = true;
    }
    return situation;
}

TEST(agrees_with_spark) {
    FILE *file = fopen(JB_TEST_DATA "/spark-planner.csv", "r");
    assert_non_null(file);
    char line[256];
    int rows = 0;
    assert_non_null(fgets(line, sizeof line, file));
    for (; fgets(line, sizeof line, file); rows++) {
        char *fields[FIELDS], *rest = line;
        for (int i = 0; i < FIELDS; i++)
            fields[i] = strsep(&rest, ",\r\n");
        jb_situation situation = situation_of(fields);
        jb_plan plan = jb_plan_by_rules(&situation);
        const char *side = jb_has_build_side(plan.strategy) ? jb_side_names[plan.build_side] : "";
        if (strcmp(jb_strategy_names[plan.strategy], fields[STRATEGY]) != 0 ||
            strcmp(side, fields[SIDE]) != 0)
            fail_msg("line %d: %s %s (%s)", rows + 2, jb_strategy_names[plan.strategy], side,
                     plan.reason);
    }
    fclose(file);
    assert_int_equal(rows, 900);
}

TEST(a_side_that_is_too_big_gives_way_to_the_other) {
    jb_situation situation = {
        .has_equality = true, .bytes = {100, 50}, .threshold = 100, .ranks = 2};
    situation.too_big[JB_DIM] = situation.hints[JB_HINT_BROADCAST][JB_DIM] = true;
    jb_plan plan = jb_plan_by_rules(&situation);
    assert_int_equal(plan.strategy, JB_BROADCAST_HASH);
    assert_int_equal(plan.build_side, JB_FACT);
    assert_non_null(
        strstr(jb_why_hint_ignored(&situation, &plan, JB_HINT_BROADCAST, JB_DIM), "memory"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_spark),
        cmocka_unit_test(a_side_that_is_too_big_gives_way_to_the_other)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
