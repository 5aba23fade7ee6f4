#include "bench/trial.h"

#include <stdio.h>

void jb_trial_open(const jb_step *step, jb_trial *trial) {
    *trial = (jb_trial){.step = *step};
    jb_timing_open(step->session, &trial->timing);
}

void jb_trial_close(jb_trial *trial) {
    jb_timing_close(&trial->timing);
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

typedef struct {
    jb_step *step;
    jb_sink sink;
} join_run;

static jb_status run_join(void *self) {
    const join_run *run = self;
    return jb_step_run(run->step, run->sink);
}

jb_status jb_trial_run(jb_trial *trial) {
    JB_TRY(restore_inputs(trial));
    jb_checksum checksum;
    jb_checksum_open(trial->step.session->tuning.kernels, &trial->step.join->result, &checksum);
    join_run run = {&trial->step, jb_checksum_sink(&checksum)};
    jb_status status = jb_time_run(&trial->timing, (jb_work){run_join, &run, &checksum});
    jb_checksum_close(&checksum);
    trial->timing.name = jb_strategy_names[trial->step.final.plan.strategy];
    return status;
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
            JB_TRY(jb_check_same_result(&reference->timing, &trial->timing));
        }
    }
    const jb_session *session = count ? trials->step.session : NULL;
    return session ? jb_check_unchanged(session->comm, &session->inputs) : JB_OK;
}

/* Collective. Fails unless the rows are those of the timed runs. */
static jb_status run_into(jb_trial *trial, jb_sink file) {
    jb_checksum checksum;
    jb_checksum_open(trial->step.session->tuning.kernels, &trial->step.join->result, &checksum);
    jb_sink_pair sinks = {jb_checksum_sink(&checksum), file};
    join_run run = {&trial->step, jb_both_sinks(&sinks)};
    jb_status status = jb_run_untimed(&trial->timing, (jb_work){run_join, &run, &checksum});
    jb_checksum_close(&checksum);
    return status;
}

jb_status jb_trial_write(jb_trial *trial, const char *path, bool force) {
    jb_session *session = trial->step.session;
    JB_TRY(restore_inputs(trial));
    double start = jb_now();
    jb_written_table table = {.group = "/result",
                              .schema = &trial->step.join->result,
                              .local_rows = trial->timing.local_rows,
                              .mask_floats = true};
    jb_writer *writer = NULL;
    JB_TRY(session->format->create(session->comm, path, force, &table, 1, &writer));
    /* The same plan routes rows the same way, so each rank has as many as it counted. */
    jb_status status =
        session->format->finish(writer, run_into(trial, session->format->sink(writer, 0)));
    trial->write_seconds = jb_now() - start;
    return status;
}
