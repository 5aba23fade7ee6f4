#include "bench/query/trial.h"

#include "base/numbers.h"
#include "files/json_file.h"

#include <stdlib.h>

enum { LONGEST_SHOWN_VALUE = 1000, HELD_RESULT_PART = 8 };

/* The order in which doubles are added may change from run to run. */
static bool sums_doubles(const jb_query *query) {
    for (size_t i = 0; i < query->node_count; i++) {
        const jb_node *node = query->nodes[i];
        for (size_t j = 0; node->kind == JB_AGGREGATE_NODE && j < node->aggregate.call_count; j++) {
            const jb_aggregate_call *call = &node->aggregate.calls[j];
            if ((call->function == JB_SUM || call->function == JB_AVG) &&
                call->argument->type.kind == JB_DOUBLE_TYPE)
                return true;
        }
    }
    return false;
}

jb_status jb_query_trial_open(jb_query_subject *subject, const jb_policy *policy,
                              jb_query_trial *trial) {
    *trial =
        (jb_query_trial){.subject = subject, .columns = json_array(), .first_rows = json_array()};
    trial->execution = (jb_execution){.session = subject->session,
                                      .query = &trial->query,
                                      .tables = subject->tables,
                                      .table_count = subject->list.catalog.count};
    jb_timing_open(subject->session, &trial->timing);
    trial->timing.name = "query";
    double start = jb_now();
    JB_TRY(jb_plan_subject(subject, policy, &trial->query));
    trial->plan_seconds = jb_now() - start;
    trial->timing.checksum_varies = sums_doubles(&trial->query);
    return JB_OK;
}

void jb_query_trial_close(jb_query_trial *trial) {
    jb_execution_close(&trial->execution);
    jb_timing_close(&trial->timing);
    jb_region_free(&trial->query.region);
    json_decref(trial->columns);
    json_decref(trial->first_rows);
}

/* Where the rows of one run go. */
typedef struct {
    jb_checksum checksum;
    jb_query_trial *trial;
    const jb_schema *schema;
    jb_relation *kept; /* or NULL */
} result;

static jb_status show_row(const result *self, const jb_batch *batch, size_t row) {
    jb_region region = {0};
    json_t *values = json_array();
    jb_status status = JB_OK;
    for (size_t i = 0; status == JB_OK && i < self->schema->count; i++) {
        const jb_column *column = &self->schema->columns[i];
        jb_constant value;
        status = jb_constant_at(&region, self->schema, column, batch, row, &value);
        const char *text = status == JB_OK && !value.is_null
                               ? jb_constant_text(&region, jb_type_of(column), &value)
                               : NULL;
        json_array_append_new(
            values, jb_json_text(text ? jb_shortened(&region, text, LONGEST_SHOWN_VALUE) : NULL));
    }
    json_array_append_new(self->trial->first_rows, values);
    jb_region_free(&region);
    return status;
}

static jb_status take_rows(void *run, const jb_batch *batch) {
    result *self = run;
    bool is_first = self->trial->timing.run_count == 0;
    for (size_t row = 0; is_first && row < batch->rows && self->checksum.rows + row < JB_SHOWN_ROWS;
         row++)
        JB_TRY(show_row(self, batch, row));
    jb_sink sinks[] = {jb_checksum_sink(&self->checksum),
                       self->kept ? jb_relation_sink(self->kept) : (jb_sink){0}};
    JB_TRY(sinks[0].consume(sinks[0].self, batch));
    return self->kept ? sinks[1].consume(sinks[1].self, batch) : JB_OK;
}

static jb_status open_result(void *run, const jb_schema *schema, jb_sink *sink) {
    result *self = run;
    jb_session *session = self->trial->subject->session;
    self->schema = schema;
    jb_checksum_open(session->tuning.kernels, schema, &self->checksum);
    for (size_t i = json_array_size(self->trial->columns); i < schema->count; i++)
        json_array_append_new(self->trial->columns,
                              json_pack("{s:o, s:s}", "name", jb_json_text(schema->columns[i].name),
                                        "type",
                                        jb_type_text(jb_type_of(&schema->columns[i])).text));
    *sink = (jb_sink){.consume = take_rows, .self = self};
    return self->kept
               ? jb_relation_open(session, schema,
                                  jb_budget_free(&session->budget) / HELD_RESULT_PART, self->kept)
               : JB_OK;
}

static jb_status execute(void *run) {
    return jb_execute(&((result *)run)->trial->execution, (jb_result_taker){open_result, run});
}

jb_status jb_query_trial_run(jb_query_trial *trial) {
    result run = {.trial = trial};
    jb_status status = jb_time_run(&trial->timing, (jb_work){execute, &run, &run.checksum});
    jb_checksum_close(&run.checksum);
    JB_TRY(status);
    jb_region *region = &trial->query.region;
    const jb_execution *execution = &trial->execution;
    size_t number = trial->timing.run_count - 1;
    trial->works = jb_region_grow(region, trial->works, number, sizeof *trial->works);
    trial->works[number] = (jb_query_work){
        jb_region_copy(region, execution->nodes, trial->query.node_count, sizeof(jb_node_work)),
        jb_region_copy(region, execution->stages, execution->stage_count, sizeof(jb_stage_work))};
    return JB_OK;
}

/* The rows are held first, since the file must know how many each rank has. */
static jb_status hold_and_write(result *run, const char *path, bool force) {
    jb_session *session = run->trial->subject->session;
    JB_TRY(jb_run_untimed(&run->trial->timing, (jb_work){execute, run, &run->checksum}));
    JB_TRY(jb_relation_seal(run->kept, JB_OK));
    jb_written_table table = {.group = "/result",
                              .schema = run->schema,
                              .local_rows = run->kept->rows,
                              .mask_floats = true};
    jb_writer *writer = NULL;
    JB_TRY(session->format->create(session->comm, path, force, &table, 1, &writer));
    return session->format->finish(writer,
                                   jb_relation_copy(run->kept, session->format->sink(writer, 0)));
}

jb_status jb_query_trial_write(jb_query_trial *trial, const char *path, bool force) {
    jb_relation kept = {0};
    result run = {.trial = trial, .kept = &kept};
    double start = jb_now();
    jb_status status = hold_and_write(&run, path, force);
    trial->write_seconds = jb_now() - start;
    jb_checksum_close(&run.checksum);
    jb_relation_free(&kept);
    return status;
}
