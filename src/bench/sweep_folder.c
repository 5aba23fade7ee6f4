#include "bench/sweep_folder.h"

#include "base/memory.h"
#include "bench/plan_record.h"
#include "bench/query/summary.h"
#include "bench/series.h"
#include "bench/setups.h"
#include "bench/summary.h"
#include "bench/sweep_csv.h"
#include "files/folder.h"
#include "files/json_file.h"
#include "files/staged_file.h"
#include "files/whole_file.h"

#include <stdlib.h>
#include <unistd.h>

/* summary.json is rewritten once the runs have grown by this share of its size. So a killed job
 * leaves it current in all but large folders, and its cost for each point stays bounded. */
static const double growth_between_summaries = 0.5;

typedef struct {
    jb_sweep_folder *folder;
    FILE *csv;
} follower;

static void note_run(void *context, json_t *record) {
    jb_sweep_folder *folder = context;
    const char *series_id = jb_text_field(record, "point.series_id");
    if (!json_object_get(folder->runs, series_id)) {
        json_object_set_new(folder->runs, series_id, json_array());
        json_object_set_new(folder->setups, series_id, json_array());
    }
    jb_note_setup(json_object_get(folder->setups, series_id), record);
    folder->holds_queries = jb_is_of_query(record);
    (folder->holds_queries ? jb_keep_for_query_series
                           : jb_keep_for_series)(json_object_get(folder->runs, series_id), record);
    json_object_del(folder->answers, series_id);
    json_object_set_new(folder->point_ids, jb_text_field(record, "point.id"), json_true());
}

static void take_run(void *context, json_t *record) {
    const follower *f = context;
    if (!jb_field(record, "simulated"))
        json_object_set_new(record, "simulated", json_false());
    if (json_object_size(f->folder->point_ids) == 0)
        jb_print_csv_heading(f->csv, record);
    jb_print_csv_row(f->csv, record);
    note_run(f->folder, record);
}

static void start_over(jb_sweep_folder *folder) {
    folder->log = (jb_sweep_log){.path = folder->log.path};
    folder->csv_mark = (jb_bookmark){0};
    folder->summary_bytes = folder->summarised_offset = 0;
    json_object_clear(folder->point_ids);
    json_object_clear(folder->runs);
    json_object_clear(folder->answers);
}

/* Rows are the same whichever job prints them, so the size tells whether they are there. */
static jb_status extend_csv(jb_sweep_folder *folder, const char *rows, size_t size) {
    uint64_t start = folder->csv_mark.offset;
    if (start == 0)
        JB_TRY(jb_write_whole_file(folder->csv_path, rows));
    else if (jb_file_size(folder->csv_path) != start + size)
        JB_TRY(jb_write_from(folder->csv_path, start, rows));
    folder->csv_mark = jb_bookmark_at(folder->csv_path, start + size);
    return JB_OK;
}

static jb_status catch_up(jb_sweep_folder *folder) {
    if (!jb_bookmark_holds(folder->log.path, &folder->log.mark) ||
        !jb_bookmark_holds(folder->csv_path, &folder->csv_mark))
        start_over(folder);
    char *rows = NULL;
    size_t size = 0;
    follower f = {folder, open_memstream(&rows, &size)};
    if (!f.csv)
        return jb_fail(JB_FAILED, "no memory to write %s", folder->csv_path);
    jb_status status = jb_sweep_log_read(&folder->log, true, take_run, &f);
    if (fclose(f.csv) != 0 && status == JB_OK)
        status = jb_fail(JB_FAILED, "no memory to write %s", folder->csv_path);
    if (status == JB_OK && json_object_size(folder->point_ids) > 0)
        status = extend_csv(folder, rows, size);
    if (status != JB_OK)
        start_over(folder);
    free(rows);
    return status;
}

static jb_status write_summary(jb_sweep_folder *folder) {
    if (json_object_size(folder->point_ids) == 0)
        return JB_OK;
    json_t *summary = jb_folder_summary(folder);
    jb_status status = jb_write_json(folder->summary_path, summary);
    json_decref(summary);
    folder->summary_bytes = jb_file_size(folder->summary_path);
    folder->summarised_offset = folder->log.mark.offset;
    return status;
}

static jb_status check_kind(const jb_sweep_folder *folder, bool is_for_query) {
    if (json_object_size(folder->point_ids) == 0 || folder->holds_queries == is_for_query)
        return JB_OK;
    return jb_fail(JB_FAILED,
                   "%s holds a sweep of %s, whose CSV has other columns; choose another --results",
                   folder->path, is_for_query ? "a join" : "a query");
}

static jb_status add_point(jb_sweep_folder *folder, const json_t *records) {
    JB_TRY(catch_up(folder));
    JB_TRY(check_kind(folder, jb_is_of_query(json_array_get(records, 0))));
    if (jb_has_point(folder, jb_text_field(json_array_get(records, 0), "point.id")))
        return JB_OK;
    JB_TRY(jb_sweep_log_append(&folder->log, records));
    /* Read back, so that the other files hold the figures as rounded there. */
    JB_TRY(catch_up(folder));
    double growth = (double)(folder->log.mark.offset - folder->summarised_offset);
    return growth < growth_between_summaries * (double)folder->summary_bytes
               ? JB_OK
               : write_summary(folder);
}

static jb_status settle(jb_sweep_folder *folder) {
    jb_remove_abandoned_stages(folder->log.path);
    jb_remove_abandoned_stages(folder->csv_path);
    jb_remove_abandoned_stages(folder->summary_path);
    JB_TRY(catch_up(folder));
    return write_summary(folder);
}

static jb_status update(jb_sweep_folder *folder, const json_t *records) {
    int lock = -1;
    JB_TRY(jb_lock_folder(folder->path, &lock));
    jb_status status = records ? add_point(folder, records) : settle(folder);
    close(lock);
    return status;
}

static jb_sweep_log log_in(const char *folder) {
    return (jb_sweep_log){.path = jb_format("%s/runs.jsonl", folder)};
}

static jb_sweep_folder folder_at(const char *path) {
    return (jb_sweep_folder){.path = path,
                             .log = log_in(path),
                             .csv_path = jb_format("%s/sweep.csv", path),
                             .summary_path = jb_format("%s/summary.json", path),
                             .point_ids = json_object(),
                             .runs = json_object(),
                             .setups = json_object(),
                             .warned = json_object(),
                             .answers = json_object()};
}

jb_status jb_sweep_folder_open(const char *path, bool is_for_query, jb_sweep_folder *folder) {
    *folder = folder_at(path);
    JB_TRY(update(folder, NULL));
    return check_kind(folder, is_for_query);
}

void jb_sweep_folder_close(jb_sweep_folder *folder) {
    free(folder->log.path);
    free(folder->csv_path);
    free(folder->summary_path);
    json_decref(folder->point_ids);
    json_decref(folder->runs);
    json_decref(folder->setups);
    json_decref(folder->warned);
    json_decref(folder->answers);
}

static void ignore_run(void *context, json_t *record) {
    (void)context;
    (void)record;
}

jb_status jb_check_sweep_folder(const char *path) {
    JB_TRY(jb_check_folder(path));
    jb_sweep_log log = log_in(path);
    jb_status status = jb_sweep_log_read(&log, false, ignore_run, NULL);
    free(log.path);
    return status;
}

jb_status jb_sweep_folder_add(jb_sweep_folder *folder, const json_t *records) {
    return update(folder, records);
}

jb_status jb_sweep_folder_finish(jb_sweep_folder *folder, jb_status so_far) {
    if (so_far == JB_OK)
        return update(folder, NULL);
    char *message = jb_format("%s", jb_message());
    if (json_object_size(folder->point_ids) > 0)
        (void)update(folder, NULL);
    jb_set_message("%s", message);
    free(message);
    return so_far;
}

bool jb_has_point(const jb_sweep_folder *folder, const char *point_id) {
    return json_object_get(folder->point_ids, point_id) != NULL;
}

void jb_warn_of_other_setups(jb_sweep_folder *folder, const jb_session *session,
                             const json_t *series) {
    jb_warn_of_setups(session, json_object_get(folder->setups, jb_text_field(series, "series_id")),
                      folder->path, folder->warned);
}

json_t *jb_series_answer(jb_sweep_folder *folder, const char *series_id) {
    if (!json_object_get(folder->answers, series_id))
        json_object_set_new(folder->answers, series_id,
                            (folder->holds_queries
                                 ? jb_summarise_query_series
                                 : jb_summarise_series)(json_object_get(folder->runs, series_id)));
    return json_object_get(folder->answers, series_id);
}

json_t *jb_folder_summary(jb_sweep_folder *folder) {
    json_t *series = json_array();
    for (void *at = json_object_iter(folder->runs); at;
         at = json_object_iter_next(folder->runs, at))
        json_array_append(series, jb_series_answer(folder, json_object_iter_key(at)));
    return json_pack("{s:i, s:o}", "format", JB_SUMMARY_FORMAT, "series", series);
}

jb_status jb_read_sweep_summary(const char *path, json_t **summary) {
    jb_sweep_folder folder = folder_at(path);
    jb_status status = jb_sweep_log_read(&folder.log, false, note_run, &folder);
    if (status == JB_OK && json_object_size(folder.point_ids) == 0)
        status = jb_fail(JB_FAILED, "%s holds no sweep: %s is missing, or has no whole point", path,
                         folder.log.path);
    *summary = status == JB_OK ? jb_folder_summary(&folder) : NULL;
    jb_sweep_folder_close(&folder);
    return status;
}
