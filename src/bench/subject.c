#include "bench/subject.h"

#include "base/numbers.h"
#include "bench/subject_buckets.h"
#include "exec/binding.h"
#include "exec/buckets/placing.h"
#include "exec/scale/scaled_tables.h"

#include <string.h>

static jb_status open_sources(jb_subject *subject) {
    const jb_settings *settings = subject->settings;
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        if (settings->tables[side])
            JB_TRY(jb_open_table(subject->session, settings->tables[side], jb_side_names[side],
                                 &subject->sources[side]));
        else
            subject->sources[side] = jb_generated_source(&settings->data, side);
    }
    JB_TRY(jb_choose_columns(subject->session->comm, &settings->request, subject->sources));
    return jb_bind_sources(&settings->request, subject->sources, &subject->join);
}

/* Only of generated tables is it known how their keys lie. */
static void describe_keys(const jb_settings *settings, jb_workload *workload) {
    if (settings->tables[JB_DIM])
        return;
    workload->unmatched_share = 1 - settings->data.match_rate;
    workload->has_dense_keys = settings->data.keys == JB_DENSE_KEYS;
}

jb_status jb_subject_open(jb_session *session, const jb_settings *settings, uint64_t most_dim_rows,
                          jb_subject *subject) {
    *subject =
        (jb_subject){.session = session, .settings = settings, .request = &settings->request};
    JB_TRY(jb_agree(session->comm, open_sources(subject)));
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        jb_source *source = subject->sources[side];
        jb_watch_files(session->comm, source->files, &session->inputs); /* choosing finds more */
        JB_TRY(jb_check_same_table(session->comm, source));
        uint64_t rows = side == JB_DIM ? most_dim_rows : JB_WHOLE_DIM;
        bool scales = settings->scales_dim && rows != JB_WHOLE_DIM;
        subject->tables[side] =
            jb_relation_of(session, source, scales ? rows : jb_min(source->rows, rows));
        JB_TRY(jb_estimate_table(&subject->tables[side], &subject->join, side, settings->statistics,
                                 settings->estimates[side], &subject->estimates[side]));
    }
    jb_step *step = &subject->step;
    *step = jb_step_of(&subject->join, &subject->tables[JB_FACT], &subject->tables[JB_DIM],
                       &settings->policy);
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        step->initial.workload.rows[side] = subject->estimates[side].rows;
        step->policy.estimated.bytes[side] = subject->estimates[side].bytes;
    }
    describe_keys(settings, &step->initial.workload);
    jb_expect_buckets(subject);
    jb_choose_holdings(step, settings->reuse);
    jb_step_replan(step);
    return JB_OK;
}

void jb_subject_plan_for(jb_subject *subject, uint64_t ranks, uint64_t nodes) {
    jb_resize_job(subject->session, subject->settings, ranks, nodes,
                  &subject->step.initial.workload);
    jb_expect_buckets(subject);
    jb_choose_holdings(&subject->step, subject->settings->reuse);
    jb_step_replan(&subject->step);
}

/* The estimates stay those of the user's tables and their statistics, but for a widened key. */
jb_status jb_subject_scale(jb_subject *subject, jb_census *census, uint64_t wanted_rows) {
    jb_scaled_tables scaled;
    jb_status status = jb_scale_tables(census, subject->request, wanted_rows, &scaled);
    subject->scaled_request = scaled.request;
    subject->request = &subject->scaled_request;
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        jb_source_close(subject->sources[side]);
        subject->sources[side] = scaled.sources[side];
    }
    JB_TRY(status);
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        jb_source *source = subject->sources[side];
        jb_estimate *estimate = &subject->estimates[side];
        subject->tables[side] = jb_relation_of(subject->session, source, source->rows);
        estimate->whole_bytes += source->rows * scaled.added_bytes[side];
        if (subject->settings->estimates[side] < 0)
            estimate->bytes += estimate->rows * scaled.added_bytes[side];
        subject->step.policy.estimated.bytes[side] = estimate->bytes;
    }
    JB_TRY(jb_subject_measure(subject));
    jb_step_replan(&subject->step);
    return JB_OK;
}

jb_status jb_subject_measure(jb_subject *subject) {
    const uint64_t rows[JB_SIDES] = {subject->tables[JB_FACT].total_rows,
                                     subject->tables[JB_DIM].total_rows};
    JB_TRY(jb_measure_sources(subject->session->comm, subject->request, subject->sources, rows));
    JB_TRY(jb_bind_sources(subject->request, subject->sources, &subject->join));
    jb_describe_rows(&subject->join, &subject->step.initial.workload);
    jb_choose_holdings(&subject->step, subject->settings->reuse);
    return jb_check_memory_limit(&subject->step);
}

jb_status jb_subject_load(jb_subject *subject) {
    const jb_comm *comm = subject->session->comm;
    JB_TRY(jb_check_memory_limit(&subject->step));
    jb_budget_trim(&subject->session->budget);
    jb_comm_barrier(comm);
    double start = jb_now();
    JB_TRY(jb_subject_measure(subject));
    JB_TRY(jb_place_tables(subject));

    jb_status status = JB_OK;
    for (jb_side side = JB_FACT; status == JB_OK && side < JB_SIDES; side++)
        status = jb_relation_load(&subject->tables[side]);
    status = jb_agree(comm, status);
    subject->load_seconds = jb_now() - start;
    return status;
}

void jb_subject_close(jb_subject *subject) {
    if (subject->session)
        jb_window_free(&subject->session->window);
    jb_join_free(&subject->join);
    jb_request_free(&subject->scaled_request);
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        jb_relation_free(&subject->tables[side]);
        jb_bucket_layout_free(&subject->bucket_layouts[side]);
        jb_source_close(subject->sources[side]);
    }
}

jb_words jb_subject_files(const jb_subject *subject) {
    jb_words all = {0};
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        const jb_words *files = subject->sources[side]->files;
        for (size_t i = 0; i < files->count; i++)
            jb_words_add(&all, files->items[i], strlen(files->items[i]));
    }
    return all;
}
