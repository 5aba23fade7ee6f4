#include "cli/sweep_view.h"

#include "base/memory.h"
#include "base/words.h"
#include "cli/view.h"

#include <stdlib.h>

static void print_series_heading(const json_t *series) {
    printf("%s%s, %s join, %s fact rows", jb_job_label(series).text,
           json_is_true(jb_field(series, "oversubscribed")) ? " (oversubscribed)" : "",
           jb_text_field(series, "how"), jb_count_text(jb_count_field(series, "fact_rows")).text);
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

void jb_print_verdicts(const json_t *summary) {
    const json_t *all = jb_field(summary, "series");
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *series = json_array_get(all, i);
        const json_t *sentences = jb_field(series, "verdict.sentences");
        print_series_heading(series);
        for (size_t j = 0; j < json_array_size(sentences); j++)
            printf("  %s\n", json_string_value(json_array_get(sentences, j)));
        putchar('\n');
    }
}
