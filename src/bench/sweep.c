#include "bench/sweep.h"

#include "base/numbers.h"
#include "base/units.h"
#include "bench/comparison.h"
#include "bench/point.h"
#include "bench/resizing.h"
#include "bench/scratch_tables.h"
#include "bench/sizes.h"
#include "bench/sweep_folder.h"
#include "exec/match_rate.h"
#include "files/json_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Closer than this, timing noise decides the winner. */
static const double narrowest_bracket = 1.2;
enum { MOST_REFINED_SIZES = 6 };

typedef struct {
    jb_session *session;
    const jb_sweep *sweep;
    jb_scratch_tables scratch;
    jb_job_plan *plan;        /* where the points are only added to this */
    jb_sweep_folder folder;   /* on rank 0, as is `series` */
    const jb_data_spec *data; /* of generated tables, or else */
    jb_resizing *resizing;
    json_t *series;
    size_t done, planned;
} sweeper;

static bool is_root(const sweeper *s) {
    return s->session->comm->rank == 0;
}

static jb_status open_folder(sweeper *s) {
    const jb_sweep *sweep = s->sweep;
    jb_status status = JB_OK;
    if (is_root(s))
        status = s->plan ? jb_check_sweep_folder(sweep->folder)
                         : jb_sweep_folder_open(sweep->folder, false, &s->folder);
    if (is_root(s) && status == JB_OK && sweep->data_count && s->session->format)
        status = jb_check_folder(sweep->scratch_parent);
    return jb_agree(s->session->comm, status);
}

static jb_status save(sweeper *s, const json_t *records) {
    return jb_agree(s->session->comm,
                    is_root(s) ? jb_sweep_folder_add(&s->folder, records) : JB_OK);
}

static jb_label step_text(const sweeper *s, bool refined) {
    jb_label step = {"refine"};
    if (!refined)
        snprintf(step.text, sizeof step.text, "%zu/%zu", s->done, s->planned);
    return step;
}

static void report_progress(const sweeper *s, bool refined, const json_t *records) {
    char line[JB_MESSAGE_SIZE] = "";
    for (size_t i = 0, length = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i),
                     *median = jb_field(record, "seconds.join.median");
        bool is_pick = json_is_true(jb_field(record, "chosen"));
        if (is_pick && json_equal(jb_field(record, "planner.build_side"),
                                  jb_field(record, "other_side.plan.build_side")))
            median = jb_field(record, "other_side.seconds.join.median");
        length +=
            (size_t)snprintf(line + length, sizeof line - length, "  %s %9s%s",
                             jb_text_field(record, "plan.strategy"),
                             median ? jb_seconds_text(json_number_value(median)).text : "no memory",
                             is_pick ? "*" : " ");
    }
    const json_t *point = jb_field(json_array_get(records, 0), "point"),
                 *rate = jb_field(point, "measured_match_rate");
    jb_label matches = {""};
    if (json_is_number(rate))
        snprintf(matches.text, sizeof matches.text, "  %.3g%% match",
                 100 * json_number_value(rate));
    jb_notice("[%7s] dim %9s%s%s", step_text(s, refined).text,
              jb_size_text(jb_count_field(point, "dim_bytes")).text, line, matches.text);
}

/* Closes the subject, which opened with `status`. */
static jb_status compare_on(sweeper *s, jb_subject *subject, jb_status status, bool refined) {
    json_t *records = NULL;
    double match_rate = NAN;
    if (status == JB_OK)
        status = jb_subject_load(subject);
    if (status == JB_OK)
        status = jb_compare_strategies(subject, true, &records);
    if (status == JB_OK && s->resizing)
        status = jb_measure_match_rate(&subject->step, subject->request, &match_rate);
    if (records)
        jb_label_records(s->series, subject, refined, match_rate, records);
    jb_subject_close(subject);
    if (status == JB_OK)
        status = save(s, records);
    if (status == JB_OK)
        report_progress(s, refined, records);
    if (status == JB_OK && s->resizing)
        jb_note_match_rate(s->resizing, match_rate);
    json_decref(records);
    return status;
}

static jb_status measure_point(sweeper *s, uint64_t wanted_rows, bool refined, bool *is_new) {
    const jb_comm *comm = s->session->comm;
    uint64_t dim_rows = wanted_rows;
    if (s->resizing)
        JB_TRY(jb_rows_when_resized(s->resizing, wanted_rows, &dim_rows));
    s->done += !refined;
    *is_new = !jb_comm_max(
        comm, is_root(s) && jb_has_point(&s->folder, jb_point_id(s->series, dim_rows).text));
    if (!*is_new) {
        if (!refined)
            jb_notice("[%7s] dim of %s rows: already measured", step_text(s, refined).text,
                      jb_count_text(dim_rows).text);
        return JB_OK;
    }
    jb_subject subject;
    if (s->resizing)
        return compare_on(s, &subject,
                          jb_open_resized(s->resizing, wanted_rows, dim_rows, &subject), refined);

    jb_settings settings = *s->sweep->settings;
    settings.data = *s->data;
    settings.data.rows[JB_DIM] = dim_rows;
    if (s->session->format)
        JB_TRY(jb_scratch_tables_store(&s->scratch, &settings));
    return compare_on(s, &subject, jb_subject_open(s->session, &settings, dim_rows, &subject),
                      refined);
}

/* The size halfway across a crossing that is still wide, or 0. It depends on the records alone, so
 * a resumed sweep goes on as it would have, and a finished one adds nothing. */
static uint64_t size_to_refine(sweeper *s) {
    const json_t *answer = jb_series_answer(&s->folder, jb_text_field(s->series, "series_id"));
    const char *const brackets[] = {"crossings.sort_merge.between_rows",
                                    "crossings.best_shuffle.between_rows"};
    double widest = narrowest_bracket;
    uint64_t rows = 0;
    for (size_t i = 0;
         i < JB_COUNT_OF(brackets) && jb_count_field(answer, "refined_sizes") < MOST_REFINED_SIZES;
         i++) {
        double low = json_number_value(json_array_get(jb_field(answer, brackets[i]), 0));
        double high = json_number_value(json_array_get(jb_field(answer, brackets[i]), 1));
        uint64_t middle = (uint64_t)fmax(low + 1, sqrt(low * high));
        if (high > low + 1 && high > low * widest &&
            !jb_has_point(&s->folder, jb_point_id(s->series, middle).text)) {
            widest = high / low;
            rows = middle;
        }
    }
    return rows;
}

static void plan_scratch_tables(jb_job_plan *plan, const jb_data_spec *data, uint64_t count) {
    uint64_t bytes = 0;
    for (jb_side side = JB_FACT; side < JB_SIDES; side++)
        bytes += data->rows[side] * jb_generated_row_bytes(data, side);
    plan->scratch_bytes = jb_max(plan->scratch_bytes, bytes);
    plan->file_bytes += (double)count * (double)bytes;
}

static jb_status plan_points(sweeper *s, uint64_t dim_rows, uint64_t count) {
    jb_settings settings = *s->sweep->settings;
    if (s->data) {
        settings.data = *s->data;
        settings.data.rows[JB_DIM] = dim_rows;
        if (s->session->format)
            plan_scratch_tables(s->plan, &settings.data, count);
    }
    jb_subject subject;
    jb_status status = jb_subject_open(s->session, &settings, dim_rows, &subject);
    if (status == JB_OK)
        status = jb_plan_comparisons(s->plan, &subject, true, count);
    jb_subject_close(&subject);
    return status;
}

/* Where refining will measure is unknown, so its sizes count as the largest. */
static jb_status plan_series(sweeper *s, const jb_sizes *sizes) {
    for (size_t i = 0; i < sizes->count; i++) {
        bool refines = s->sweep->refines && i > 0 && i + 1 == sizes->count;
        JB_TRY(plan_points(s, sizes->rows[i], refines ? 1 + MOST_REFINED_SIZES : 1));
    }
    return JB_OK;
}

static jb_status measure_series(sweeper *s, const jb_sizes *sizes) {
    jb_warn_of_other_setups(&s->folder, s->session, s->series);
    if (s->plan)
        return plan_series(s, sizes);
    bool is_new = true;
    for (size_t i = 0; i < sizes->count; i++)
        JB_TRY(measure_point(s, sizes->rows[i], false, &is_new));
    /* Whole keys may allow no size between two that are measured. */
    for (is_new = true; s->sweep->refines && is_new;) {
        uint64_t rows = jb_comm_max(s->session->comm, is_root(s) ? size_to_refine(s) : 0);
        if (rows == 0)
            break;
        JB_TRY(measure_point(s, rows, true, &is_new));
    }
    return JB_OK;
}

static jb_status parse_sizes(const sweeper *s, double row_bytes, jb_sizes *sizes) {
    return jb_parse_sizes(&s->sweep->sizes, row_bytes,
                          s->sweep->settings->policy.estimated.threshold, sizes);
}

static void start_series(sweeper *s, const jb_subject *subject) {
    json_decref(s->series);
    s->series = is_root(s) ? jb_describe_series(s->session, s->sweep->settings, s->data, subject,
                                                s->sweep->scales_with_ranks)
                           : NULL;
}

static jb_status measure_given(sweeper *s) {
    jb_sizes sizes;
    start_series(s, &s->resizing->whole);
    if (s->sweep->settings->scales_dim && !s->plan) {
        JB_TRY(parse_sizes(s, 1, &sizes)); /* a mistake should not wait for the count */
        JB_TRY(jb_resizing_count_keys(s->resizing));
    }
    JB_TRY(jb_resized_rows(s->resizing, &s->sweep->sizes, &sizes));
    s->planned = sizes.count;
    JB_TRY(open_folder(s));
    return measure_series(s, &sizes);
}

static jb_status sweep_given(sweeper *s) {
    jb_resizing resizing;
    s->resizing = &resizing;
    jb_status status = jb_resizing_open(s->session, s->sweep->settings, &resizing);
    if (status == JB_OK)
        status = measure_given(s);
    jb_resizing_close(&resizing);
    s->resizing = NULL;
    return status;
}

/* Sizes count the columns that the join carries, as the threshold does. */
static double carried_dim_bytes(const jb_request *request, const jb_data_spec *data) {
    jb_source *dim = jb_generated_columns(data, JB_DIM, true, true);
    size_t bytes = 0;
    for (size_t i = 0; i < dim->schema.count; i++)
        if (jb_carries_column(request, JB_DIM, dim->schema.columns[i].name))
            bytes += dim->schema.columns[i].width;
    jb_source_close(dim);
    return (double)bytes;
}

static jb_status sizes_of_series(const sweeper *s, size_t number, jb_sizes *sizes) {
    jb_data_spec largest = s->sweep->data[number];
    JB_TRY(parse_sizes(s, carried_dim_bytes(&s->sweep->settings->request, &largest), sizes));
    largest.rows[JB_DIM] = sizes->rows[sizes->count - 1];
    return jb_check_data_spec(&largest);
}

static jb_status measure_generated(sweeper *s) {
    for (size_t i = 0; i < s->sweep->data_count; i++) {
        jb_sizes sizes;
        JB_TRY(sizes_of_series(s, i, &sizes));
        s->data = &s->sweep->data[i];
        start_series(s, NULL);
        JB_TRY(measure_series(s, &sizes));
    }
    return JB_OK;
}

static jb_status sweep_generated(sweeper *s) {
    if (s->sweep->settings->scales_dim)
        return jb_fail(JB_USAGE, "--resize scale is for given tables; generated ones are made at "
                                 "each size with the same match rate, so leave it out");
    for (size_t i = 0; i < s->sweep->data_count; i++) {
        jb_sizes sizes;
        JB_TRY(sizes_of_series(s, i, &sizes));
        s->planned += sizes.count;
    }
    JB_TRY(open_folder(s));
    jb_status status =
        s->session->format && !s->plan
            ? jb_scratch_tables_open(s->session, s->sweep->scratch_parent, &s->scratch)
            : JB_OK;
    if (status == JB_OK)
        status = measure_generated(s);
    jb_scratch_tables_close(&s->scratch);
    return status;
}

static jb_status sweep_all(sweeper *s) {
    jb_status status = s->sweep->data_count ? sweep_generated(s) : sweep_given(s);
    json_decref(s->series);
    return status;
}

jb_status jb_run_sweep(jb_session *session, const jb_sweep *sweep, json_t **summary) {
    sweeper s = {.session = session, .sweep = sweep};
    jb_status status = sweep_all(&s);
    status =
        jb_agree(session->comm, is_root(&s) ? jb_sweep_folder_finish(&s.folder, status) : status);
    *summary = status == JB_OK && is_root(&s) ? jb_folder_summary(&s.folder) : NULL;
    jb_sweep_folder_close(&s.folder);
    return status;
}

jb_status jb_plan_sweep(jb_session *session, const jb_sweep *sweep, jb_job_plan *plan) {
    return sweep_all(&(sweeper){.session = session, .sweep = sweep, .plan = plan});
}
