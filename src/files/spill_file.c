#include "files/spill_file.h"

#include "base/memory.h"
#include "files/staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static jb_status failure(const jb_spill_file *file, const char *verb, int error) {
    if (file->output)
        return jb_write_failure(file->output, error);
    return jb_fail(JB_FAILED,
                   "cannot %s a spill file in %s: %s; choose another --spill-dir, or raise "
                   "--memory-limit",
                   verb, file->folder, strerror(error));
}

static jb_status create(jb_spill_file *file) {
    file->descriptor = open(file->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    int error = errno;
    if (file->descriptor < 0) { /* NFS and Lustre have no O_TMPFILE */
        char *name = jb_format("%s/joinbench-spill-XXXXXX", file->folder);
        file->descriptor = mkostemp(name, O_CLOEXEC);
        error = errno;
        if (file->descriptor >= 0)
            unlink(name);
        free(name);
    }
    file->open = file->descriptor >= 0;
    return file->open ? JB_OK : failure(file, "create", error);
}

const char *jb_default_spill_folder(void) {
    const char *temporary = getenv("TMPDIR");
    return temporary && *temporary ? temporary : "/tmp";
}

jb_status jb_spill_check(const char *folder) {
    jb_spill_file file = {.folder = folder};
    jb_status status = create(&file);
    jb_spill_close(&file);
    return status;
}

jb_status jb_spill_extend(jb_spill_file *file, uint64_t bytes, uint64_t *offset) {
    if (!file->open)
        JB_TRY(create(file));
    *offset = file->size;
    file->size += bytes;
    return JB_OK;
}

jb_status jb_spill_write(const jb_spill_file *file, uint64_t offset, size_t bytes,
                         const void *data) {
    for (size_t done = 0; done < bytes;) {
        ssize_t written = pwrite(file->descriptor, (const char *)data + done, bytes - done,
                                 (off_t)(offset + done));
        if (written < 0 && errno != EINTR)
            return failure(file, "write", errno);
        done += written < 0 ? 0 : (size_t)written;
    }
    return JB_OK;
}

jb_status jb_spill_append(jb_spill_file *file, const void *data, size_t bytes, uint64_t *offset) {
    JB_TRY(jb_spill_extend(file, bytes, offset));
    return jb_spill_write(file, *offset, bytes, data);
}

jb_status jb_spill_read(const jb_spill_file *file, uint64_t offset, size_t bytes, void *data) {
    for (size_t done = 0; done < bytes;) {
        ssize_t got =
            pread(file->descriptor, (char *)data + done, bytes - done, (off_t)(offset + done));
        if (got == 0 && offset + bytes <= file->size) { /* extended, but never written */
            memset((char *)data + done, 0, bytes - done);
            return JB_OK;
        }
        if (got == 0 || (got < 0 && errno != EINTR))
            return failure(file, "read", got == 0 ? EIO : errno);
        done += got < 0 ? 0 : (size_t)got;
    }
    return JB_OK;
}

void jb_spill_close(jb_spill_file *file) {
    if (file->open)
        close(file->descriptor);
    *file = (jb_spill_file){.folder = file->folder, .output = file->output};
}
