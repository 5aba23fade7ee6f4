#include "files/whole_file.h"

#include "files/path.h"
#include "files/staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool same_inode(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static jb_status check_new_file(const char *path, bool force) {
    JB_TRY(jb_check_writable(path));
    struct stat existing;
    if (stat(path, &existing) != 0)
        return JB_OK;
    if (!S_ISREG(existing.st_mode))
        return jb_fail(JB_FAILED, "cannot write HDF5 to %s, a device or pipe; name a file", path);
    return force ? JB_OK : jb_refuse_to_replace(path);
}

jb_status jb_check_new_file(const jb_comm *comm, const char *path, bool force) {
    return jb_agree(comm, comm->rank == 0 ? check_new_file(path, force) : JB_OK);
}

bool jb_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && same_inode(&first, &second);
}

/* /dev/stdout is a stream even where the shell sent it to a file: renaming would cut that off. */
static bool is_stream(const char *path) {
    struct stat file, output;
    if (stat(path, &file) != 0 || S_ISDIR(file.st_mode))
        return false;
    return !S_ISREG(file.st_mode) ||
           (fstat(STDOUT_FILENO, &output) == 0 && same_inode(&file, &output));
}

jb_status jb_check_writable(const char *path) {
    if (!*path)
        return jb_fail(JB_FAILED, "cannot write a file with an empty name");
    struct stat file;
    if (stat(path, &file) != 0) {
        if (errno != ENOENT)
            return jb_write_failure(path, errno);
    } else if (S_ISDIR(file.st_mode)) {
        return jb_fail(JB_FAILED, "cannot write %s: it is a folder; name a file in it", path);
    }
    char *target = jb_follow_links(path), *folder = jb_folder_of(target);
    int denied = is_stream(path) ? access(path, W_OK) : access(folder, W_OK | X_OK);
    jb_status status = denied ? jb_write_failure(path, errno) : JB_OK;
    free(folder);
    free(target);
    return status;
}

/* Returns 0 or an errno. */
static int write_and_close(int descriptor, const char *text, bool to_disk) {
    int error = 0;
    for (size_t left = strlen(text); left && !error;) {
        ssize_t written = write(descriptor, text, left);
        if (written >= 0) {
            text += written;
            left -= (size_t)written;
        } else if (errno != EINTR) {
            error = errno;
        }
    }
    if (!error && to_disk && fsync(descriptor) != 0)
        error = errno;
    if (close(descriptor) != 0 && !error)
        error = errno;
    return error;
}

jb_status jb_write_whole_file(const char *path, const char *text) {
    JB_TRY(jb_check_writable(path));
    if (is_stream(path)) {
        int stream = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
        int error = stream < 0 ? errno : write_and_close(stream, text, false);
        return error ? jb_write_failure(path, error) : JB_OK;
    }
    jb_staged_file file;
    int descriptor = -1;
    JB_TRY(jb_stage_file(path, &file, &descriptor));
    int error = write_and_close(descriptor, text, true);
    jb_status status = error ? jb_write_failure(path, error) : jb_publish_staged_file(&file, true);
    jb_unstage_file(&file);
    return status;
}
