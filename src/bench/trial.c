#include "bench/trial.h"

#include "base/numbers.h"
#include "join/checksum.h"
#include "source/hdf5/writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void jb_trial_open(const jb_order *order, jb_trial *trial) {
    *trial = (jb_trial){.policy = *order->policy, .order = *order};
    trial->order.policy = &trial->policy;
    trial->sent_to = jb_new(order->workload.ranks, sizeof(uint64_t));
}

void jb_trial_force(jb_trial *trial, jb_strategy strategy, jb_side build_side) {
    trial->policy.forced = true;
    trial->policy.forced_strategy = strategy;
    trial->policy.forced_side = build_side;
    trial->order.initial = jb_initial_plan(&trial->policy, &trial->order.workload);
}

void jb_trial_close(jb_trial *trial) {
    free(trial->runs);
    free(trial->sent_to);
}

/* Collective. */
static jb_status restore_inputs(jb_engine *engine, jb_trial *trial) {
    jb_status status = JB_OK;
    double seconds = 0;
    for (jb_side side = JB_FACT; status == JB_OK && side < JB_SIDES; side++) {
        bool reloads = engine->inputs[side].is_overwritten;
        double start = jb_now();
        status = jb_input_restore(&engine->inputs[side]);
        seconds += reloads ? jb_now() - start : 0;
    }
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, engine->comm->all);
    trial->reload_seconds += seconds;
    return jb_agree(engine->comm, status);
}

static void start_meter(jb_engine *engine, uint64_t *sent_to) {
    memset(sent_to, 0, (size_t)engine->comm->size * sizeof *sent_to);
    engine->budget->peak = engine->budget->used;
    MPI_Barrier(engine->comm->all);
    engine->meter = (jb_meter){.phase = JB_PHASE_WAIT, .phase_start = jb_now(), .sent_to = sent_to};
}

static jb_status disagreement(const char *a, const jb_trial *trial, const char *b, uint64_t rows,
                              uint64_t checksum) {
    return jb_fail(JB_FAILED,
                   "results disagree: %s gave %" PRIu64 " rows with checksum %016" PRIx64
                   ", and %s %" PRIu64 " rows with checksum %016" PRIx64
                   "; unless an input changed meanwhile, this is a bug",
                   a, trial->rows, trial->checksum, b, rows, checksum);
}

jb_status jb_trial_run(jb_engine *engine, jb_trial *trial) {
    const jb_comm *comm = engine->comm;
    JB_TRY(restore_inputs(engine, trial));
    jb_checksum checksum;
    jb_checksum_open(engine->kernels, &engine->query->result, &checksum);
    trial->order.warns = trial->run_count == 0;
    start_meter(engine, trial->sent_to);
    double start = engine->meter.phase_start;
    jb_status status =
        jb_execute(engine, &trial->order, jb_checksum_sink(&checksum), &trial->outcome);
    jb_meter_enter(&engine->meter, JB_PHASE_WAIT);
    double seconds = engine->meter.phase_start - start;
    jb_checksum_close(&checksum);
    JB_TRY(status);

    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, comm->all);
    uint64_t rows = jb_comm_sum(comm, checksum.rows), value = jb_comm_sum(comm, checksum.value);
    if (trial->run_count > 0 && (rows != trial->rows || value != trial->checksum))
        return disagreement("one run", trial, "the next", rows, value);
    trial->rows = rows;
    trial->checksum = value;
    trial->local_rows = checksum.rows;
    trial->peak_memory = jb_max(trial->peak_memory, engine->budget->peak);
    trial->runs = jb_resize(trial->runs, trial->run_count + 1, sizeof *trial->runs);
    trial->runs[trial->run_count++] = (jb_timed_run){seconds, engine->meter};
    return JB_OK;
}

jb_status jb_run_side_by_side(jb_engine *engine, jb_trial *trials, size_t count, uint64_t repeat) {
    const jb_trial *reference = NULL;
    for (uint64_t round = 0; round <= repeat; round++) {
        for (size_t turn = 0; turn < count; turn++) {
            jb_trial *trial = &trials[(turn + round) % count];
            if (trial->out_of_memory)
                continue;
            jb_status status = jb_trial_run(engine, trial);
            if (status == JB_NO_MEMORY) {
                trial->out_of_memory = true;
                snprintf(trial->failure, sizeof trial->failure, "%s", jb_message());
                continue;
            }
            JB_TRY(status);
            reference = reference ? reference : trial;
            if (trial->rows != reference->rows || trial->checksum != reference->checksum)
                return disagreement(jb_strategy_names[reference->outcome.plan.strategy], reference,
                                    jb_strategy_names[trial->outcome.plan.strategy], trial->rows,
                                    trial->checksum);
        }
    }
    return JB_OK;
}

jb_status jb_trial_write(jb_engine *engine, jb_trial *trial, const char *path, bool force) {
    JB_TRY(restore_inputs(engine, trial));
    double start = jb_now();
    jb_written_table table = {"/result", &engine->query->result, trial->local_rows, true};
    jb_writer *writer = NULL;
    JB_TRY(jb_writer_open(engine->comm, path, force, &table, 1, &writer));
    /* The same plan routes rows the same way, so each rank has as many as it counted. */
    jb_order order = trial->order;
    order.warns = false;
    jb_outcome outcome;
    uint64_t *sent_to = jb_new((size_t)engine->comm->size, sizeof *sent_to);
    start_meter(engine, sent_to);
    jb_status status = jb_execute(engine, &order, jb_writer_sink(writer, 0), &outcome);
    free(sent_to);
    status = jb_writer_close(writer, status);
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
