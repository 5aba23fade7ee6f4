#include "files/growing_file.h"

#include "base/numbers.h"
#include "files/staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

jb_bookmark jb_bookmark_at(const char *path, uint64_t offset) {
    jb_bookmark mark = {.offset = offset};
    size_t count = jb_min(offset, sizeof mark.last);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return mark;
    if (pread(file, mark.last, count, (off_t)(offset - count)) != (ssize_t)count)
        memset(mark.last, 0, sizeof mark.last);
    close(file);
    return mark;
}

bool jb_bookmark_holds(const char *path, const jb_bookmark *mark) {
    jb_bookmark now = jb_bookmark_at(path, mark->offset);
    return memcmp(now.last, mark->last, sizeof now.last) == 0;
}

uint64_t jb_file_size(const char *path) {
    /* Opened, since NFS answers a plain stat from its cache. */
    int file = open(path, O_RDONLY | O_CLOEXEC);
    struct stat about = {0};
    if (file >= 0) {
        fstat(file, &about);
        close(file);
    }
    return (uint64_t)about.st_size;
}

/* Returns 0 or an errno. */
static int write_from(int file, off_t offset, const char *text) {
    if (ftruncate(file, offset) != 0)
        return errno;
    for (size_t done = 0, size = strlen(text); done < size;) {
        ssize_t written = pwrite(file, text + done, size - done, offset + (off_t)done);
        if (written < 0 && errno != EINTR)
            return errno;
        done += written < 0 ? 0 : (size_t)written;
    }
    return fsync(file) == 0 ? 0 : errno;
}

jb_status jb_write_from(const char *path, uint64_t offset, const char *text) {
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        return jb_write_failure(path, errno);
    int error = write_from(file, (off_t)offset, text);
    if (error)
        write_from(file, (off_t)offset, "");
    if (close(file) != 0 && !error)
        error = errno;
    return error ? jb_write_failure(path, error) : JB_OK;
}
