#include "cli/sweep_view.h"

#include "base/memory.h"
#include "base/words.h"
#include "cli/view.h"

#include <stdlib.h>

static void print_series_heading(const json_t *series) {
    printf("%s%s, ", jb_job_label(series).text,
           json_is_true(jb_field(series, "oversubscribed")) ? " (oversubscribed)" : "");
    if (jb_field(series, "sql"))
        printf("query %s", jb_text_field(series, "series_id"));
    else
        printf("%s join, %s fact rows", jb_text_field(series, "how"),
               jb_count_text(jb_count_field(series, "fact_rows")).text);
    if (jb_field(series, "keys"))
        printf(", %s keys, %d + %d payload columns, zipf %g, match rate %g, %d per key, seed %lld",
               jb_text_field(series, "keys"), (int)jb_count_field(series, "fact_columns"),
               (int)jb_count_field(series, "dim_columns"), jb_real_field(series, "zipf"),
               jb_real_field(series, "match_rate"), (int)jb_count_field(series, "dim_duplicates"),
               (long long)jb_count_field(series, "seed"));
    char *label = jb_format("%s", jb_text_field(series, "options.label"));
    jb_make_printable(label);
    printf("%s%s\n", *label ? ", " : "", label);
    free(label);
}

static void print_lines(const char *indent, const json_t *lines) {
    for (size_t i = 0; i < json_array_size(lines); i++)
        printf("%s%s\n", indent, json_string_value(json_array_get(lines, i)));
}

static void print_ranges(const json_t *series, const json_t *size) {
    const json_t *range = NULL;
    size_t i = 0;
    if (jb_field(series, "grow"))
        printf("\n  With the table at %s:", jb_size_field(size, "dim_bytes").text);
    printf("\n  %-26s %10s    %s\n", "Threshold", "Time", "Plan");
    json_array_foreach(jb_field(size, "ranges"), i, range) {
        bool is_timed = json_is_number(jb_field(range, "seconds.median"));
        printf("  %-26s %10s %c%c ", jb_text_field(range, "label"),
               is_timed ? jb_seconds_field(range, "seconds.median").text : "-",
               json_is_true(jb_field(range, "is_best")) ? '*' : ' ',
               json_is_true(jb_field(range, "is_in_force")) ? '<' : ' ');
        puts(jb_text_field(range, "plan"));
    }
}

void jb_print_verdicts(const json_t *summary) {
    const json_t *all = jb_field(summary, "series");
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *series = json_array_get(all, i);
        const json_t *sentences = jb_field(series, "verdict.sentences");
        print_series_heading(series);
        const json_t *sizes = jb_field(series, "sql") ? jb_field(series, "points") : NULL;
        for (size_t j = 0; j < json_array_size(sizes); j++)
            print_ranges(series, json_array_get(sizes, j));
        if (sizes)
            puts("  (* the best, within noise; < the threshold in force)\n");
        print_lines("  ", sentences);
        if (jb_field(series, "hinted_sql_lines"))
            puts("\n  This gives the fastest plan that was found:\n");
        print_lines("    ", jb_field(series, "hinted_sql_lines"));
        putchar('\n');
    }
}
