#include "base/numbers.h"
#include "bench/plan_record.h"
#include "cli/command.h"
#include "cli/join_options.h"
#include "cli/outputs.h"
#include "cli/view.h"
#include "exec/binding.h"
#include "exec/buckets/bucket_key.h"
#include "exec/buckets/bucketing.h"
#include "exec/query/execution.h"
#include "files/whole_file.h"
#include "source/text_forms.h"

#include <string.h>

static jb_status read_bucketing(const jb_options *options, jb_bucketing *buckets) {
    const jb_words *keys = &options->bucket_keys;
    JB_TRY(jb_require(options->table, "the TABLE to bucket"));
    JB_TRY(jb_require(options->output, "OUTPUT, the file to write,"));
    JB_TRY(jb_require(keys->count ? keys->items[0] : NULL, "--by, the key's columns,"));
    JB_TRY(jb_require(options->buckets == JB_UNSET ? NULL : "given",
                      "--buckets, at least as many as a job will have ranks,"));
    if (keys->count > JB_MOST_BUCKET_KEYS)
        return jb_fail(JB_USAGE, "--by takes at most %d columns", JB_MOST_BUCKET_KEYS);
    *buckets = (jb_bucketing){.count = (uint64_t)options->buckets, .key_count = keys->count};
    memcpy(buckets->keys, keys->items, keys->count * sizeof *keys->items);
    return JB_OK;
}

static jb_status prepare(jb_session *session, const jb_options *options,
                         const jb_bucketing *buckets, jb_source *source) {
    JB_TRY(source->does->choose(source, &options->bucket_keys, JB_ALL_COLUMNS));
    jb_watch_files(session->comm, source->files, &session->inputs);
    JB_TRY(jb_check_same_table(session->comm, source));
    JB_TRY(jb_check_outputs(session->comm, options, source->files));
    JB_TRY(jb_check_new_file(session->comm, options->output, options->force));
    JB_TRY(jb_choose_text_forms(session->comm, &source, &source->rows, 1, NULL, 0));
    return jb_bucket_key_of(session->tuning.kernels, &source->schema, buckets, &(jb_bucket_key){0});
}

/* The file is made before it is written, so the time that it holds leaves the writing out. */
static jb_status sort_and_write(jb_relation *table, const jb_options *options, const char *group,
                                jb_bucketing *buckets) {
    jb_session *session = table->session;
    double start = jb_now();
    jb_workload workload = jb_session_workload(session);
    workload.memory_limit = jb_comm_min(session->comm, workload.memory_limit);
    JB_TRY(jb_choose_query_holdings(&workload, &table, 1));
    table->holding = JB_STREAMED;
    JB_TRY(jb_agree(session->comm, jb_relation_load(table)));
    jb_schema schema = {0};
    jb_relation sorted = {0};
    jb_status status = jb_sort_into_buckets(table, buckets, false, &schema, &sorted);
    buckets->seconds = jb_comm_slowest(session->comm, jb_now() - start);
    status = status == JB_OK ? jb_check_unchanged(session->comm, &session->inputs) : status;
    jb_written_table written = {
        .group = group, .schema = table->schema, .local_rows = sorted.rows, .buckets = buckets};
    jb_writer *writer = NULL;
    status = status == JB_OK ? session->format->create(session->comm, options->output,
                                                       options->force, &written, 1, &writer)
                             : status;
    if (status == JB_OK)
        status = session->format->finish(
            writer, jb_relation_copy(&sorted, session->format->sink(writer, 0)));
    jb_relation_free(&sorted);
    jb_schema_free(&schema);
    return status;
}

static jb_status bucket_source(jb_session *session, const jb_options *options,
                               jb_bucketing *buckets, jb_source *source, json_t **record) {
    JB_TRY(prepare(session, options, buckets, source));
    const char *name = strrchr(source->path, '/');
    const char *group = name && name[1] ? name : "/table";
    double start = jb_now();
    jb_relation table = jb_relation_of(session, source, source->rows);
    jb_status status = sort_and_write(&table, options, group, buckets);
    jb_relation_free(&table);
    JB_TRY(status);
    *record =
        json_pack("{s:i, s:s, s:O, s:i, s:i, s:o, s:I, s:I, s:I, s:{s:f, s:f}}", "format",
                  JB_RECORD_FORMAT, "kind", "bucket", "config", options->config, "ranks",
                  session->comm->size, "nodes", session->comm->nodes, "group", jb_json_text(group),
                  "rows", (json_int_t)source->rows, "buckets", (json_int_t)buckets->count,
                  "peak_memory", (json_int_t)jb_comm_max(session->comm, session->budget.peak),
                  "seconds", "sort", buckets->seconds, "all", jb_now() - start);
    return JB_OK;
}

static jb_status bucket(jb_session *session, const jb_options *options, json_t **record) {
    jb_bucketing buckets;
    JB_TRY(read_bucketing(options, &buckets));
    JB_TRY(jb_check_hdf5_name(session->comm, options->output, "one table"));
    JB_TRY(jb_tune_session(options, session));
    JB_TRY(jb_check_spill_option(session->comm, options));
    session->tuning.spill_folder =
        options->spill_dir ? options->spill_dir : session->tuning.spill_folder;
    jb_source *source = NULL;
    jb_status status = jb_open_table(session, options->table, NULL, &source);
    status = status == JB_OK ? bucket_source(session, options, &buckets, source, record) : status;
    jb_source_close(source);
    return status;
}

static void show(const json_t *record) {
    printf("Wrote %s:%s: %s rows in %s buckets, in %s on %s\n",
           jb_text_field(record, "config.output"), jb_text_field(record, "group"),
           jb_count_text(jb_count_field(record, "rows")).text,
           jb_count_text(jb_count_field(record, "buckets")).text,
           jb_seconds_field(record, "seconds.all").text, jb_job_label(record).text);
}

const jb_command jb_bucket_command = {
    .name = "bucket",
    .bit = JB_FOR_BUCKET,
    .operands = {"table", "output"},
    .usage = "TABLE OUTPUT --by COLS --buckets N [options]",
    .purpose = "Store a table in sorted buckets, so that joins on that key need not move it",
    .example = "mpirun -n 2 joinbench bucket data.h5:/fact fact.h5 --by key --buckets 64",
    .run = bucket,
    .show = show,
};
