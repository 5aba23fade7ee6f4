#include "bench/remedies.h"

#include "bench/record.h"
#include "exec/match_rate.h"
#include "files/json_file.h"
#include "source/picked_rows.h"

#include <math.h>
#include <string.h>

static double median_of(const json_t *run) {
    return jb_field(run, "seconds.join.median") ? jb_real_field(run, "seconds.join.median")
                                                : INFINITY;
}

static jb_status time_shuffles(jb_subject *subject, double *seconds) {
    jb_trial trials[2];
    for (size_t i = 0; i < 2; i++) {
        jb_trial_open(&subject->step, &trials[i]);
        jb_step_force(&trials[i].step, i ? JB_SHUFFLE_HASH : JB_SORT_MERGE,
                      jb_smaller_side(&subject->step.measured));
    }
    jb_status status = jb_run_side_by_side(trials, 2, subject->settings->repeat);
    for (size_t i = 0; i < 2; i++) {
        json_t *run = status == JB_OK ? jb_compact_run_record(subject, &trials[i]) : NULL;
        *seconds = fmin(*seconds, median_of(run));
        json_decref(run);
        jb_trial_close(&trials[i]);
    }
    return status;
}

/* Even shares of a bucketed table would still be in place, so its rows are dealt out. */
static jb_status time_without_buckets(jb_subject *subject, double *seconds) {
    jb_session *session = subject->session;
    jb_source *dealt[JB_SIDES];
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        jb_relation_free(&subject->tables[side]);
        dealt[side] = jb_dealt_rows(subject->sources[side], (uint64_t)session->comm->size);
        subject->tables[side] = jb_relation_of(session, dealt[side], dealt[side]->rows);
        subject->tables[side].schema = &subject->sources[side]->schema;
    }
    jb_choose_holdings(&subject->step, subject->settings->reuse);
    jb_status status = JB_OK;
    for (jb_side side = JB_FACT; status == JB_OK && side < JB_SIDES; side++)
        status = jb_relation_load(&subject->tables[side]);
    status = jb_agree(session->comm, status);
    status = status == JB_OK ? time_shuffles(subject, seconds) : status;
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        jb_relation_free(&subject->tables[side]);
        jb_source_close(dealt[side]);
    }
    return status;
}

static jb_status judge_buckets(jb_subject *subject, json_t *record) {
    double spent = 0, with = INFINITY, without = INFINITY;
    for (jb_side side = JB_FACT; side < JB_SIDES; side++)
        spent += subject->tables[side].buckets ? subject->tables[side].buckets->seconds : 0;
    const json_t *run = NULL;
    size_t i = 0;
    json_array_foreach(jb_field(record, "runs"), i, run) {
        with = fmin(with, median_of(run));
        if (strcmp(jb_text_field(run, "plan.strategy"), jb_strategy_names[JB_BROADCAST_HASH]) == 0)
            without = median_of(run);
    }
    JB_TRY(time_without_buckets(subject, &without));
    json_object_set_new(record, "buckets",
                        json_pack("{s:o, s:o, s:o, s:o}", "bucketing_seconds", jb_json_real(spent),
                                  "seconds_with", jb_json_real(with), "seconds_without",
                                  jb_json_real(without), "joins_to_pay",
                                  with < without && spent >= 0 && spent / (without - with) < 1e15
                                      ? jb_json_count((uint64_t)ceil(spent / (without - with)))
                                      : json_null()));
    return JB_OK;
}

jb_status jb_judge_remedies(jb_subject *subject, json_t *record) {
    double rate = NAN;
    if (subject->step.policy.estimated.has_equality)
        JB_TRY(jb_measure_match_rate(&subject->step, subject->request, &rate));
    json_object_set_new(record, "match_rate", jb_json_real(rate));
    bool has_buckets = subject->tables[JB_FACT].buckets || subject->tables[JB_DIM].buckets;
    return has_buckets ? judge_buckets(subject, record) : JB_OK;
}
