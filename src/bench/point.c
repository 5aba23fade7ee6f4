#include "bench/point.h"

#include "base/numbers.h"
#include "bench/machine.h"
#include "files/json_file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

jb_id jb_id_of(const json_t *definition) {
    char *text = json_dumps(definition, JSON_COMPACT | JSON_SORT_KEYS);
    jb_id id;
    snprintf(id.text, sizeof id.text, "%016llx", (unsigned long long)XXH64(text, strlen(text), 0));
    free(text);
    return id;
}

static json_t *data_json(const jb_data_spec *data) {
    return json_pack("{s:s, s:I, s:I, s:f, s:f, s:I, s:I}", "keys", jb_key_style_names[data->keys],
                     "fact_columns", (json_int_t)data->payload_columns[JB_FACT], "dim_columns",
                     (json_int_t)data->payload_columns[JB_DIM], "zipf", data->zipf, "match_rate",
                     data->match_rate, "dim_duplicates", (json_int_t)data->dim_duplicates, "seed",
                     (json_int_t)data->seed);
}

/* A table that has changed is another table, and one that has only moved is not. */
static json_t *file_identity(const jb_source *table) {
    json_t *identity = json_pack("[o]", jb_json_text(table->path));
    const jb_words *files = table->files;
    for (size_t i = 0; i < files->count; i++) {
        struct stat about = {0};
        stat(files->items[i], &about);
        json_array_append_new(identity, json_pack("[I, I, I]", (json_int_t)about.st_size,
                                                  (json_int_t)about.st_mtim.tv_sec,
                                                  (json_int_t)about.st_mtim.tv_nsec));
    }
    return identity;
}

/* The options that can change a result, a time or the planner's pick. Those at their defaults are
 * left out, so that an option added later does not change the identifiers of stored points. */
static json_t *options_json(const jb_session *session, const jb_settings *settings) {
    static const struct {
        const char *name, *usual;
    } texts[] = {{"on", "key"},       {"fact-select", ""},     {"dim-select", ""},
                 {"fact-filter", ""}, {"dim-filter", ""},      {"strategy", ""},
                 {"strategies", ""},  {"planner", "spark"},    {"prefer-sort-merge", "on"},
                 {"adaptive", "on"},  {"skew", "on"},          {"broadcast-scope", "rank"},
                 {"simd", "auto"},    {"exchange", "auto"},    {"overlap", "on"},
                 {"label", ""},       {"bloom-filter", "auto"}};
    const jb_policy *policy = &settings->policy;
    const struct {
        const char *name;
        int64_t value, usual;
    } numbers[] = {
        {"threshold", policy->estimated.threshold, 10 << 20},
        {"adaptive-threshold", policy->adaptive_threshold, policy->estimated.threshold},
        {"fact-estimate", settings->estimates[JB_FACT], -1},
        {"dim-estimate", settings->estimates[JB_DIM], -1},
        {"memory-limit", session->has_given_limit ? (int64_t)session->budget.limit : 0, 0},
        {"round-size", (int64_t)session->tuning.round_bytes, 0},
        {"buckets", (int64_t)settings->buckets, 0},
        {"repeat", (int64_t)settings->repeat, 7}};
    json_t *options = json_object(), *hints = json_object_get(settings->config, "hint");
    for (size_t i = 0; i < JB_COUNT_OF(texts); i++) {
        json_t *value = json_object_get(settings->config, texts[i].name);
        if (json_is_string(value) &&
            (!*texts[i].usual || strcmp(json_string_value(value), texts[i].usual) != 0))
            json_object_set(options, texts[i].name, value);
    }
    for (size_t i = 0; i < JB_COUNT_OF(numbers); i++)
        if (numbers[i].value != numbers[i].usual)
            json_object_set_new(options, numbers[i].name, json_integer(numbers[i].value));
    if (settings->scales_dim)
        json_object_set_new(options, "resize", json_string("scale"));
    if (json_array_size(hints) > 0)
        json_object_set(options, "hint", hints);
    return options;
}

/* Adds what all series have, and their identifiers. Files count by their identity alone. */
static void identify(const jb_session *session, const jb_settings *settings, json_t *series) {
    json_object_set_new(series, "options", options_json(session, settings));
    json_object_set_new(series, "cpu", jb_json_text(session->topology.ranks[0].cpu));
    json_t *platform = jb_simulation_json();
    json_t *layout = json_incref(json_object_get(platform, "ranks_per_node"));
    json_object_del(platform, "nodes");
    json_object_del(platform, "ranks_per_node");
    if (platform)
        json_object_set_new(series, "simulated", platform);
    json_object_set_new(series, "study_id", json_string(jb_id_of(series).text));
    json_t *on_this_job =
        json_pack("[O, i, i, o*]", series, session->comm->size, session->comm->nodes, layout);
    json_object_set_new(series, "series_id", json_string(jb_id_of(on_this_job).text));
    json_decref(on_this_job);
    json_object_del(series, "files");
}

json_t *jb_describe_series(const jb_session *session, const jb_settings *settings,
                           const jb_data_spec *data, const jb_subject *subject,
                           bool scales_with_ranks) {
    uint64_t fact_rows = data ? data->rows[JB_FACT] : subject->tables[JB_FACT].total_rows;
    json_t *series =
        data ? data_json(data)
             : json_pack("{s:[o, o]}", "files", file_identity(subject->sources[JB_FACT]),
                         file_identity(subject->sources[JB_DIM]));
    json_object_set_new(series, "how", json_string(jb_join_type_names[settings->request.how]));
    json_object_set_new(
        series, scales_with_ranks ? "fact_rows_per_rank" : "fact_rows",
        jb_json_count(fact_rows / (scales_with_ranks ? (uint64_t)session->comm->size : 1)));
    identify(session, settings, series);
    json_object_set_new(series, "fact_rows", jb_json_count(fact_rows));
    if (!data)
        json_object_set_new(series, "tables",
                            json_pack("[o, o]", jb_json_text(settings->tables[JB_FACT]),
                                      jb_json_text(settings->tables[JB_DIM])));
    return series;
}

json_t *jb_describe_query_series(const jb_query_subject *subject, const char *grown, bool scales) {
    json_t *files = json_array();
    for (size_t i = 0; i < subject->list.catalog.count; i++) {
        const jb_source *table = subject->sources[i];
        if (table)
            json_array_append_new(
                files, json_pack("[o, I, o]", jb_json_text(subject->list.names.items[i]),
                                 (json_int_t)table->rows,
                                 table->path ? file_identity(table)
                                             : jb_json_count(subject->request.ssb->seed)));
    }
    json_t *series = json_pack("{s:s, s:o, s:o, s:o*, s:s*}", "kind", "query", "sql",
                               jb_json_text(subject->request.script->text), "files", files, "grow",
                               grown ? jb_json_text(grown) : NULL, "resize",
                               !grown   ? NULL
                               : scales ? "scale"
                                        : "prefix");
    identify(subject->session, subject->settings, series);
    json_object_set_new(series, "threshold",
                        json_integer(subject->settings->policy.estimated.threshold));
    return series;
}

jb_id jb_point_id(const json_t *series, uint64_t dim_rows) {
    json_t *definition = json_pack("[O, I]", jb_field(series, "series_id"), (json_int_t)dim_rows);
    jb_id id = jb_id_of(definition);
    json_decref(definition);
    return id;
}

static void narrow_config(const json_t *point, json_t *config) {
    static const char *const listed[][2] = {
        {"zipf", "zipf"}, {"match-rate", "match_rate"},     {"dim-duplicates", "dim_duplicates"},
        {"seed", "seed"}, {"fact-columns", "fact_columns"}, {"dim-columns", "dim_columns"}};
    for (size_t i = 0; i < JB_COUNT_OF(listed); i++)
        if (jb_field(point, listed[i][1]))
            json_object_set(config, listed[i][0], jb_field(point, listed[i][1]));
    json_object_set(config, "dim-sizes", jb_field(point, "dim_bytes"));
}

void jb_label_records(const json_t *series, const jb_subject *subject, bool refined,
                      double match_rate, json_t *records) {
    json_t *point = json_deep_copy(series);
    json_object_set_new(point, "id",
                        json_string(jb_point_id(series, subject->tables[JB_DIM].total_rows).text));
    json_object_set_new(point, "fact_bytes",
                        jb_json_count(subject->estimates[JB_FACT].whole_bytes));
    json_object_set_new(point, "dim_rows", jb_json_count(subject->tables[JB_DIM].total_rows));
    json_object_set_new(point, "dim_bytes", jb_json_count(subject->estimates[JB_DIM].whole_bytes));
    if (jb_field(series, "tables"))
        json_object_set_new(point, "measured_match_rate", jb_json_real(match_rate));
    json_object_set_new(point, "refined", json_boolean(refined));
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        json_object_set(record, "point", point);
        narrow_config(point, jb_field(record, "config"));
        /* A scratch file's name means nothing once it is gone. */
        for (jb_side side = JB_FACT; !jb_field(series, "tables") && side < JB_SIDES; side++)
            json_object_set_new(jb_field(jb_field(record, "tables"), jb_side_names[side]), "name",
                                json_string("generated"));
    }
    json_decref(point);
}
