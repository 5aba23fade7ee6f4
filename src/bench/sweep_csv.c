#include "bench/sweep_csv.h"

#include "bench/plan_record.h"
#include "files/json_file.h"

#include <string.h>

/* None holds text that a user wrote; such text follows them. Two fields are summed. */
typedef struct {
    const char *name, *field, *plus;
} csv_column;

static const csv_column join_columns[] = {
    {"point_id", "point.id", NULL},
    {"series_id", "point.series_id", NULL},
    {"ranks", "ranks", NULL},
    {"nodes", "nodes", NULL},
    {"how", "point.how", NULL},
    {"fact_rows", "point.fact_rows", NULL},
    {"fact_bytes", "point.fact_bytes", NULL},
    {"dim_rows", "point.dim_rows", NULL},
    {"dim_bytes", "point.dim_bytes", NULL},
    {"keys", "point.keys", NULL},
    {"fact_columns", "point.fact_columns", NULL},
    {"dim_columns", "point.dim_columns", NULL},
    {"zipf", "point.zipf", NULL},
    {"match_rate", "point.match_rate", NULL},
    {"dim_duplicates", "point.dim_duplicates", NULL},
    {"seed", "point.seed", NULL},
    {"strategy", "plan.strategy", NULL},
    {"build_side", "plan.build_side", NULL},
    {"status", "status", NULL},
    {"chosen", "chosen", NULL},
    {"rows", "result.rows", NULL},
    {"checksum", "result.checksum", NULL},
    {"seconds_median", "seconds.join.median", NULL},
    {"seconds_low", "seconds.join.low", NULL},
    {"seconds_high", "seconds.join.high", NULL},
    {"confidence", "seconds.join.confidence", NULL},
    {"bytes_broadcast", "bytes.broadcast", NULL},
    {"bytes_shuffle", "bytes.shuffle_fact", "bytes.shuffle_dim"},
    {"bytes_off_node", "bytes.off_node", NULL},
    {"bytes_spill", "bytes.spill", NULL},
    {"peak_memory", "bytes.peak_memory", NULL},
    {"memory_limit", "memory_limit", NULL},
    {"imbalance", "skew.imbalance", NULL},
    {"oversubscribed", "machine.oversubscribed", NULL},
    {"refined", "point.refined", NULL},
    {"simulated", "simulated", NULL},
    {0}};

static const csv_column query_columns[] = {{"point_id", "point.id", NULL},
                                           {"series_id", "point.series_id", NULL},
                                           {"ranks", "ranks", NULL},
                                           {"nodes", "nodes", NULL},
                                           {"dim_rows", "point.dim_rows", NULL},
                                           {"dim_bytes", "point.dim_bytes", NULL},
                                           {"from_threshold", "point.from_threshold", NULL},
                                           {"rows", "result.rows", NULL},
                                           {"checksum", "result.checksum", NULL},
                                           {"seconds_median", "seconds.query.median", NULL},
                                           {"seconds_low", "seconds.query.low", NULL},
                                           {"seconds_high", "seconds.query.high", NULL},
                                           {"confidence", "seconds.query.confidence", NULL},
                                           {"bytes_broadcast", "bytes.broadcast", NULL},
                                           {"bytes_shuffle", "bytes.shuffle", NULL},
                                           {"bytes_off_node", "bytes.off_node", NULL},
                                           {"bytes_spill", "bytes.spill", NULL},
                                           {"peak_memory", "bytes.peak_memory", NULL},
                                           {"memory_limit", "memory_limit", NULL},
                                           {"oversubscribed", "machine.oversubscribed", NULL},
                                           {"simulated", "simulated", NULL},
                                           {0}};

static const csv_column *columns_for(const json_t *record) {
    return jb_is_of_query(record) ? query_columns : join_columns;
}

/* An apostrophe keeps a spreadsheet from taking the text for a formula. */
static void print_users_text(FILE *out, const char *text) {
    if (!*text)
        return;
    char first = text[strspn(text, " ")];
    fputs(first && strchr("=+-@\t\r\n", first) ? "\"'" : "\"", out);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc(*text, out);
    }
    fputc('"', out);
}

void jb_print_csv_heading(FILE *out, const json_t *record) {
    for (const csv_column *column = columns_for(record); column->name; column++)
        fprintf(out, "%s,", column->name);
    fputs(jb_is_of_query(record) ? "plan,label\n" : "label\n", out);
}

void jb_print_csv_row(FILE *out, const json_t *record) {
    for (const csv_column *column = columns_for(record); column->name; column++) {
        const json_t *value = jb_field(record, column->field);
        json_int_t plus = column->plus ? json_integer_value(jb_field(record, column->plus)) : 0;
        if (json_is_string(value))
            fputs(json_string_value(value), out);
        else if (json_is_integer(value))
            fprintf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value) + plus);
        else if (json_is_real(value))
            fprintf(out, "%.9g", json_real_value(value));
        else if (json_is_boolean(value))
            fprintf(out, "%d", json_is_true(value));
        fputc(',', out);
    }
    if (jb_is_of_query(record)) {
        print_users_text(out, jb_text_field(record, "point.plan"));
        fputc(',', out);
    }
    print_users_text(out, jb_text_field(record, "point.options.label"));
    fputc('\n', out);
}
