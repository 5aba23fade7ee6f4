#include "cli/diff_view.h"

#include "base/numbers.h"
#include "cli/view.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_VALUE_BYTES = 60, MOST_PHASES = 3, MOST_UNPAIRED = 5 };

/* Records come from anywhere, so their text must not steer the terminal. */
static void print_text(const char *text, int width) {
    for (const unsigned char *c = (const unsigned char *)text; *c; c++, width--) {
        bool is_wide_control = c[0] == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0;
        c += is_wide_control;
        putchar(is_wide_control || *c < ' ' || *c == 0x7f ? '?' : *c);
    }
    printf("%*s", width > 0 ? width : 0, "");
}

static void print_value(const json_t *value) {
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    if (json_is_array(value) && strlen(text) > MOST_VALUE_BYTES)
        printf("a list of %zu", json_array_size(value));
    else if (json_is_string(value) && json_string_length(value) > 0)
        print_text(json_string_value(value), 0);
    else
        print_text(json_is_null(value) ? "(not set)" : text, 0);
    free(text);
}

static const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

static void print_side(const json_t *record, const char *title, const char *name) {
    const json_t *side = jb_field(record, name);
    printf("%-7s", title);
    print_text(jb_text_field(jb_field(record, "config"), name), 0);
    printf(": %s %srun%s, ", jb_count_text(jb_count_field(side, "runs")).text,
           json_is_true(jb_field(side, "simulated")) ? "simulated " : "",
           plural(jb_count_field(side, "runs")));
    print_text(*jb_text_field(side, "date") ? jb_text_field(side, "date") : "undated", 0);
    puts(json_is_true(jb_field(side, "has_mpi_settings")) ? "" : "; MPI settings not recorded");
}

static void print_differences(const json_t *record) {
    const json_t *differences = jb_field(record, "differences"), *item = NULL;
    size_t i = 0, pairs = json_array_size(jb_field(record, "pairs"));
    puts(json_array_size(differences) ? "\nThe set-ups differ in:"
                                      : "\nThe set-ups are the same, as far as recorded.");
    json_array_foreach(differences, i, item) {
        printf("  ");
        print_text(jb_text_field(item, "field"), 28);
        printf("  ");
        print_value(jb_field(item, "before"));
        printf(" -> ");
        print_value(jb_field(item, "after"));
        if (jb_count_field(item, "pairs") < pairs)
            printf("  (%d of the pairs)", (int)jb_count_field(item, "pairs"));
        putchar('\n');
    }
}

static void print_change(const json_t *pair, const char *name) {
    const json_t *before = jb_field(jb_field(pair, "before"), name),
                 *after = jb_field(jb_field(pair, "after"), name);
    if (json_is_null(before) && json_is_null(after))
        return;
    printf(", %s ", name);
    print_value(before);
    if (!json_equal(before, after)) {
        printf(" -> ");
        print_value(after);
    }
}

static void print_heading(const json_t *pair) {
    static const char *const of_the_join[] = {"sql",       "plan",        "how",       "on",
                                              "fact_rows", "fact_filter", "dim_filter"};
    const char *name = NULL, *gap = "\n";
    json_t *value = NULL;
    for (size_t i = 0; i < JB_COUNT_OF(of_the_join); i++) {
        value = jb_field(jb_field(pair, "join"), of_the_join[i]);
        if (!value || json_is_null(value))
            continue;
        printf("%s%s ", gap, of_the_join[i]);
        print_value(value);
        gap = ", ";
    }
    print_change(pair, "ranks");
    print_change(pair, "label");
    gap = "\n";
    json_object_foreach(jb_field(pair, "data"), name, value) {
        if (json_is_false(value))
            continue;
        printf("%s%s ", gap, name);
        print_value(value);
        gap = ", ";
    }
    printf("\n%10s  %-24s %10s %10s %6s  %-14s %s\n", "dim", "strategy", "before", "after", "ratio",
           "interval", "verdict");
}

static void print_ratio(const json_t *item) {
    jb_label interval = {"-"};
    if (json_is_number(jb_field(item, "low")) && json_is_number(jb_field(item, "high")))
        snprintf(interval.text, sizeof interval.text, "%.2f to %.2f", jb_real_field(item, "low"),
                 jb_real_field(item, "high"));
    if (json_is_number(jb_field(item, "ratio")))
        printf(" %6.2f  %-14s %s", jb_real_field(item, "ratio"), interval.text,
               jb_text_field(item, "verdict"));
}

/* Small and simulated joins take microseconds, which would all read as 0.00 ms. */
static jb_label time_text(double seconds) {
    jb_label label = jb_seconds_text(seconds);
    if (seconds < 1e-4)
        snprintf(label.text, sizeof label.text, "%.2f us", seconds * 1e6);
    return label;
}

static jb_label time_of(const json_t *run) {
    return json_is_number(jb_field(run, "seconds")) ? time_text(jb_real_field(run, "seconds"))
                                                    : (jb_label){"no_memory"};
}

static void print_pair(const json_t *pair) {
    const json_t *before = jb_field(pair, "before"), *after = jb_field(pair, "after");
    bool has_size = json_is_integer(jb_field(pair, "join.dim_rows"));
    printf("%10s  ", has_size ? jb_size_field(pair, "dim_bytes").text : "");
    print_text(jb_plan_label(after).text, 24);
    printf(" %10s %10s", time_of(before).text, time_of(after).text);
    print_ratio(pair);
    const json_t *phases = jb_field(pair, "phases");
    bool has_moved = strcmp(jb_text_field(pair, "verdict"), "same") != 0;
    for (size_t i = 0; has_moved && i < jb_min(json_array_size(phases), MOST_PHASES); i++) {
        double change = jb_real_field(json_array_get(phases, i), "change");
        printf("%s", i ? ", " : ": ");
        print_text(jb_text_field(json_array_get(phases, i), "phase"), 0);
        printf(" %c%s", change < 0 ? '-' : '+', time_text(fabs(change)).text);
    }
    if (strcmp(jb_plan_label(before).text, jb_plan_label(after).text) != 0) {
        printf("; was ");
        print_text(jb_plan_label(before).text, 0);
    }
    puts(json_is_true(jb_field(pair, "results_differ")) ? "; RESULTS DIFFER" : "");
}

static void print_strategies(const json_t *record) {
    const char *name = NULL;
    json_t *item = NULL;
    if (json_object_size(jb_field(record, "strategies")) > 0)
        puts("\nGeometric means");
    json_object_foreach(jb_field(record, "strategies"), name, item) {
        printf("%4d pairs  %-46s", (int)jb_count_field(item, "pairs"), name);
        print_ratio(item);
        putchar('\n');
    }
}

static void print_unpaired(const json_t *record, const char *side) {
    const json_t *runs = jb_field(jb_field(record, side), "unpaired");
    size_t count = json_array_size(runs);
    if (count > 0)
        printf("\n%zu run%s %s had no partner%s:\n", count, plural(count), side,
               count > MOST_UNPAIRED ? ", among them" : "");
    for (size_t i = 0; i < jb_min(count, MOST_UNPAIRED); i++) {
        const json_t *run = json_array_get(runs, i);
        printf("%10s  ", jb_size_field(run, "dim_bytes").text);
        print_text(jb_plan_label(run).text, 24);
        printf(" %s  ", jb_job_label(run).text);
        print_text(jb_text_field(run, "label"), 0);
        putchar('\n');
    }
}

static void print_verdict(const json_t *record) {
    static const char *const remarks[][2] = {
        {"counts.results_differ", "Warning: results differ in %d of them: the tables have changed, "
                                  "or one of the builds is wrong.\n"},
        {"counts.no_longer_fits", "Warning: %d of them fitted in memory before, and not after.\n"},
        {"counts.unclear", "%d changed by more than the tolerance, but within noise; more repeats "
                           "may settle it.\n"},
        {"counts.unknown", "%d had too few repeats to tell noise from change; use --repeat 3.\n"}};
    size_t pairs = json_array_size(jb_field(record, "pairs"));
    printf("\nOf %zu pair%s: %d slower, %d faster, %d the same.\n", pairs, plural(pairs),
           (int)jb_count_field(record, "counts.slower"),
           (int)jb_count_field(record, "counts.faster"),
           (int)jb_count_field(record, "counts.same"));
    for (size_t i = 0; i < JB_COUNT_OF(remarks); i++)
        if (jb_count_field(record, remarks[i][0]) > 0)
            printf(remarks[i][1], (int)jb_count_field(record, remarks[i][0]));
    if (!json_equal(jb_field(record, "before.simulated"), jb_field(record, "after.simulated")))
        puts("Warning: only one side has simulated times.");
    printf("%s beyond the tolerance of %g%% and beyond noise.\n",
           json_is_true(jb_field(record, "slower")) ? "AFTER is slower," : "Nothing is slower",
           100 * jb_real_field(record, "tolerance"));
}

void jb_show_diff(const json_t *record) {
    print_side(record, "Before", "before");
    print_side(record, "After", "after");
    print_differences(record);
    const json_t *pair = NULL, *last = NULL;
    size_t i = 0;
    json_array_foreach(jb_field(record, "pairs"), i, pair) {
        if (!json_equal(jb_field(pair, "series"), jb_field(last, "series")))
            print_heading(pair);
        print_pair(pair);
        last = pair;
    }
    print_strategies(record);
    print_unpaired(record, "before");
    print_unpaired(record, "after");
    print_verdict(record);
}
