#include "cli/query_command.h"

#include "base/numbers.h"
#include "cli/data_options.h"
#include "cli/join_options.h"
#include "cli/outputs.h"
#include "cli/plan_for.h"
#include "files/json_file.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const spark_names[] = {
    "spark.sql.autoBroadcastJoinThreshold", "spark.sql.adaptive.autoBroadcastJoinThreshold",
    "spark.sql.adaptive.enabled", "spark.sql.adaptive.skewJoin.enabled",
    "spark.sql.join.preferSortMergeJoin"};
static const char *const own_names[] = {"threshold", "adaptive-threshold", "adaptive", "skew",
                                        "prefer-sort-merge"};

/* One byte past the limit is enough for the parser to refuse it. */
static jb_status read_sql(const char *path, char **text) {
    FILE *file = fopen(path, "rb");
    *text = jb_new(JB_LONGEST_SQL + 2, 1);
    size_t length = file ? fread(*text, 1, JB_LONGEST_SQL + 1, file) : 0;
    jb_status status = !file || ferror(file)
                           ? jb_fail(JB_FAILED, "cannot read %s: %s", path, strerror(errno))
                       : strlen(*text) < length
                           ? jb_fail(JB_USAGE, "%s is not text in UTF-8; save it as that", path)
                           : JB_OK;
    if (file)
        fclose(file);
    return status;
}

static json_t *option_value(const char *spark_value) {
    size_t length = strlen(spark_value);
    if (strcasecmp(spark_value, "true") == 0 || strcasecmp(spark_value, "false") == 0)
        return json_string(tolower((unsigned char)*spark_value) == 't' ? "on" : "off");
    bool is_in_bytes = length > 1 && tolower((unsigned char)spark_value[length - 1]) == 'b' &&
                       isdigit((unsigned char)spark_value[length - 2]);
    return json_stringn_nocheck(spark_value, length - is_in_bytes);
}

static void apply_setting(const jb_assignment *setting, json_t *config) {
    for (size_t i = 0; i < JB_COUNT_OF(spark_names); i++) {
        if (strcasecmp(setting->name, spark_names[i]) == 0) {
            json_object_set_new(config, own_names[i], option_value(setting->value));
            return;
        }
    }
    char *known = jb_list_words(spark_names, JB_COUNT_OF(spark_names));
    jb_notice("warning: SET %s has no effect here; those that have are %s", setting->name, known);
    free(known);
}

static jb_status read_hints(jb_region *region, const jb_words *given, jb_query_request *request) {
    jb_table_hint *hints = jb_region_new(region, given->count, sizeof *hints);
    for (size_t i = 0; i < given->count; i++) {
        const char *text = given->items[i], *colon = strchr(text, ':');
        int kind = 0;
        if (!colon)
            return jb_fail(JB_USAGE,
                           "for a query, --hint takes NAME:TABLE, such as broadcast:stores");
        JB_TRY(jb_choose_word("hint", jb_region_format(region, "%.*s", (int)(colon - text), text),
                              jb_hint_names, JB_HINTS, &kind));
        hints[i] = (jb_table_hint){(jb_hint)kind, colon + 1};
    }
    request->hints = hints;
    request->hint_count = given->count;
    return JB_OK;
}

static jb_status read_request(jb_script *script, const jb_options *options,
                              jb_query_request *request) {
    *request = (jb_query_request){.script = script, .sources = &options->table_sources};
    if (options->schema || options->scale.count) {
        jb_ssb_spec *spec = jb_region_new(&script->region, 1, sizeof *spec);
        request->ssb = spec;
        if (options->table_sources.count > 0)
            return jb_fail(JB_USAGE, "give --tables or --schema, not both");
        JB_TRY(jb_read_ssb_spec(options, spec));
    }
    return read_hints(&script->region, &options->hints, request);
}

/* No output may replace a listed table, even one that this query does not read. */
static jb_status check_outputs(const jb_query_subject *subject, const jb_options *options,
                               const char *sql_file) {
    jb_words inputs = {0};
    const jb_words *watched = &subject->session->inputs.files, *listed = &subject->list.locations;
    for (size_t i = 0; i < watched->count; i++)
        jb_words_add(&inputs, watched->items[i], strlen(watched->items[i]));
    for (size_t i = 0; i < listed->count; i++) {
        const char *path = strstr(listed->items[i], ":/");
        if (path)
            jb_words_add(&inputs, listed->items[i], (size_t)(path - listed->items[i]));
    }
    if (sql_file)
        jb_words_add(&inputs, sql_file, strlen(sql_file));
    jb_status status = jb_check_outputs(subject->session->comm, options, &inputs);
    jb_words_free(&inputs);
    return status;
}

static jb_status open_and_act(jb_session *session, jb_script *script, const jb_options *options,
                              const char *file, jb_query_action *action, json_t **record) {
    jb_settings settings;
    jb_query_request request;
    JB_TRY(jb_agree(session->comm, read_request(script, options, &request)));
    JB_TRY(jb_read_query_settings(session, options, &settings));
    JB_TRY(jb_check_job_spill(session->comm, options));
    jb_query_subject subject;
    jb_status status = jb_query_subject_open(session, &settings, &request, &subject);
    status = status == JB_OK ? check_outputs(&subject, options, file) : status;
    status = status == JB_OK ? action(&subject, options, record) : status;
    jb_query_subject_close(&subject);
    return status;
}

jb_status jb_with_query(jb_session *session, unsigned command, const jb_options *options,
                        const char *text, const char *file, jb_query_action *action,
                        json_t **record) {
    const jb_comm *comm = session->comm;
    char *sql = comm->rank == 0 && text ? jb_format("%s", text) : NULL;
    jb_script script = {0};
    jb_options changed = {0};
    json_t *config = json_deep_copy(options->config);
    jb_status status = jb_agree(comm, comm->rank == 0 && file ? read_sql(file, &sql) : JB_OK);
    jb_comm_share_text(comm, &sql);
    status = status == JB_OK ? jb_parse_script(sql, &script) : status;
    for (size_t i = 0; status == JB_OK && i < script.setting_count; i++)
        apply_setting(&script.settings[i], config);
    if (status == JB_OK && script.setting_count > 0 &&
        jb_read_options(command, config, &changed) != JB_OK)
        status = jb_fail(JB_USAGE, "in a SET statement: %s", jb_message());
    if (status == JB_OK)
        status = open_and_act(session, &script, script.setting_count > 0 ? &changed : options, file,
                              action, record);
    jb_options_free(&changed);
    json_decref(config);
    jb_script_free(&script);
    free(sql);
    return status;
}
