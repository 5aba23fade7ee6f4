#include "bench/trial.h"

#include "base/numbers.h"
#include "join/checksum.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void jb_trial_open(const jb_step *step, jb_trial *trial) {
    *trial = (jb_trial){.step = *step,
                        .sent_to = jb_new((size_t)step->session->comm->size, sizeof(uint64_t))};
}

void jb_trial_close(jb_trial *trial) {
    for (size_t i = 0; i < trial->run_count; i++)
        jb_timeline_close(&trial->runs[i].timeline);
    free(trial->runs);
    free(trial->sent_to);
}

/* Collective. */
static jb_status restore_inputs(jb_trial *trial) {
    jb_session *session = trial->step.session;
    jb_status status = JB_OK;
    double seconds = 0;
    for (jb_side side = JB_FACT; status == JB_OK && side < JB_SIDES; side++) {
        bool reloads = trial->step.inputs[side]->is_overwritten;
        double start = jb_now();
        status = jb_relation_restore(trial->step.inputs[side]);
        seconds += reloads ? jb_now() - start : 0;
    }
    trial->reload_seconds += jb_comm_slowest(session->comm, seconds);
    return jb_agree(session->comm, status);
}

static jb_status disagreement(const char *a, const jb_trial *trial, const char *b, uint64_t rows,
                              uint64_t checksum) {
    return jb_fail(JB_FAILED,
                   "results disagree: %s gave %" PRIu64 " rows with checksum %016" PRIx64
                   ", and %s %" PRIu64 " rows with checksum %016" PRIx64
                   "; unless an input changed unnoticed, this is a bug",
                   a, trial->rows, trial->checksum, b, rows, checksum);
}

/* Collective. On success, the caller owns the run's timeline. */
static jb_status time_run(jb_trial *trial, jb_checksum *checksum, jb_timed_run *run) {
    jb_session *session = trial->step.session;
    jb_timeline timeline = {0};
    if (trial->most_spans)
        jb_timeline_open(2 * trial->most_spans, &timeline);
    jb_session_start_meter(session, trial->sent_to);
    session->meter.timeline = trial->most_spans ? &timeline : NULL;
    double start = session->meter.phase_start;
    jb_status status = jb_step_run(&trial->step, jb_checksum_sink(checksum));
    jb_meter_enter(&session->meter, JB_PHASE_WAIT);
    session->meter.timeline = NULL;
    *run = (jb_timed_run){.seconds = session->meter.phase_start - start, .meter = session->meter};
    if (status == JB_OK && trial->most_spans)
        run->timeline = jb_timeline_shortened(&timeline, trial->most_spans);
    jb_timeline_close(&timeline);
    return status;
}

jb_status jb_trial_run(jb_trial *trial) {
    jb_session *session = trial->step.session;
    const jb_comm *comm = session->comm;
    JB_TRY(restore_inputs(trial));
    jb_checksum checksum;
    jb_checksum_open(session->tuning.kernels, &trial->step.join->result, &checksum);
    jb_timed_run run;
    jb_status status = time_run(trial, &checksum, &run);
    jb_checksum_close(&checksum);
    JB_TRY(status);

    run.seconds = jb_comm_slowest(comm, run.seconds);
    trial->runs = jb_resize(trial->runs, trial->run_count + 1, sizeof *trial->runs);
    trial->runs[trial->run_count++] = run;
    uint64_t rows = jb_comm_sum(comm, checksum.rows), value = jb_comm_sum(comm, checksum.value);
    if (trial->run_count > 1 && (rows != trial->rows || value != trial->checksum))
        return disagreement("one run", trial, "the next", rows, value);
    trial->rows = rows;
    trial->checksum = value;
    trial->local_rows = checksum.rows;
    trial->peak_memory = jb_max(trial->peak_memory, session->budget.peak);
    return JB_OK;
}

jb_status jb_run_side_by_side(jb_trial *trials, size_t count, uint64_t repeat) {
    const jb_trial *reference = NULL;
    for (uint64_t round = 0; round <= repeat; round++) {
        for (size_t turn = 0; turn < count; turn++) {
            jb_trial *trial = &trials[(turn + round) % count];
            if (trial->out_of_memory)
                continue;
            jb_status status = jb_trial_run(trial);
            if (status == JB_NO_MEMORY) {
                trial->out_of_memory = true;
                snprintf(trial->failure, sizeof trial->failure, "%s", jb_message());
                continue;
            }
            JB_TRY(status);
            reference = reference ? reference : trial;
            if (trial->rows != reference->rows || trial->checksum != reference->checksum)
                return disagreement(jb_strategy_names[reference->step.final.plan.strategy],
                                    reference, jb_strategy_names[trial->step.final.plan.strategy],
                                    trial->rows, trial->checksum);
        }
    }
    const jb_session *session = count ? trials->step.session : NULL;
    return session ? jb_check_unchanged(session->comm, &session->inputs) : JB_OK;
}

typedef struct {
    jb_sink checksum, file;
} checked_sink;

static jb_status check_and_write(void *self, const jb_batch *batch) {
    const checked_sink *sinks = self;
    JB_TRY(sinks->checksum.consume(sinks->checksum.self, batch));
    return sinks->file.consume(sinks->file.self, batch);
}

/* Collective. Fails unless the rows are those of the timed runs. */
static jb_status run_into(jb_trial *trial, jb_sink file) {
    jb_session *session = trial->step.session;
    const jb_comm *comm = session->comm;
    jb_checksum checksum;
    jb_checksum_open(session->tuning.kernels, &trial->step.join->result, &checksum);
    checked_sink sinks = {jb_checksum_sink(&checksum), file};
    uint64_t *sent_to = jb_new((size_t)comm->size, sizeof *sent_to);
    jb_session_start_meter(session, sent_to);
    jb_status status =
        jb_step_run(&trial->step, (jb_sink){.consume = check_and_write, .self = &sinks});
    free(sent_to);
    jb_checksum_close(&checksum);
    JB_TRY(status);
    uint64_t rows = jb_comm_sum(comm, checksum.rows), value = jb_comm_sum(comm, checksum.value);
    if (rows != trial->rows || value != trial->checksum)
        return disagreement("the timed runs", trial, "the written one", rows, value);
    return jb_check_unchanged(comm, &session->inputs);
}

jb_status jb_trial_write(jb_trial *trial, const char *path, bool force) {
    jb_session *session = trial->step.session;
    JB_TRY(restore_inputs(trial));
    double start = jb_now();
    jb_written_table table = {.group = "/result",
                              .schema = &trial->step.join->result,
                              .local_rows = trial->local_rows,
                              .mask_floats = true};
    jb_writer *writer = NULL;
    JB_TRY(session->format->create(session->comm, path, force, &table, 1, &writer));
    /* The same plan routes rows the same way, so each rank has as many as it counted. */
    jb_status status =
        session->format->finish(writer, run_into(trial, session->format->sink(writer, 0)));
    trial->write_seconds = jb_now() - start;
    return status;
}

const jb_timed_run *jb_typical_run(const jb_trial *trial) {
    for (size_t i = 1; i < trial->run_count; i++) {
        size_t faster = 0;
        for (size_t j = 1; j < trial->run_count; j++)
            faster += trial->runs[j].seconds < trial->runs[i].seconds ||
                      (trial->runs[j].seconds == trial->runs[i].seconds && j < i);
        if (faster == (trial->run_count - 2) / 2)
            return &trial->runs[i];
    }
    return &trial->runs[0];
}
