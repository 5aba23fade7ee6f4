#include "bench/sweep_folder.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "bench/plan_record.h"
#include "bench/summary.h"
#include "files/folder.h"
#include "files/json_file.h"
#include "files/whole_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* None holds text that a user wrote, so nothing needs quoting. Two fields are summed. */
static const struct {
    const char *name, *field, *plus;
} csv_columns[] = {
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
};

static void print_csv_row(FILE *out, const json_t *record) {
    for (size_t i = 0; i < JB_COUNT_OF(csv_columns); i++) {
        const json_t *value = jb_field(record, csv_columns[i].field);
        uint64_t plus = csv_columns[i].plus ? jb_count_field(record, csv_columns[i].plus) : 0;
        if (!record)
            fputs(csv_columns[i].name, out);
        else if (json_is_string(value))
            fputs(json_string_value(value), out);
        else if (json_is_integer(value))
            fprintf(out, "%llu", (unsigned long long)json_integer_value(value) + plus);
        else if (json_is_real(value))
            fprintf(out, "%.9g", json_real_value(value));
        else if (json_is_boolean(value))
            fprintf(out, "%d", json_is_true(value));
        fputc(i + 1 < JB_COUNT_OF(csv_columns) ? ',' : '\n', out);
    }
}

static void print_json_line(FILE *out, const json_t *record) {
    if (record) {
        json_dumpf(record, out, JSON_COMPACT | JSON_REAL_PRECISION(9));
        fputc('\n', out);
    }
}

/* `print` gets NULL first, for a heading. */
static jb_status write_lines(const char *folder, const char *name, const json_t *records,
                             void (*print)(FILE *, const json_t *)) {
    char *text = NULL, *path = jb_format("%s/%s", folder, name);
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (out)
        print(out, NULL);
    for (size_t i = 0; out && i < json_array_size(records); i++)
        print(out, json_array_get(records, i));
    jb_status status = JB_OK;
    if (out && fclose(out) == 0)
        status = jb_write_whole_file(path, text);
    else
        status = jb_fail(JB_FAILED, "no memory to write %s", path);
    free(text);
    free(path);
    return status;
}

static jb_status add_line(const char *path, size_t number, const char *line, json_t *records) {
    if (!line[strspn(line, " \t\r\n")])
        return JB_OK;
    json_t *record = json_loads(line, 0, NULL);
    json_array_append_new(records, record);
    if (!record && !strchr(line, '\n')) {
        jb_notice("note: the last line of %s was cut short, and is dropped", path);
        return JB_OK;
    }
    if (jb_count_field(record, "format") > JB_RECORD_FORMAT)
        return jb_fail(JB_FAILED,
                       "a newer joinbench wrote line %zu of %s; choose another --results", number,
                       path);
    if (!*jb_text_field(record, "point.id"))
        return jb_fail(JB_FAILED,
                       "line %zu of %s is not a sweep's record; remove the line, or choose "
                       "another --results",
                       number, path);
    return JB_OK;
}

static jb_status read_records(const char *path, json_t *records) {
    FILE *file = fopen(path, "r");
    if (!file)
        return errno == ENOENT ? JB_OK
                               : jb_fail(JB_FAILED, "cannot read %s: %s", path, strerror(errno));
    char *line = NULL;
    size_t room = 0;
    jb_status status = JB_OK;
    for (size_t number = 1; status == JB_OK && getline(&line, &room, file) >= 0; number++)
        status = add_line(path, number, line, records);
    if (status == JB_OK && ferror(file))
        status = jb_fail(JB_FAILED, "cannot read %s: %s", path, strerror(errno));
    free(line);
    fclose(file);
    return status;
}

bool jb_has_point(const json_t *records, const char *point_id) {
    for (size_t i = 0; i < json_array_size(records); i++)
        if (strcmp(jb_text_field(json_array_get(records, i), "point.id"), point_id) == 0)
            return true;
    return false;
}

static jb_status update(const char *folder, const json_t *new_records, json_t *records) {
    char *path = jb_format("%s/runs.jsonl", folder);
    jb_status status = read_records(path, records);
    const char *point_id = jb_text_field(json_array_get(new_records, 0), "point.id");
    if (status == JB_OK && new_records && !jb_has_point(records, point_id)) {
        json_array_extend(records, (json_t *)new_records);
        status = write_lines(folder, "runs.jsonl", records, print_json_line);
        /* The other files then hold the figures as rounded there, whichever job writes them. */
        json_array_clear(records);
        status = status == JB_OK ? read_records(path, records) : status;
    }
    free(path);
    if (status != JB_OK || json_array_size(records) == 0)
        return status;

    JB_TRY(write_lines(folder, "sweep.csv", records, print_csv_row));
    json_t *summary = jb_summarise(records);
    path = jb_format("%s/summary.json", folder);
    status = jb_write_json(path, summary);
    free(path);
    json_decref(summary);
    return status;
}

jb_status jb_update_sweep_folder(const char *folder, const json_t *new_records, json_t **records) {
    *records = json_array();
    int lock = -1;
    JB_TRY(jb_lock_folder(folder, &lock));
    jb_status status = update(folder, new_records, *records);
    close(lock);
    return status;
}
