#include "cli/outputs.h"

#include "base/numbers.h"
#include "files/whole_file.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static bool collide(const char *a, const char *b) {
    return a && b && (strcmp(a, b) == 0 || jb_same_file(a, b));
}

/* An earlier record may be replaced freely. Anything else is somebody's data. */
static bool holds_data(const char *path) {
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode) || about.st_size == 0)
        return false;
    size_t length = strlen(path);
    if (length > 5 && strcmp(path + length - 5, ".json") == 0)
        return false;
    json_t *json = json_load_file(path, 0, NULL);
    bool is_record = json_object_get(json, "format") != NULL;
    json_decref(json);
    return !is_record;
}

static jb_status check_output(const jb_options *options, const char *name, const char *path,
                              const jb_words *tables) {
    const struct {
        const char *name, *path;
    } others[] = {{"config", options->config_file},    {"calibration", options->calibration},
                  {"statistics", options->statistics}, {"file", options->file},
                  {"output", options->output},         {"trace", options->trace}};
    bool is_trace = strcmp(name, "trace") == 0, is_record = is_trace || strcmp(name, "json") == 0;
    if (is_trace && path && (!*path || strcmp(path, "-") == 0))
        return jb_fail(JB_USAGE, "--trace takes the name of a file, such as trace.json");
    if (!path || (is_record && strcmp(path, "-") == 0))
        return JB_OK;
    for (size_t i = 0; tables && i < tables->count; i++)
        if (collide(path, tables->items[i]))
            return jb_fail(JB_FAILED, "--%s %s would replace an input; choose another name", name,
                           path);
    for (size_t i = 0; i < JB_COUNT_OF(others); i++)
        if (strcmp(name, others[i].name) != 0 && collide(path, others[i].path))
            return jb_fail(JB_FAILED, "--%s %s is also the command's %s; choose another name", name,
                           path, others[i].name);
    if (is_record && !options->force && holds_data(path))
        return jb_fail(JB_FAILED, "%s exists and is not a record; pass --force to replace it",
                       path);
    return jb_check_writable(path);
}

jb_status jb_check_outputs(const jb_comm *comm, const jb_options *options, const jb_words *tables) {
    jb_status status =
        comm->rank == 0 ? check_output(options, "json", options->json, tables) : JB_OK;
    if (comm->rank == 0 && status == JB_OK)
        status = check_output(options, "output", options->output, tables);
    if (comm->rank == 0 && status == JB_OK)
        status = check_output(options, "trace", options->trace, tables);
    return jb_agree(comm, status);
}

static jb_status check_hdf5_name(const char *path, const char *tables) {
    static const char *const foreign[] = {".csv", ".tsv", ".parquet", ".xlsx", ".json"};
    const char *suffix = strrchr(path, '.');
    for (size_t i = 0; suffix && i < JB_COUNT_OF(foreign); i++)
        if (strcasecmp(suffix, foreign[i]) == 0)
            return jb_fail(JB_USAGE, "%s would hold HDF5, the one format written; name it %.*s.h5",
                           path, (int)(suffix - path), path);
    if (strcmp(path, "-") == 0)
        return jb_fail(JB_USAGE, "HDF5 cannot go to standard output; name a file");
    if (strstr(path, ":/") && jb_check_writable(path) != JB_OK)
        return jb_fail(JB_USAGE, "%s names a table; name the file alone, which will hold %s", path,
                       tables);
    return JB_OK;
}

jb_status jb_check_hdf5_name(const jb_comm *comm, const char *path, const char *tables) {
    return jb_agree(comm, comm->rank == 0 && path ? check_hdf5_name(path, tables) : JB_OK);
}
