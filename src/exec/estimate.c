#include "exec/estimate.h"

#include "exec/filter_share.h"
#include "stats/statistics_file.h"

#include <math.h>

/* Variable-length strings count as the statistics say, where they do. */
static double row_bytes(const jb_join *join, jb_side side, const jb_table_statistics *statistics) {
    double bytes = 0;
    for (size_t i = 0; i < join->schemas[side]->count; i++) {
        const jb_column *column = &join->schemas[side]->columns[i];
        double mean = statistics && column->variable_length
                          ? jb_mean_string_bytes(statistics, column->name)
                          : -1;
        if (join->carried[side][i])
            bytes += mean >= 0 ? mean : column->mean_bytes;
    }
    return bytes;
}

jb_status jb_estimate_table(const jb_relation *table, const jb_join *join, jb_side side,
                            const char *statistics_file, int64_t given_bytes,
                            jb_estimate *estimate) {
    jb_table_statistics *statistics = NULL;
    JB_TRY(jb_load_statistics(table->session->comm, table->source, statistics_file, &statistics,
                              &estimate->statistics));
    double width = row_bytes(join, side, statistics), rows = (double)table->total_rows;
    estimate->whole_bytes = (uint64_t)round(rows * width);
    if (statistics)
        rows = ceil(rows * jb_share_passing(statistics, join->schemas[side], &join->filters[side]));
    jb_table_statistics_free(statistics);

    bool is_given = given_bytes >= 0;
    estimate->bytes = is_given ? (uint64_t)given_bytes : (uint64_t)round(rows * width);
    estimate->rows =
        (uint64_t)(is_given ? fmin((double)given_bytes / fmax(width, 1), JB_MAX_ROWS) : rows);
    return JB_OK;
}
