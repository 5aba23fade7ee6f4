#include "bench/diff/runs.h"

#include "base/numbers.h"
#include "base/units.h"
#include "bench/plan_record.h"
#include "bench/sweep_log.h"
#include "files/json_file.h"
#include "sql/script.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *const generator_numbers[] = {"fact-columns", "dim-columns",    "zipf",
                                                "match-rate",   "dim-duplicates", "seed"};

/* Options that are part of the join or the data, or that change no time. */
/* clang-format off */
static const char *const not_of_a_setup[] = {
    "fact", "dim", "on", "how", "fact-select", "dim-select", "fact-filter", "dim-filter", "keys",
    "fact-rows", "fact-rows-per-rank", "dim-rows", "dim-size", "dim-sizes", "resize", "strategy",
    "strategies", "results", "refine", "scratch-dir", "output", "json", "trace", "config", "force",
    "bounds", "plan-for", "sql", "file", "query", "query-file", "tables", "grow", "schema", "scale"};
/* clang-format on */

static bool is_among(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

/* Without the spaces around signs, which mean nothing. */
static json_t *terms_json(const char *terms) {
    char *text = jb_format("%s", terms), *end = text, quote = 0;
    for (const char *c = terms; *c; c++) {
        if (*c == quote)
            quote = '\0';
        else if (!quote && (*c == '\'' || *c == '"'))
            quote = *c;
        if (quote || *c != ' ' ||
            (end > text && !strchr("=!<>,", end[-1]) && !strchr("=!<>,", c[strspn(c, " ")])))
            *end++ = *c;
    }
    *end = '\0';
    json_t *value = *text ? jb_json_text(text) : json_null();
    free(text);
    return value;
}

static json_t *join_json(const json_t *record) {
    const char *on = jb_text_field(record, "config.on");
    return json_pack("{s:s, s:o, s:o, s:o, s:I, s:I, s:O?, s:O?}", "how",
                     jb_text_field(record, "config.how"), "on", terms_json(*on ? on : "key"),
                     "fact_filter", terms_json(jb_text_field(record, "config.fact-filter")),
                     "dim_filter", terms_json(jb_text_field(record, "config.dim-filter")),
                     "fact_rows", (json_int_t)jb_count_field(record, "tables.fact.rows"),
                     "dim_rows", (json_int_t)jb_count_field(record, "tables.dim.rows"),
                     "fact_columns", jb_field(record, "tables.fact.columns"), "dim_columns",
                     jb_field(record, "tables.dim.columns"));
}

/* "data.h5:/dim" for "/some/where/data.h5:/dim". */
static json_t *name_without_folder(const char *table) {
    const char *group = strstr(table, ":/");
    const char *slash = memrchr(table, '/', group ? (size_t)(group - table) : strlen(table));
    return json_string(slash ? slash + 1 : table);
}

static json_t *data_json(const json_t *config) {
    if (*jb_text_field(config, "fact"))
        return json_pack("{s:o, s:o, s:b}", "fact",
                         name_without_folder(jb_text_field(config, "fact")), "dim",
                         name_without_folder(jb_text_field(config, "dim")), "scaled",
                         strcmp(jb_text_field(config, "resize"), "scale") == 0);
    json_t *data = json_pack("{s:s}", "keys", jb_text_field(config, "keys"));
    for (size_t i = 0; i < JB_COUNT_OF(generator_numbers); i++) {
        const char *name = generator_numbers[i], *text = jb_text_field(config, name);
        double number = jb_real_field(config, name);
        uint64_t count = jb_count_field(config, name);
        if (*text && !jb_parse_real(text, &number) && jb_parse_count(text, &count))
            number = (double)count;
        if (count == 0 && number >= 0 && number < 0x1p62)
            count = (uint64_t)number;
        json_object_set_new(data, name,
                            (double)count == number ? jb_json_count(count) : jb_json_real(number));
    }
    return data;
}

static void copy_fields(const json_t *record, const char *path, json_t *setup) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(jb_field(record, path), name, value) {
        char *whole = jb_format("%s.%s", path, name);
        json_object_set(setup, whole, value);
        free(whole);
    }
}

/* So that a diff lists the joins of a query that went another way. */
static void add_joins(const json_t *joins, json_t *setup) {
    const json_t *join = NULL;
    size_t i = 0;
    json_array_foreach(joins, i, join) {
        const json_t *left = jb_field(join, "tables.left"), *right = jb_field(join, "tables.right");
        const char *side = jb_text_field(join, "build_side"),
                   *first = json_string_value(json_array_get(left, json_array_size(left) - 1)),
                   *second = json_string_value(json_array_get(right, 0));
        char *name = jb_format("join %zu (%s%s with %s%s)", i + 1,
                               json_array_size(left) > 1 ? "... " : "", first ? first : "a row",
                               second ? second : "a row", json_array_size(right) > 1 ? " ..." : "");
        json_object_set_new(
            setup, name,
            json_sprintf("%s%s%s", jb_text_field(join, "strategy"), *side ? ":" : "", side));
        free(name);
    }
}

static json_t *setup_json(const json_t *record, bool is_alone) {
    /* clang-format off */
    static const char *const fields[] = {
        "ranks", "nodes", "machine.cpu", "machine.hosts", "machine.simd", "machine.bound",
        "machine.oversubscribed", "machine.libraries.mpi", "machine.libraries.hdf5",
        "tables.fact.name", "tables.dim.name"};
    /* clang-format on */
    json_t *setup =
        json_pack("{s:b, s:O*, s:O*}", "simulated", json_is_true(jb_field(record, "simulated")),
                  "machine.build.version", jb_field(record, "machine.libraries.joinbench"),
                  "machine.build.commit", jb_field(record, "machine.libraries.commit"));
    for (size_t i = 0; i < JB_COUNT_OF(fields); i++)
        json_object_set(setup, fields[i], jb_field(record, fields[i]));
    if (!jb_field(record, "point"))
        add_joins(jb_field(record, "joins"), setup);
    copy_fields(record, "machine.build", setup);
    copy_fields(record, "machine.simulation", setup);
    json_object_del(setup, "machine.simulation.label");
    json_object_set(setup, "machine.mpi_settings", jb_field(record, "machine.mpi_settings"));
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(jb_field(record, "config"), name, value) {
        char *path = jb_format("config.%s", name);
        if ((is_alone && strcmp(name, "strategy") == 0) ||
            (!is_among(name, not_of_a_setup, JB_COUNT_OF(not_of_a_setup)) &&
             !is_among(name, generator_numbers, JB_COUNT_OF(generator_numbers))))
            json_object_set(setup, path, value);
        free(path);
    }
    return setup;
}

static void add_difference(json_t *differences, const char *group, const char *name, json_t *before,
                           json_t *after) {
    if (json_equal(before, after))
        return;
    char *path = jb_format("%s%s", group, name);
    json_object_set_new(differences, path, json_pack("[O?, O?]", before, after));
    free(path);
}

json_t *jb_setup_differences(const json_t *before, const json_t *after) {
    json_t *differences = json_object(), *value = NULL;
    const char *name = NULL;
    json_object_foreach((json_t *)before, name, value) {
        json_t *other = json_object_get(after, name);
        if (other && strcmp(name, "machine.mpi_settings") != 0)
            add_difference(differences, "", name, value, other);
    }
    json_t *earlier = json_object_get(before, "machine.mpi_settings"),
           *later = json_object_get(after, "machine.mpi_settings");
    json_t *either = earlier && later ? json_copy(earlier) : NULL;
    json_object_update(either, later);
    json_object_foreach(either, name, value) {
        add_difference(differences, "machine.mpi_settings.", name, json_object_get(earlier, name),
                       json_object_get(later, name));
    }
    json_decref(either);
    return differences;
}

static bool is_timed(const json_t *record) {
    return jb_field(record, "tables.dim.rows") && *jb_text_field(record, "plan.strategy") &&
           (json_is_number(jb_field(record, "seconds.join.first")) ||
            strcmp(jb_text_field(record, "status"), "no_memory") == 0);
}

static json_t *measured_json(const json_t *record, const json_t *seconds, json_t *result) {
    json_t *median = jb_field(seconds, "median");
    return json_pack("{s:s, s:O?, s:O?, s:O?, s:O?, s:O?, s:O?, s:I, s:O?, s:O?, s:O?}", "strategy",
                     jb_is_of_query(record) ? "query" : jb_text_field(record, "plan.strategy"),
                     "build_side", jb_field(record, "plan.build_side"), "ranks",
                     jb_field(record, "ranks"), "nodes", jb_field(record, "nodes"), "label",
                     jb_field(record, "config.label"), "status", jb_field(record, "status"),
                     "seconds", json_is_number(median) ? median : jb_field(seconds, "first"),
                     "repeats", (json_int_t)json_array_size(jb_field(seconds, "samples")), "result",
                     result, "date", jb_field(record, "date"), "point_id",
                     jb_field(record, "point.id"));
}

static json_t *query_result_json(const json_t *record) {
    const json_t *result = jb_field(record, "result");
    return json_pack(
        "{s:O?, s:O?}", "rows", jb_field(result, "rows"), "checksum",
        json_is_true(jb_field(result, "checksum_varies")) ? NULL : jb_field(result, "checksum"));
}

static bool is_timed_query(const json_t *record) {
    return jb_is_of_query(record) && json_is_number(jb_field(record, "seconds.query.first"));
}

/* Without its hints, settings and layout, which are part of the set-up or mean nothing. */
static json_t *query_json(const json_t *record) {
    json_t *rows = json_object(), *table = NULL;
    const char *name = NULL, *grown = jb_text_field(record, "point.grow");
    json_object_foreach(jb_field(record, "tables"), name, table) {
        if (strcmp(name, grown) != 0)
            json_object_set(rows, name, jb_field(table, "rows"));
    }
    char *words = jb_words_of_query(jb_text_field(record, "sql"));
    json_t *query = json_pack("{s:o, s:o, s:O?, s:O?}", "sql", jb_json_text(words), "table_rows",
                              rows, "dim_rows", jb_field(record, "point.dim_rows"), "plan",
                              jb_field(record, "point.plan"));
    free(words);
    return query;
}

static void add_run(void *runs, json_t *record) {
    bool is_query = is_timed_query(record);
    if (!is_query && !is_timed(record))
        return;
    bool is_alone = !jb_field(record, "chosen");
    const json_t *seconds = jb_field(record, is_query ? "seconds.query" : "seconds.join");
    json_t *setup = setup_json(record, is_alone), *phases = json_object(), *value = NULL;
    /* Neighbours share a set-up, which can name thousands of hosts. */
    json_t *last = json_object_get(json_array_get(runs, json_array_size(runs) - 1), "setup");
    const char *name = NULL;
    json_object_foreach(jb_field(record, "seconds.phases"), name, value) {
        json_object_set(phases, name, json_object_get(value, "mean"));
    }
    json_t *result = is_query ? query_result_json(record) : json_incref(jb_field(record, "result"));
    json_array_append_new(
        runs, json_pack("{s:o, s:o, s:O, s:O?, s:b, s:o, s:O?, s:o, s:I}", "join",
                        is_query ? query_json(record) : join_json(record), "data",
                        is_query ? json_object() : data_json(jb_field(record, "config")), "setup",
                        json_equal(last, setup) ? last : setup, "result", result, "is_alone",
                        is_alone, "measured", measured_json(record, seconds, result), "samples",
                        jb_field(seconds, "samples"), "phases", phases, "dim_bytes",
                        (json_int_t)jb_count_field(record, is_query ? "point.dim_bytes"
                                                                    : "tables.dim.bytes")));
    json_decref(result);
    json_decref(setup);
}

/* A sweep keeps its timing of fact's broadcast inside the record of dim's. */
static void add_both_sides(void *runs, json_t *record) {
    add_run(runs, record);
    json_t *other = json_copy(record);
    if (json_object_update(other, jb_field(record, "other_side")) == 0)
        add_run(runs, other);
    json_decref(other);
}

static void lend_result(const json_t *lender, json_t *run) {
    if (lender && json_is_null(jb_field(run, "result")) &&
        json_equal(jb_field(lender, "measured.point_id"), jb_field(run, "measured.point_id")))
        json_object_set(run, "result", jb_field(lender, "result"));
}

static void share_results(json_t *runs) {
    size_t count = json_array_size(runs);
    for (size_t i = 1; i < count; i++)
        lend_result(json_array_get(runs, i - 1), json_array_get(runs, i));
    for (size_t i = count; i > 1; i--)
        lend_result(json_array_get(runs, i - 1), json_array_get(runs, i - 2));
}

static jb_status read_log(const char *path, bool is_folder, json_t *runs, jb_words *files) {
    static const char *const names[] = {"runs.jsonl", "summary.json", "sweep.csv"};
    for (size_t i = 0; is_folder && i < JB_COUNT_OF(names); i++) {
        char *file = jb_format("%s/%s", path, names[i]);
        jb_words_add(files, file, strlen(file));
        free(file);
    }
    jb_sweep_log log = {.path =
                            is_folder ? jb_format("%s/%s", path, names[0]) : jb_format("%s", path)};
    jb_status status = jb_sweep_log_read(&log, false, add_both_sides, runs);
    free(log.path);
    if (status != JB_OK) /* the way out that follows is for a sweep */
        return jb_fail(status, "%.*s", (int)strcspn(jb_message(), ";"), jb_message());
    if (json_array_size(runs) == 0)
        return jb_fail(JB_FAILED, "%s holds no sweep's runs; name a folder that has runs.jsonl",
                       path);
    return JB_OK;
}

static jb_status read_record(const char *path, json_t *record, json_t *runs) {
    if (jb_count_field(record, "format") > JB_RECORD_FORMAT)
        return jb_fail(JB_FAILED, "a newer joinbench wrote %s", path);
    add_run(runs, record);
    for (size_t i = 0; i < json_array_size(jb_field(record, "runs")); i++)
        add_run(runs, json_array_get(jb_field(record, "runs"), i));
    if (json_array_size(runs) == 0)
        return jb_fail(JB_FAILED,
                       "%s holds no timed join; name a sweep's folder, or what --json wrote for "
                       "run, compare or query",
                       path);
    return JB_OK;
}

jb_status jb_read_runs(const jb_comm *comm, const char *path, json_t **runs, jb_words *files) {
    *runs = json_array();
    jb_words_add(files, path, strlen(path));
    struct stat about;
    bool exists = comm->rank == 0 && stat(path, &about) == 0;
    bool is_folder = exists && S_ISDIR(about.st_mode);
    const char *suffix = strrchr(path, '.');
    bool is_log =
        jb_comm_max(comm, is_folder || (exists && suffix && strcmp(suffix, ".jsonl") == 0));
    json_t *record = NULL;
    if (!is_log)
        JB_TRY(jb_read_json(comm, "record", path, &record));
    jb_status status = JB_OK;
    if (comm->rank == 0)
        status =
            is_log ? read_log(path, is_folder, *runs, files) : read_record(path, record, *runs);
    json_decref(record);
    share_results(*runs);
    return jb_agree(comm, status);
}
