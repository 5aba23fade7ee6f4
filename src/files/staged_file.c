#include "files/staged_file.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "files/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_ATTEMPTS = 100,
    LONGEST_STEM = 128 /* leaves room for MPI's suffixes */
};

static const int guarded_signals[] = {SIGTERM, SIGINT, SIGHUP, SIGXFSZ};
static struct sigaction earlier_actions[JB_COUNT_OF(guarded_signals)];
static jb_staged_file *staged_files;

static void restore_signals(void) {
    for (size_t i = 0; i < JB_COUNT_OF(guarded_signals); i++)
        sigaction(guarded_signals[i], &earlier_actions[i], NULL);
}

static void remove_files(const jb_staged_file *file) {
    unlink(file->temporary);
    for (size_t i = 0; i < file->side_files.count; i++)
        unlink(file->side_files.items[i]);
}

void jb_remove_staged_files(void) {
    for (const jb_staged_file *file = staged_files; file; file = file->next)
        remove_files(file);
}

static void remove_files_and_raise(int signal_number) {
    jb_remove_staged_files();
    restore_signals();
    raise(signal_number);
}

static void catch_signals(void) {
    for (size_t i = 0; i < JB_COUNT_OF(guarded_signals); i++) {
        sigaction(guarded_signals[i], NULL, &earlier_actions[i]);
        /* What was ignored, as under nohup, stays so. */
        bool ignore = guarded_signals[i] == SIGXFSZ || earlier_actions[i].sa_handler == SIG_IGN;
        struct sigaction action = {.sa_handler = ignore ? SIG_IGN : remove_files_and_raise};
        sigaction(guarded_signals[i], &action, NULL);
    }
}

void jb_adopt_staged_file(char *temporary, jb_staged_file *file) {
    *file = (jb_staged_file){.next = staged_files};
    file->temporary = temporary;
    staged_files = file;
    if (!file->next)
        catch_signals();
}

void jb_unstage_file(jb_staged_file *file) {
    if (!file->temporary)
        return;
    remove_files(file);
    jb_staged_file **link = &staged_files;
    while (*link != file)
        link = &(*link)->next;
    *link = file->next;
    if (!staged_files)
        restore_signals();
    jb_words_free(&file->side_files);
    free(file->temporary);
    free(file->target);
    *file = (jb_staged_file){0};
}

void jb_guard_side_files(jb_staged_file *file) {
    char *folder_name = jb_folder_of(file->temporary);
    const char *stem = file->temporary + jb_folder_length(file->temporary);
    size_t length = strlen(stem);
    jb_words found = {0};
    DIR *folder = opendir(folder_name);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (strncmp(name, stem, length) != 0 || (name[length] != '-' && name[length] != '.'))
            continue;
        char *path = jb_format("%s/%s", folder_name, name);
        jb_words_add(&found, path, strlen(path));
        free(path);
    }
    if (folder)
        closedir(folder);
    free(folder_name);
    file->side_files.items = found.items;
    atomic_signal_fence(memory_order_release); /* the handler must not see a count without items */
    file->side_files.count = found.count;
}

jb_status jb_write_failure(const char *path, int error) {
    const char *way_out = "";
    if (error == ENOSPC || error == EDQUOT)
        way_out = "; free some space, or write to another disk";
    else if (error == EFBIG)
        way_out = "; raise `ulimit -f`, or write to another disk";
    else if (error == ENOENT)
        way_out = "; create its folder first";
    else if (error == EACCES || error == EROFS)
        way_out = "; choose a folder that you may write to";
    return jb_fail(JB_FAILED, "cannot write %s: %s%s", path, strerror(error), way_out);
}

jb_status jb_refuse_to_replace(const char *path) {
    return jb_fail(JB_FAILED, "%s already exists; add --force to replace it", path);
}

jb_status jb_stage_file(const char *path, jb_staged_file *file, int *descriptor) {
    char *target = jb_follow_links(path);
    int error = EEXIST;
    /* Not mkstemp, whose files are private whatever the umask. */
    for (int attempt = 0; error == EEXIST && attempt < MOST_ATTEMPTS; attempt++) {
        char *temporary = jb_format("%.*s.partial-%ld", jb_folder_length(target) + LONGEST_STEM,
                                    target, (long)getpid() + attempt);
        for (char *colon = temporary + jb_folder_length(target); (colon = strchr(colon, ':'));)
            *colon = '_'; /* MPI-IO would take what comes before it for a file system's type */
        *descriptor = open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (*descriptor >= 0) {
            jb_adopt_staged_file(temporary, file);
            file->target = target;
            return JB_OK;
        }
        error = errno;
        free(temporary);
    }
    free(target);
    return jb_write_failure(path, error);
}

/* Returns 0 or -1, as rename does. A hard link is the one way that NFS and Lustre both offer. */
static int rename_to_free_name(const char *from, const char *to) {
    if (link(from, to) == 0)
        return 0;
    if (access(to, F_OK) != 0)
        return rename(from, to);
    errno = EEXIST;
    return -1;
}

jb_status jb_publish_staged_file(const jb_staged_file *file, bool replace) {
    struct stat replaced;
    if (replace && stat(file->target, &replaced) == 0)
        chmod(file->temporary, replaced.st_mode & ACCESSPERMS);
    if ((replace ? rename : rename_to_free_name)(file->temporary, file->target) == 0)
        return JB_OK;
    return errno == EEXIST ? jb_refuse_to_replace(file->target)
                           : jb_write_failure(file->target, errno);
}

void jb_remove_abandoned_stages(const char *path) {
    char *target = jb_follow_links(path), *folder_name = jb_folder_of(target);
    char *stem = jb_format("%s.partial-", target + jb_folder_length(target));
    size_t length = strlen(stem);
    DIR *folder = opendir(folder_name);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (strncmp(name, stem, length) == 0 && name[length] &&
            !name[length + strspn(name + length, "0123456789")])
            unlinkat(dirfd(folder), name, 0);
    }
    if (folder)
        closedir(folder);
    free(stem);
    free(folder_name);
    free(target);
}
