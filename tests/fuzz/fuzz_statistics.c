/* Statistics files, and the estimates that are drawn from them. */
#include "fuzz.h"

#include "base/numbers.h"
#include "stats/statistics_json.h"

static void estimate_filters(const jb_table_statistics *statistics, char *column) {
    static char *const literals[] = {"0", "50", "-0.5", "inf", "18446744073709551615", "Oslo", ""};
    for (size_t i = 0; i < JB_COUNT_OF(literals); i++) {
        for (jb_operator op = JB_LESS; op <= JB_GREATER_EQUAL; op++) {
            jb_term terms[] = {{.left = column, .right = literals[i], .op = op},
                               {.left = column, .right = "70", .op = JB_LESS}};
            for (size_t count = 1; count <= JB_COUNT_OF(terms); count++) {
                double share = jb_filter_selectivity(
                    statistics, &(jb_condition){.terms = terms, .count = count});
                REQUIRE(share >= 0 && share <= 1);
            }
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    jb_statistics_catalog catalog = {0};
    jb_opens_as_statistics((const char *)data, size);
    if (jb_parse_statistics((const char *)data, size, &catalog) != JB_OK)
        REQUIRE(catalog.count == 0);
    for (size_t i = 0; i < catalog.count; i++) {
        const jb_table_statistics *statistics = catalog.entries[i].statistics;
        for (size_t column = 0; column < statistics->count; column++)
            estimate_filters(statistics, statistics->columns[column].name);
        json_t *written = jb_statistics_entry_json(&catalog.entries[i]);
        REQUIRE(written);
        json_decref(written);
    }
    jb_statistics_catalog_free(&catalog);
    return 0;
}
