#include "bench/sweep_log.h"

#include "bench/plan_record.h"
#include "files/json_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A point's runs wait here until it is known to be whole. */
typedef struct {
    jb_sweep_log *log;
    jb_run_handler *handle;
    void *context;
    json_t *waiting;
    size_t usual_runs; /* of the point before, where that is of the same series */
    uint64_t offset, whole_offset;
    size_t lines;
    bool is_cut, lacks_newline;
} reader;

static void pass_on(reader *r) {
    for (size_t i = 0; i < json_array_size(r->waiting); i++)
        r->handle(r->context, json_array_get(r->waiting, i));
    json_array_clear(r->waiting);
    r->whole_offset = r->offset;
    r->log->lines = r->lines;
}

static bool same_field(const json_t *a, const json_t *b, const char *field) {
    return json_equal(jb_field(a, field), jb_field(b, field));
}

static jb_status check_record(const reader *r, const json_t *record) {
    if (jb_count_field(record, "format") > JB_RECORD_FORMAT)
        return jb_fail(JB_FAILED,
                       "a newer joinbench wrote line %zu of %s; choose another --results",
                       r->lines + 1, r->log->path);
    if (!*jb_text_field(record, "point.id"))
        return jb_fail(JB_FAILED,
                       "line %zu of %s is not a sweep's record; remove the line, or choose "
                       "another --results",
                       r->lines + 1, r->log->path);
    return JB_OK;
}

static void add_record(reader *r, json_t *record) {
    const json_t *first = json_array_get(r->waiting, 0);
    if (first && !same_field(first, record, "point.id")) {
        r->usual_runs =
            same_field(first, record, "point.series_id") ? json_array_size(r->waiting) : 0;
        pass_on(r);
    }
    json_object_del(record, "per_rank");
    json_object_del(record, "node_traffic");
    json_array_append(r->waiting, record);
}

static jb_status add_line(reader *r, const char *line, size_t length) {
    bool is_ended = line[length - 1] == '\n';
    if (strspn(line, " \t\r\n") < length) {
        json_t *record = json_loadb(line, length, 0, NULL);
        /* A node that loses power can leave zeros in place of the data. */
        r->is_cut = !record && !is_ended && (line[0] == '{' || line[0] == '\0');
        jb_status status = r->is_cut ? JB_OK : check_record(r, record);
        if (status == JB_OK && record)
            add_record(r, record);
        json_decref(record);
        if (status != JB_OK || r->is_cut)
            return status;
    }
    r->lacks_newline = !is_ended;
    r->offset += length;
    r->lines++;
    return JB_OK;
}

static bool last_point_is_whole(const reader *r) {
    uint64_t runs = jb_count_field(json_array_get(r->waiting, 0), "runs_in_point");
    if (runs == 0 && r->is_cut) /* older records do not say */
        runs = r->usual_runs;
    return json_array_size(r->waiting) >= runs;
}

static jb_status finish(reader *r, bool repairs) {
    const char *path = r->log->path;
    bool is_whole = last_point_is_whole(r);
    if (is_whole)
        pass_on(r);
    if (repairs && (r->is_cut || !is_whole)) {
        jb_notice("note: the last point of %s was cut short, and is dropped", path);
        JB_TRY(jb_write_from(path, r->whole_offset, ""));
    } else if (repairs && r->lacks_newline) {
        JB_TRY(jb_write_from(path, r->whole_offset++, "\n"));
    }
    r->log->mark = jb_bookmark_at(path, r->whole_offset);
    return JB_OK;
}

jb_status jb_sweep_log_read(jb_sweep_log *log, bool repairs, jb_run_handler *handle,
                            void *context) {
    FILE *file = fopen(log->path, "r");
    if (!file)
        return errno == ENOENT
                   ? JB_OK
                   : jb_fail(JB_FAILED, "cannot read %s: %s", log->path, strerror(errno));
    reader r = {.log = log,
                .handle = handle,
                .context = context,
                .waiting = json_array(),
                .offset = log->mark.offset,
                .whole_offset = log->mark.offset,
                .lines = log->lines};
    char *line = NULL;
    size_t room = 0;
    jb_status status = JB_OK;
    bool has_sought = fseeko(file, (off_t)r.offset, SEEK_SET) == 0;
    for (ssize_t length;
         has_sought && status == JB_OK && (length = getline(&line, &room, file)) > 0;)
        status = add_line(&r, line, (size_t)length);
    if (status == JB_OK && !feof(file))
        status = jb_fail(JB_FAILED, "cannot read %s: %s", log->path, strerror(errno));
    free(line);
    fclose(file);
    if (status == JB_OK)
        status = finish(&r, repairs);
    json_decref(r.waiting);
    return status;
}

jb_status jb_sweep_log_append(const jb_sweep_log *log, const json_t *records) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    bool failed = !out;
    for (size_t i = 0; !failed && i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        json_object_set_new(record, "runs_in_point", jb_json_count(json_array_size(records)));
        failed = json_dumpf(record, out, JSON_COMPACT | JSON_REAL_PRECISION(9)) != 0 ||
                 fputc('\n', out) == EOF;
    }
    failed |= out && fclose(out) != 0;
    jb_status status = JB_OK;
    if (failed)
        status = jb_fail(JB_FAILED, "no memory to write %s", log->path);
    else
        status = jb_write_from(log->path, log->mark.offset, text);
    free(text);
    return status;
}
