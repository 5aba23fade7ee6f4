#include "stats/statistics_file.h"

#include "base/numbers.h"
#include "comm/collectives.h"
#include "files/whole_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_FILE = 1 << 30, FIRST_READ = 64 * 1024 };

static bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

static char *absolute_name(const char *path) {
    char *resolved = realpath(path, NULL);
    return resolved ? resolved : jb_format("%s", path);
}

/* A table named through a symbolic link shares the statistics of its target, if it has none. */
char *jb_statistics_path(const jb_source *table, const char *path) {
    if (path)
        return jb_format("%s", path);
    char *target = absolute_name(table->file_name);
    char *beside_name = jb_format("%s.stats.json", table->file_name);
    char *beside_target = jb_format("%s.stats.json", target);
    bool shared = !exists(beside_name) && exists(beside_target);
    free(target);
    free(shared ? beside_name : beside_target);
    return shared ? beside_target : beside_name;
}

static bool is_beside(const jb_source *table, const char *path) {
    char *own = jb_statistics_path(table, NULL);
    bool beside = strcmp(own, path) == 0 || jb_same_file(own, path);
    free(own);
    return beside;
}

jb_statistics_entry jb_stamp_table(const jb_source *table, const char *path) {
    const jb_words *files = table->files;
    jb_statistics_entry entry = {
        .file = absolute_name(table->file_name),
        .path = jb_format("%s", table->path),
        .beside_file = is_beside(table, path),
        .stamps = jb_new(files->count, sizeof(jb_file_stamp)),
        .stamp_count = files->count,
    };
    for (size_t i = 0; i < files->count; i++)
        entry.stamps[i] = jb_stamp_file(files->items[i]);
    return entry;
}

/* In any order, and perhaps others: a join that reads fewer columns may lead to fewer files. */
static bool has_stamps_of(const jb_statistics_entry *saved, const jb_statistics_entry *now) {
    bool found = true;
    for (size_t i = 0; found && i < now->stamp_count; i++) {
        found = false;
        for (size_t j = 0; !found && j < saved->stamp_count; j++)
            found = saved->stamps[j].bytes == now->stamps[i].bytes &&
                    saved->stamps[j].modified_ns == now->stamps[i].modified_ns;
    }
    return found;
}

typedef enum { UNRELATED, STALE, FRESH } relation;

/* Stamps alone cannot tell two files apart: archives round times to seconds. So they vouch for a
 * file under a new name only once the old name is gone. */
static relation relate(const jb_statistics_entry *saved, const jb_statistics_entry *now,
                       uint64_t rows) {
    if (strcmp(saved->path, now->path) != 0)
        return UNRELATED;
    bool unchanged = saved->statistics->rows == rows && has_stamps_of(saved, now);
    if ((saved->beside_file && now->beside_file) || jb_same_file(saved->file, now->file))
        return unchanged ? FRESH : STALE;
    return unchanged && !exists(saved->file) ? FRESH : UNRELATED;
}

/* Stops early in a file of another kind, which may be huge. The caller frees `*text` either way. */
static jb_status read_text(const char *path, char **text, size_t *length) {
    FILE *file = fopen(path, "rb");
    *length = 0;
    for (size_t capacity = FIRST_READ; file && capacity <= LARGEST_FILE; capacity *= 2) {
        *text = jb_resize(*text, capacity, 1);
        *length += fread(*text + *length, 1, capacity - *length, file);
        if (*length < capacity || (*text)[0] != '{')
            break;
    }
    jb_status status = JB_OK;
    if (!file || ferror(file))
        status = jb_fail(JB_FAILED,
                         "cannot read the statistics file '%s': %s; `joinbench analyze TABLE "
                         "--statistics FILE` writes one",
                         path, strerror(errno));
    if (file)
        fclose(file);
    return status;
}

static jb_status read_catalog(const char *path, jb_statistics_catalog *catalog) {
    char *text = NULL;
    size_t length = 0;
    jb_status status = read_text(path, &text, &length);
    if (status == JB_OK && jb_parse_statistics(text, length, catalog) != JB_OK)
        status = jb_fail(JB_FAILED,
                         "cannot use the statistics in '%s': %s; run `joinbench analyze` on the "
                         "table again",
                         path, jb_message());
    free(text);
    return status;
}

/* Where the table's entry is fresh, `*text` is a statistics file that holds it alone. */
static jb_status find_entry(const jb_source *table, const char *path, relation *found,
                            char **text) {
    jb_statistics_catalog catalog = {0};
    JB_TRY(read_catalog(path, &catalog));
    jb_statistics_entry now = jb_stamp_table(table, path);
    for (size_t i = 0; i < catalog.count && *found != FRESH; i++) {
        *found = (relation)jb_max(*found, relate(&catalog.entries[i], &now, table->rows));
        if (*found == FRESH) {
            json_t *entries = json_pack("[o]", jb_statistics_entry_json(&catalog.entries[i]));
            *text = jb_statistics_text(entries);
            json_decref(entries);
        }
    }
    jb_statistics_entry_free(&now);
    jb_statistics_catalog_free(&catalog);
    return JB_OK;
}

jb_status jb_load_statistics(const jb_comm *comm, const jb_source *table, const char *path,
                             jb_table_statistics **statistics, const char **state) {
    static const char *const states[] = {
        [UNRELATED] = "no statistics", [STALE] = "stale statistics", [FRESH] = "used"};
    *statistics = NULL;
    *state = states[UNRELATED];
    relation found = UNRELATED;
    char *text = NULL;
    jb_status status = JB_OK;
    if (comm->rank == 0 && table->file_name) {
        char *source = jb_statistics_path(table, path);
        if (path || exists(source))
            status = find_entry(table, source, &found, &text);
        free(source);
    }
    JB_TRY(jb_agree(comm, status));
    *state = states[jb_comm_max(comm, found)];
    jb_comm_share_text(comm, &text);
    if (!text)
        return JB_OK;

    jb_statistics_catalog catalog;
    status = jb_agree(comm, jb_parse_statistics(text, strlen(text), &catalog));
    if (status == JB_OK) {
        *statistics = catalog.entries[0].statistics;
        catalog.entries[0].statistics = NULL;
    }
    jb_statistics_catalog_free(&catalog);
    free(text);
    return status;
}

/* Reads what a new file at `path` must keep, and refuses to replace what is not ours. */
static jb_status read_replaced(const jb_source *table, const char *path,
                               jb_statistics_catalog *catalog, bool *damaged) {
    const jb_words *inputs = table->files;
    for (size_t i = 0; i < inputs->count; i++)
        if (jb_same_file(path, inputs->items[i]))
            return jb_fail(JB_FAILED, "'%s' is an input; give --statistics another file", path);
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode) || info.st_size == 0)
        return JB_OK;

    char *text = NULL;
    size_t length = 0;
    jb_status status = read_text(path, &text, &length);
    *damaged = status == JB_OK && jb_parse_statistics(text, length, catalog) != JB_OK;
    bool ours_by_name = is_beside(table, path) && lstat(path, &info) == 0 && S_ISREG(info.st_mode);
    if (*damaged && !ours_by_name && !jb_opens_as_statistics(text, length))
        status = jb_fail(JB_FAILED,
                         "'%s' exists and is not a statistics file; remove it, or give "
                         "--statistics another file",
                         path);
    free(text);
    return status;
}

jb_status jb_check_statistics_path(const jb_source *table, const char *path) {
    jb_statistics_catalog catalog = {0};
    bool damaged = false;
    JB_TRY(read_replaced(table, path, &catalog, &damaged));
    jb_statistics_catalog_free(&catalog);
    if (jb_check_writable(path) != JB_OK)
        return jb_fail(JB_FAILED, "%s; --statistics FILE saves the statistics elsewhere",
                       jb_message());
    return JB_OK;
}

jb_status jb_save_statistics(const jb_source *table, const char *path, json_t *entry) {
    jb_statistics_catalog catalog = {0};
    bool damaged = false;
    JB_TRY(read_replaced(table, path, &catalog, &damaged));
    if (damaged)
        jb_notice("replacing the statistics file '%s': %s", path, jb_message());

    jb_statistics_entry now = jb_stamp_table(table, path);
    json_t *entries = json_array();
    for (size_t i = 0; i < catalog.count; i++)
        if (relate(&catalog.entries[i], &now, table->rows) == UNRELATED)
            json_array_append_new(entries, jb_statistics_entry_json(&catalog.entries[i]));
    json_array_append(entries, entry);
    char *text = jb_statistics_text(entries);
    jb_status status = jb_write_whole_file(path, text);

    free(text);
    json_decref(entries);
    jb_statistics_entry_free(&now);
    jb_statistics_catalog_free(&catalog);
    return status;
}
