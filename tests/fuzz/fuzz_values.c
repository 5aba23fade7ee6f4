/* Units of time, dates and decimals: what is read must print as text that reads the same. */
#include "fuzz.h"

#include "table/counts.h"
#include "table/decimal.h"
#include "table/values.h"

#include <stdio.h>

static void check_instant(const char *text, jb_calendar calendar) {
    jb_wide instant = 0, again = 0;
    /* An offset may carry the last year that can be read into one that cannot. */
    if (!jb_parse_instant(text, calendar, &instant) || strstr(text, "999999999"))
        return;
    REQUIRE(jb_parse_instant(jb_instant_text(instant, calendar, false).text, calendar, &again));
    REQUIRE(again == instant);
}

static void check_decimal(const char *text, unsigned scale) {
    jb_wide unscaled = 0, again = 0;
    bool is_exact = false;
    if (!jb_parse_decimal(text, scale, &unscaled, &is_exact) || unscaled < INT64_MIN ||
        unscaled > INT64_MAX)
        return;
    int64_t value = (int64_t)unscaled;
    double nearest = 0;
    jb_decimals_as_doubles(&value, NULL, 1, scale, &nearest);
    REQUIRE(!is_exact || nearest == strtod(text, NULL));
    REQUIRE(jb_parse_decimal(jb_decimal_text(value, scale).text, scale, &again, &is_exact));
    REQUIRE(is_exact && again == unscaled);
}

/* Whatever the units, the extremes of a column must convert and print without overflow. */
static void check_column(const jb_meaning *meaning) {
    static int64_t extremes[] = {INT64_MIN, INT64_MAX};
    jb_column column = {.kind = JB_SIGNED, .width = 8, .meaning = *meaning}, other = column;
    jb_interpret_numpy_type(meaning->type == JB_INSTANT ? "datetime64" : "timedelta64",
                            &other.meaning);
    jb_meaning_text(&column, INT64_MIN);
    jb_meaning_text(&column, 1);
    jb_comparison comparison;
    if (jb_comparison_bind(&column, JB_LESS, &other, &comparison) == JB_OK &&
        jb_compares_counts(&comparison)) {
        int64_t words[2];
        jb_batch batch = {.rows = 2, .lanes = (void *[]){extremes}};
        jb_count_words(&comparison, JB_LEFT, &batch, 0, words);
        REQUIRE(words[0] < words[1]);
    }
    jb_comparison_free(&comparison);
}

/* The lines are a text, and the name of a calendar. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = input_text(data, size), *calendar = text;
    strsep(&calendar, "\n");
    jb_meaning meaning = {0};
    snprintf(meaning.calendar, sizeof meaning.calendar, "%s", calendar ? calendar : "");
    if (!jb_interpret_numpy_type(text, &meaning)) {
        snprintf(meaning.units, sizeof meaning.units, "%s", text);
        jb_interpret_units(&meaning);
    }
    check_column(&meaning);
    check_instant(text, (jb_calendar)(size % JB_UNKNOWN_CALENDAR));
    check_decimal(text, size % (JB_MAX_DECIMAL_DIGITS + 1));
    free(text);
    return 0;
}
