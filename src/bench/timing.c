#include "bench/timing.h"

#include "base/numbers.h"

#include <inttypes.h>
#include <stdlib.h>

void jb_timing_open(jb_session *session, jb_timing *timing) {
    *timing = (jb_timing){.session = session,
                          .sent_to = jb_new((size_t)session->comm->size, sizeof(uint64_t))};
}

void jb_timing_close(jb_timing *timing) {
    for (size_t i = 0; i < timing->run_count; i++)
        jb_timeline_close(&timing->runs[i].timeline);
    free(timing->runs);
    free(timing->sent_to);
}

static jb_status check_result(const char *a, const jb_timing *timing, const char *b, uint64_t rows,
                              uint64_t checksum) {
    if (rows == timing->rows && (checksum == timing->checksum || timing->checksum_varies))
        return JB_OK;
    return jb_fail(JB_FAILED,
                   "results disagree: %s gave %" PRIu64 " rows with checksum %016" PRIx64
                   ", and %s %" PRIu64 " rows with checksum %016" PRIx64
                   "; unless an input changed unnoticed, this is a bug",
                   a, timing->rows, timing->checksum, b, rows, checksum);
}

jb_status jb_check_same_result(const jb_timing *a, const jb_timing *b) {
    return check_result(a->name, a, b->name, b->rows, b->checksum);
}

/* Collective. On success, the caller owns the run's timeline. */
static jb_status meter_run(const jb_timing *timing, jb_work work, jb_timed_run *run) {
    jb_session *session = timing->session;
    jb_timeline timeline = {0};
    if (timing->most_spans)
        jb_timeline_open(2 * timing->most_spans, &timeline);
    jb_session_start_meter(session, timing->sent_to);
    session->meter.timeline = timing->most_spans ? &timeline : NULL;
    double start = session->meter.phase_start;
    jb_status status = work.run(work.self);
    jb_meter_enter(&session->meter, JB_PHASE_WAIT);
    session->meter.timeline = NULL;
    *run = (jb_timed_run){.seconds = session->meter.phase_start - start, .meter = session->meter};
    if (status == JB_OK && timing->most_spans)
        run->timeline = jb_timeline_shortened(&timeline, timing->most_spans);
    jb_timeline_close(&timeline);
    return status;
}

jb_status jb_time_run(jb_timing *timing, jb_work work) {
    const jb_comm *comm = timing->session->comm;
    jb_timed_run run;
    JB_TRY(meter_run(timing, work, &run));

    run.seconds = jb_comm_slowest(comm, run.seconds);
    timing->runs = jb_resize(timing->runs, timing->run_count + 1, sizeof *timing->runs);
    timing->runs[timing->run_count++] = run;
    uint64_t rows = jb_comm_sum(comm, work.checksum->rows);
    uint64_t value = jb_comm_sum(comm, work.checksum->value);
    if (timing->run_count > 1)
        JB_TRY(check_result("one run", timing, "the next", rows, value));
    timing->rows = rows;
    timing->checksum = value;
    timing->local_rows = work.checksum->rows;
    timing->peak_memory = jb_max(timing->peak_memory, timing->session->budget.peak);
    return JB_OK;
}

jb_status jb_run_untimed(const jb_timing *timing, jb_work work) {
    jb_session *session = timing->session;
    const jb_comm *comm = session->comm;
    uint64_t *sent_to = jb_new((size_t)comm->size, sizeof *sent_to);
    jb_session_start_meter(session, sent_to);
    jb_status status = work.run(work.self);
    free(sent_to);
    JB_TRY(status);
    uint64_t rows = jb_comm_sum(comm, work.checksum->rows);
    uint64_t value = jb_comm_sum(comm, work.checksum->value);
    JB_TRY(check_result("the timed runs", timing, "the written one", rows, value));
    return jb_check_unchanged(comm, &session->inputs);
}

const jb_timed_run *jb_typical_run(const jb_timing *timing) {
    for (size_t i = 1; i < timing->run_count; i++) {
        size_t faster = 0;
        for (size_t j = 1; j < timing->run_count; j++)
            faster += timing->runs[j].seconds < timing->runs[i].seconds ||
                      (timing->runs[j].seconds == timing->runs[i].seconds && j < i);
        if (faster == (timing->run_count - 2) / 2)
            return &timing->runs[i];
    }
    return &timing->runs[0];
}

static jb_status feed_both(void *self, const jb_batch *batch) {
    const jb_sink_pair *pair = self;
    JB_TRY(pair->first.consume(pair->first.self, batch));
    return pair->second.consume(pair->second.self, batch);
}

static jb_status feed_both_selected(void *self, const jb_batch *batch, const uint64_t *selected) {
    const jb_sink_pair *pair = self;
    JB_TRY(pair->first.consume_selected(pair->first.self, batch, selected));
    return pair->second.consume_selected(pair->second.self, batch, selected);
}

jb_sink jb_both_sinks(jb_sink_pair *pair) {
    bool selects = pair->first.consume_selected && pair->second.consume_selected;
    return (jb_sink){feed_both, pair, selects ? feed_both_selected : NULL};
}
