#include "files/json_file.h"

#include "base/memory.h"
#include "comm/collectives.h"
#include "files/whole_file.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static jb_status read_here(const char *what, const char *path, json_t **value) {
    FILE *file = fopen(path, "r");
    if (!file)
        return jb_fail(JB_FAILED, "cannot open the %s %s: %s", what, path, strerror(errno));
    /* Editors on Windows put a byte order mark first. */
    int first = fgetc(file);
    if (first != 0xef || fgetc(file) != 0xbb || fgetc(file) != 0xbf)
        ungetc(first, file);
    json_error_t error;
    *value = json_loadf(file, JSON_REJECT_DUPLICATES, &error);
    fclose(file);
    if (!*value)
        return jb_fail(JB_FAILED, "the %s %s is not valid JSON: line %d: %s", what, path,
                       error.line, error.text);
    return JB_OK;
}

jb_status jb_read_json(const jb_comm *comm, const char *what, const char *path, json_t **value) {
    *value = NULL;
    JB_TRY(jb_agree(comm, comm->rank == 0 ? read_here(what, path, value) : JB_OK));
    jb_share_json(comm, value);
    return JB_OK;
}

void jb_share_json(const jb_comm *comm, json_t **value) {
    char *text = comm->rank == 0 && *value ? json_dumps(*value, JSON_COMPACT) : NULL;
    jb_comm_share_text(comm, &text);
    if (comm->rank != 0)
        *value = text ? json_loads(text, 0, NULL) : NULL;
    free(text);
}

jb_status jb_write_json(const char *path, const json_t *value) {
    char *body = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    if (!body)
        return jb_fail(JB_FAILED, "cannot encode the JSON for %s", path);
    char *text = jb_format("%s\n", body);
    jb_status status = JB_OK;
    if (strcmp(path, "-") == 0)
        fputs(text, stdout);
    else
        status = jb_write_whole_file(path, text);
    free(text);
    free(body);
    return status;
}

json_t *jb_json_text(const char *text) {
    json_t *value = text ? json_string(text) : json_null();
    if (value)
        return value;
    char *ascii = jb_format("%s", text);
    for (char *c = ascii; *c; c++)
        if (*c & 0x80)
            *c = '?';
    value = json_string(ascii);
    free(ascii);
    return value;
}

json_t *jb_json_real(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *jb_field(const json_t *object, const char *path) {
    char name[64];
    size_t length = strcspn(path, ".");
    snprintf(name, sizeof name, "%.*s", (int)length, path);
    json_t *value = json_object_get(object, name);
    return path[length] && value ? jb_field(value, path + length + 1) : value;
}

double jb_real_field(const json_t *object, const char *path) {
    return json_number_value(jb_field(object, path));
}

uint64_t jb_count_field(const json_t *object, const char *path) {
    return (uint64_t)json_integer_value(jb_field(object, path));
}

const char *jb_text_field(const json_t *object, const char *path) {
    const char *text = json_string_value(jb_field(object, path));
    return text ? text : "";
}
