#include "bench/query/sweep.h"

#include "base/units.h"
#include "bench/point.h"
#include "bench/query/growth.h"
#include "bench/query/plans.h"
#include "bench/query/record.h"
#include "bench/sweep_folder.h"
#include "files/json_file.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    jb_query_subject *subject;
    const jb_query_sweep *sweep;
    const jb_comm *comm;
    jb_growth growth;       /* where a table grows */
    jb_sweep_folder folder; /* on rank 0, as is `series` */
    json_t *series;
    uint64_t wanted_rows, rows; /* of the grown table, at the present size */
    bool is_loaded;
} sweeper;

static jb_status load(sweeper *s) {
    if (s->is_loaded)
        return JB_OK;
    s->is_loaded = true;
    return s->sweep->grown ? jb_load_grown(&s->growth, s->wanted_rows, s->rows)
                           : jb_query_subject_load(s->subject);
}

static uint64_t grown_bytes(const sweeper *s) {
    return (uint64_t)round((double)s->rows * s->growth.row_bytes);
}

/* On rank 0. Those that an earlier job found at this size, or NULL. */
static json_t *stored_ranges(sweeper *s) {
    json_t *run = NULL;
    size_t i = 0;
    json_array_foreach(json_object_get(s->folder.runs, jb_text_field(s->series, "series_id")), i,
                       run) {
        if (jb_count_field(run, "point.dim_rows") == s->rows)
            return json_incref(jb_field(run, "point.ranges"));
    }
    return NULL;
}

/* Collective. Each range names the point that measures its plan. */
static jb_status find_ranges(sweeper *s, json_t **ranges) {
    *ranges = s->series ? stored_ranges(s) : NULL;
    if (!jb_comm_max(s->comm, *ranges != NULL)) {
        JB_TRY(load(s));
        JB_TRY(jb_find_plans(s->subject, ranges));
    }
    for (size_t i = 0; s->series && i < json_array_size(*ranges); i++) {
        json_t *range = json_array_get(*ranges, i);
        if (!jb_field(range, "choices"))
            continue;
        json_t *definition = json_pack("[O, I, O]", jb_field(s->series, "series_id"),
                                       (json_int_t)s->rows, jb_field(range, "choices"));
        json_object_set_new(range, "point_id", json_string(jb_id_of(definition).text));
        json_object_del(range, "choices");
        json_decref(definition);
    }
    if (!s->series)
        json_decref(*ranges);
    jb_share_json(s->comm, ranges);
    return JB_OK;
}

/* On rank 0. Takes the record over. */
static jb_status save(sweeper *s, json_t *ranges, const json_t *range, const char *hinted_sql,
                      json_t *record) {
    json_t *point = json_copy(s->series), *records = json_pack("[o]", record);
    json_object_update_new(point,
                           json_pack("{s:O, s:O, s:O, s:o, s:O}", "id", jb_field(range, "point_id"),
                                     "from_threshold", jb_field(range, "from_threshold"), "plan",
                                     jb_field(range, "plan"), "hinted_sql",
                                     jb_json_text(hinted_sql), "ranges", ranges));
    if (s->sweep->grown)
        json_object_update_new(point, json_pack("{s:I, s:I}", "dim_rows", (json_int_t)s->rows,
                                                "dim_bytes", (json_int_t)grown_bytes(s)));
    json_object_set_new(record, "point", point);
    jb_status status = jb_sweep_folder_add(&s->folder, records);
    json_decref(records);
    return status;
}

static jb_status measure_plan(sweeper *s, json_t *ranges, const json_t *range, double *seconds) {
    int64_t threshold = json_integer_value(jb_field(range, "from_threshold"));
    jb_policy policy = jb_policy_at(s->subject->settings, threshold);
    JB_TRY(load(s));
    jb_query_trial trial;
    char *hinted_sql = NULL;
    jb_status status = jb_query_trial_open(s->subject, &policy, &trial);
    for (uint64_t i = 0; status == JB_OK && i <= s->subject->settings->repeat; i++)
        status = jb_query_trial_run(&trial);
    status = status == JB_OK ? jb_hinted_sql(&trial, threshold, &hinted_sql) : status;
    status = status == JB_OK ? jb_check_unchanged(s->comm, &s->subject->session->inputs) : status;
    if (status == JB_OK) {
        json_t *record = jb_query_record(&trial);
        *seconds = jb_real_field(record, "seconds.query.median");
        status = jb_agree(s->comm, record ? save(s, ranges, range, hinted_sql, record) : JB_OK);
    }
    free(hinted_sql);
    jb_query_trial_close(&trial);
    return status;
}

static jb_status measure_size(sweeper *s) {
    json_t *ranges = NULL;
    jb_status status = find_ranges(s, &ranges);
    for (size_t i = 0; status == JB_OK && i < json_array_size(ranges); i++) {
        const json_t *range = json_array_get(ranges, i);
        int64_t from = json_integer_value(jb_field(range, "from_threshold"));
        bool is_known = jb_comm_max(
            s->comm, s->series && jb_has_point(&s->folder, jb_text_field(range, "point_id")));
        double seconds = 0;
        status = is_known ? JB_OK : measure_plan(s, ranges, range, &seconds);
        if (status == JB_OK)
            jb_notice("[%zu/%zu] %s%sthreshold %9s: %s", i + 1, json_array_size(ranges),
                      s->sweep->grown ? jb_size_text(grown_bytes(s)).text : "",
                      s->sweep->grown ? ", " : "",
                      from < 0 ? "-1" : jb_size_text((uint64_t)from).text,
                      is_known ? "already measured" : jb_seconds_text(seconds).text);
    }
    json_decref(ranges);
    return status;
}

static jb_status list_sizes(sweeper *s, jb_sizes *sizes) {
    *sizes = (jb_sizes){.count = 1};
    if (!s->sweep->grown)
        return JB_OK;
    JB_TRY(jb_growth_open(s->subject, s->sweep->grown, s->sweep->scales, &s->growth));
    return jb_grown_rows(&s->growth, s->sweep->sizes, sizes);
}

static jb_status measure_sizes(sweeper *s) {
    jb_sizes sizes;
    JB_TRY(list_sizes(s, &sizes));
    if (s->comm->rank == 0)
        s->series = jb_describe_query_series(
            s->subject,
            s->sweep->grown ? s->subject->list.names.items[s->growth.numbers[JB_RIGHT]] : NULL,
            s->sweep->scales);
    JB_TRY(jb_agree(s->comm,
                    s->series ? jb_sweep_folder_open(s->sweep->folder, true, &s->folder) : JB_OK));
    jb_warn_of_other_setups(&s->folder, s->subject->session, s->series);
    for (size_t i = 0; i < sizes.count; i++) {
        s->wanted_rows = sizes.rows[i];
        s->is_loaded = false;
        if (s->sweep->grown)
            JB_TRY(jb_rows_when_grown(&s->growth, s->wanted_rows, &s->rows));
        JB_TRY(measure_size(s));
    }
    return JB_OK;
}

jb_status jb_run_query_sweep(jb_query_subject *subject, const jb_query_sweep *sweep,
                             json_t **summary) {
    sweeper s = {.subject = subject, .sweep = sweep, .comm = subject->session->comm};
    jb_status status = measure_sizes(&s);
    status = jb_agree(s.comm, s.series ? jb_sweep_folder_finish(&s.folder, status) : status);
    *summary = status == JB_OK && s.series ? jb_folder_summary(&s.folder) : NULL;
    if (sweep->grown)
        jb_growth_close(&s.growth);
    jb_sweep_folder_close(&s.folder);
    json_decref(s.series);
    return status;
}

/* A query has about one plan more than joins, and four sizes to try for each of these. */
jb_status jb_plan_query_sweep(jb_query_subject *subject, const jb_query_sweep *sweep,
                              jb_job_plan *plan) {
    sweeper s = {.subject = subject, .sweep = sweep, .comm = subject->session->comm};
    jb_sizes sizes;
    jb_status status = list_sizes(&s, &sizes);
    if (sweep->grown)
        jb_growth_close(&s.growth);
    JB_TRY(status);
    JB_TRY(jb_agree(s.comm, s.comm->rank == 0 ? jb_check_sweep_folder(sweep->folder) : JB_OK));
    uint64_t plans = 1;
    for (size_t i = 0; i < subject->first_plan.node_count; i++)
        plans += subject->first_plan.nodes[i]->kind == JB_JOIN_NODE;
    JB_TRY(jb_plan_query_job(subject, sizes.count * plans * (subject->settings->repeat + 6), plan));
    plan->points = sizes.count * plans;
    return JB_OK;
}
