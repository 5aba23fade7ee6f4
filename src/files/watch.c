#include "files/watch.h"

#include "base/memory.h"
#include "comm/collectives.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

jb_file_stamp jb_stamp_file(const char *path) {
    struct stat info;
    if (stat(path, &info) != 0)
        return (jb_file_stamp){.bytes = -1};
    uint64_t ns = (uint64_t)info.st_mtim.tv_sec * 1000000000U + (uint64_t)info.st_mtim.tv_nsec;
    return (jb_file_stamp){info.st_size, (int64_t)ns};
}

void jb_watch_files(const jb_comm *comm, const jb_words *files, jb_watch *watch) {
    for (size_t i = 0; comm->node_rank == 0 && i < files->count; i++) {
        const char *path = files->items[i];
        if (jb_words_contain(&watch->files, path))
            continue;
        watch->stamps = jb_resize(watch->stamps, watch->files.count + 1, sizeof *watch->stamps);
        watch->stamps[watch->files.count] = jb_stamp_file(path);
        jb_words_add(&watch->files, path, strlen(path));
    }
}

static jb_status check_file(const char *path, jb_file_stamp then) {
    jb_file_stamp now = jb_stamp_file(path);
    if (now.bytes == then.bytes && now.modified_ns == then.modified_ns)
        return JB_OK;
    return jb_fail(JB_FAILED, "%s %s while it was in use; run again once nothing writes to it",
                   path, now.bytes < 0 ? "was removed" : "changed");
}

jb_status jb_check_unchanged(const jb_comm *comm, const jb_watch *watch) {
    jb_status status = JB_OK;
    for (size_t i = 0; status == JB_OK && i < watch->files.count; i++)
        status = check_file(watch->files.items[i], watch->stamps[i]);
    return jb_agree(comm, status);
}

void jb_watch_clear(jb_watch *watch) {
    jb_words_free(&watch->files);
    free(watch->stamps);
    *watch = (jb_watch){0};
}
