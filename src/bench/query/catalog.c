#include "bench/query/catalog.h"

#include "base/numbers.h"
#include "exec/binding.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static jb_status add_table(jb_table_list *list, const char *name, size_t length,
                           const char *location) {
    for (size_t i = 0; i < list->names.count; i++) {
        const char *known = list->names.items[i];
        if (strlen(known) == length && strncmp(known, name, length) == 0)
            return jb_fail(
                JB_USAGE,
                "both %s and %s would be the table '%s'; name one with --tables NAME=TABLE",
                list->locations.items[i], location, known);
    }
    jb_words_add(&list->names, name, length);
    jb_words_add(&list->locations, location, strlen(location));
    return JB_OK;
}

static const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static jb_status add_under_stem(jb_table_list *list, const char *file) {
    const char *name = last_part(file), *dot = strrchr(name, '.');
    return add_table(list, name, dot && dot > name ? (size_t)(dot - name) : strlen(name), file);
}

static int is_table_file(const struct dirent *entry) {
    static const char *const suffixes[] = {".h5", ".hdf5", ".hdf", ".he5", ".nc", ".nc4", ".mat"};
    const char *suffix = strrchr(entry->d_name, '.');
    for (size_t i = 0; suffix && *entry->d_name != '.' && i < JB_COUNT_OF(suffixes); i++)
        if (strcasecmp(suffix, suffixes[i]) == 0)
            return true;
    return false;
}

static jb_status add_folder(jb_table_list *list, const char *folder) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_table_file, alphasort);
    if (count < 0)
        return jb_fail(JB_FAILED, "cannot list %s: %s", folder, strerror(errno));
    jb_status status =
        count > 0
            ? JB_OK
            : jb_fail(JB_FAILED,
                      "the folder %s has no .h5 file; convert CSV or Parquet with joinbench-import",
                      folder);
    const char *slash = *last_part(folder) ? "/" : "";
    for (int i = 0; i < count; i++) {
        if (status == JB_OK)
            status = add_under_stem(
                list, jb_region_format(&list->region, "%s%s%s", folder, slash, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return status;
}

static jb_status add_file(jb_table_list *list, const char *file) {
    jb_words paths = {0};
    jb_status status = list->session->format->list_tables(file, &paths);
    for (size_t i = 0; status == JB_OK && i < paths.count; i++) {
        const char *name = last_part(paths.items[i]);
        status = *name ? add_table(list, name, strlen(name),
                                   jb_region_format(&list->region, "%s:%s", file, paths.items[i]))
                       : add_under_stem(list, file);
    }
    if (status == JB_OK && paths.count == 0) /* naming it will then say why it holds none */
        status = add_under_stem(list, file);
    jb_words_free(&paths);
    return status;
}

static jb_status add_source(jb_table_list *list, const char *source) {
    struct stat about;
    const char *sign = strchr(source, '='), *name = last_part(source);
    JB_TRY(jb_require_format(list->session->format, source));
    if (stat(source, &about) == 0)
        return S_ISDIR(about.st_mode) ? add_folder(list, source) : add_file(list, source);
    if (sign && sign > source && strcspn(source, "/") > (size_t)(sign - source))
        return add_table(list, source, (size_t)(sign - source), sign + 1);
    return strstr(source, ":/") && *name ? add_table(list, name, strlen(name), source)
                                         : add_file(list, source);
}

static void share_words(const jb_comm *comm, jb_words *words) {
    uint64_t count = words->count, bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += strlen(words->items[i]) + 1;
    jb_comm_share(comm, 0, &bytes, sizeof bytes);
    char *all = jb_new(bytes, 1), *at = all;
    for (size_t i = 0; i < count; i++)
        at = stpcpy(at, words->items[i]) + 1;
    jb_comm_share(comm, 0, all, bytes);
    for (at = all; comm->rank > 0 && at < all + bytes; at += strlen(at) + 1)
        jb_words_add(words, at, strlen(at));
    free(all);
}

jb_status jb_open_listed_table(jb_table_list *list, size_t number, jb_source **source) {
    if (!list->ssb)
        return jb_open_table(list->session, list->locations.items[number], NULL, source);
    *source = jb_ssb_source(list->ssb, (jb_ssb_table)number);
    return JB_OK;
}

static jb_status describe(void *self, size_t number, const jb_table_info **table) {
    jb_table_list *list = self;
    jb_source **source = &list->described[number];
    *table = &list->infos[number];
    if (*source)
        return JB_OK;
    JB_TRY(jb_open_listed_table(list, number, source));
    JB_TRY((*source)->does->choose(*source, NULL, JB_DESCRIBED_COLUMNS));
    list->infos[number] =
        (jb_table_info){list->names.items[number], number, &(*source)->schema, (*source)->rows};
    return jb_check_same_table(list->session->comm, *source);
}

static const char *why_unreadable(void *self, size_t number, const char *column) {
    jb_table_list *list = self;
    const jb_source *source = list->described[number];
    for (size_t i = 0; i < source->unreadable.count; i++)
        if (!column || strcasecmp(column, source->unreadable.items[i]) == 0)
            return jb_region_format(&list->region, "cannot read column '%s' of %s: %s%s",
                                    source->unreadable.items[i], source->name,
                                    source->why_unreadable.items[i],
                                    column ? "" : "; name the others in place of *");
    return NULL;
}

jb_status jb_table_list_open(jb_session *session, const jb_words *sources, const jb_ssb_spec *ssb,
                             jb_table_list *list) {
    *list = (jb_table_list){.session = session, .ssb = ssb};
    jb_status status = JB_OK;
    for (size_t i = 0; session->comm->rank == 0 && status == JB_OK && i < sources->count; i++)
        status = add_source(list, sources->items[i]);
    JB_TRY(jb_agree(session->comm, status));
    share_words(session->comm, &list->names);
    share_words(session->comm, &list->locations);
    for (jb_ssb_table table = 0; ssb && table < JB_SSB_TABLES; table++)
        jb_words_add(&list->names, jb_ssb_table_names[table], strlen(jb_ssb_table_names[table]));
    size_t count = list->names.count;
    list->described = jb_region_new(&list->region, count, sizeof *list->described);
    list->infos = jb_region_new(&list->region, count, sizeof *list->infos);
    list->catalog =
        (jb_catalog){(const char *const *)list->names.items, count, describe, why_unreadable, list};
    return JB_OK;
}

void jb_table_list_close(jb_table_list *list) {
    for (size_t i = 0; i < list->catalog.count; i++)
        jb_source_close(list->described[i]);
    jb_words_free(&list->names);
    jb_words_free(&list->locations);
    jb_region_free(&list->region);
}
