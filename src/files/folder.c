#include "files/folder.h"

#include "base/memory.h"
#include "files/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char scratch_prefix[] = ".joinbench-scratch-";

static void make_folders(const char *folder) {
    char *path = jb_format("%s/", folder);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777); /* a failure shows when the folder is used */
        *slash = '/';
    }
    free(path);
}

/* A POSIX lock, since those reach across the nodes of NFS, Lustre and GPFS. -1 on failure. */
static int take_lock(const char *folder, bool wait) {
    char *path = jb_format("%s/.lock", folder);
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666), error = errno;
    free(path);
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    while (file >= 0 && fcntl(file, wait ? F_SETLKW : F_SETLK, &whole) != 0) {
        error = errno;
        if (error != EINTR) {
            close(file);
            file = -1;
        }
    }
    errno = error;
    return file;
}

jb_status jb_lock_folder(const char *folder, int *lock) {
    make_folders(folder);
    *lock = take_lock(folder, true);
    if (*lock < 0)
        return jb_fail(JB_FAILED, "cannot write to and lock the folder %s: %s", folder,
                       strerror(errno));
    return JB_OK;
}

jb_status jb_check_folder(const char *folder) {
    char *nearest = jb_format("%s", folder);
    while (access(nearest, F_OK) != 0 && errno == ENOENT && strcmp(nearest, ".") != 0) {
        char *parent = jb_folder_of(nearest);
        free(nearest);
        nearest = parent;
    }
    char *inside = jb_format("%s/.", nearest);
    jb_status status =
        access(inside, W_OK | X_OK) == 0
            ? JB_OK
            : jb_fail(JB_FAILED, "cannot write to the folder %s: %s", folder, strerror(errno));
    free(inside);
    free(nearest);
    return status;
}

void jb_scratch_close(jb_scratch *scratch) {
    if (!scratch->path)
        return;
    DIR *folder = opendir(scratch->path);
    for (struct dirent *entry; folder && (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    if (folder)
        closedir(folder);
    close(scratch->lock);
    rmdir(scratch->path);
    free(scratch->path);
    scratch->path = NULL;
}

static void remove_abandoned(const char *parent) {
    DIR *folder = opendir(parent);
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        struct stat about;
        if (strncmp(entry->d_name, scratch_prefix, strlen(scratch_prefix)) != 0 ||
            fstatat(dirfd(folder), entry->d_name, &about, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISDIR(about.st_mode) || about.st_uid != geteuid())
            continue;
        jb_scratch old = {.path = jb_format("%s/%s", parent, entry->d_name)};
        old.lock = take_lock(old.path, false);
        if (old.lock >= 0)
            jb_scratch_close(&old);
        free(old.path);
    }
    if (folder)
        closedir(folder);
}

jb_status jb_scratch_open(const char *parent, jb_scratch *scratch) {
    int parent_lock = -1;
    *scratch = (jb_scratch){0};
    JB_TRY(jb_lock_folder(parent, &parent_lock));
    remove_abandoned(parent);
    char *path = jb_format("%s/%sXXXXXX", parent, scratch_prefix);
    scratch->lock = mkdtemp(path) ? take_lock(path, false) : -1;
    jb_status status = JB_OK;
    if (scratch->lock < 0) {
        status =
            jb_fail(JB_FAILED, "cannot make a scratch folder in %s: %s", parent, strerror(errno));
        free(path);
    } else {
        scratch->path = path;
    }
    close(parent_lock);
    return status;
}
