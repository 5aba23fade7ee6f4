#include "source/hdf5/file_driver.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "source/hdf5/damage.h"
#include "source/hdf5/shared_reads.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DRIVER_NUMBER = 477 }; /* from the range that HDF5 leaves for private use */

typedef struct {
    H5FD_t base;
    int descriptor;
    struct stat found; /* when it was opened */
    haddr_t end_of_addresses;
    uint8_t length_bytes; /* of lengths in the file */
} input;

static size_t open_inputs;

static herr_t fail(const char *what, const char *cause) {
    H5Epush2(H5E_DEFAULT, __FILE__, __func__, __LINE__, H5E_ERR_CLS, H5E_VFL, H5E_READERROR,
             "%s: %s", what, cause);
    return -1;
}

static H5FD_t *open_input(const char *name, unsigned flags, hid_t access, haddr_t most) {
    (void)flags;
    (void)access;
    (void)most;
    input opened = {.descriptor = open(name, O_RDONLY | O_CLOEXEC)};
    if (opened.descriptor < 0 || fstat(opened.descriptor, &opened.found) != 0) {
        fail("unable to open file", strerror(errno));
        if (opened.descriptor >= 0)
            close(opened.descriptor);
        return NULL;
    }
    open_inputs++;
    return memcpy(jb_new(1, sizeof opened), &opened, sizeof opened);
}

static herr_t close_input(H5FD_t *file) {
    close(((input *)file)->descriptor);
    free(file);
    if (--open_inputs == 0)
        jb_forget_reads();
    return 0;
}

static int compare_inputs(const H5FD_t *one, const H5FD_t *other) {
    const struct stat *a = &((const input *)one)->found, *b = &((const input *)other)->found;
    return a->st_dev != b->st_dev ? (a->st_dev > b->st_dev) - (a->st_dev < b->st_dev)
                                  : (a->st_ino > b->st_ino) - (a->st_ino < b->st_ino);
}

/* With the descriptor, HDF5 looks for linked files beside the target of a symbolic link too. */
static herr_t list_features(const H5FD_t *file, unsigned long *features) {
    (void)file;
    *features = H5FD_FEAT_POSIX_COMPAT_HANDLE;
    return 0;
}

static herr_t get_descriptor(H5FD_t *file, hid_t access, void **handle) {
    (void)access;
    *handle = &((input *)file)->descriptor;
    return 0;
}

static haddr_t get_end_of_addresses(const H5FD_t *file, H5FD_mem_t type) {
    (void)type;
    return ((const input *)file)->end_of_addresses;
}

static herr_t set_end_of_addresses(H5FD_t *file, H5FD_mem_t type, haddr_t end) {
    (void)type;
    ((input *)file)->end_of_addresses = end;
    return 0;
}

static haddr_t get_end_of_file(const H5FD_t *file, H5FD_mem_t type) {
    (void)type;
    return (haddr_t)((const input *)file)->found.st_size;
}

static herr_t read_range(const input *self, haddr_t offset, size_t bytes, void *data) {
    const struct stat *found = &self->found;
    jb_file_range range = {.inode = found->st_ino,
                           .file_bytes = (uint64_t)found->st_size,
                           .modified = (uint64_t)found->st_mtim.tv_sec * 1000000000 +
                                       (uint64_t)found->st_mtim.tv_nsec,
                           .offset = offset,
                           .bytes = bytes};
    if (jb_recall_read(&range, data))
        return 0;
    /* HDF5 guesses at lengths, and expects zeros where it reads past the end. */
    size_t stored = jb_min(bytes, range.file_bytes - jb_min(offset, range.file_bytes));
    for (size_t done = 0; done < stored;) {
        ssize_t got =
            pread(self->descriptor, (char *)data + done, stored - done, (off_t)(offset + done));
        if (got == 0 || (got < 0 && errno != EINTR))
            return fail("file read failed", got ? strerror(errno) : "it shrank while it was open");
        done += got > 0 ? (size_t)got : 0;
    }
    memset((char *)data + stored, 0, bytes - stored);
    if (self->length_bytes == 8 && jb_starts_damaged_heap(self->descriptor, offset, data, bytes))
        return fail("file read failed", "a heap of strings is corrupt");
    jb_note_read(&range, data);
    return 0;
}

static herr_t read_input(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t offset,
                         size_t bytes, void *data) {
    (void)transfer;
    input *self = (input *)file;
    herr_t outcome = read_range(self, offset, bytes, data);
    const uint8_t *superblock = data;
    if (outcome == 0 && type == H5FD_MEM_SUPER && bytes >= 16 && memcmp(data, "\211HDF", 4) == 0)
        self->length_bytes = superblock[superblock[8] < 2 ? 14 : 10]; /* by its version */
    return outcome;
}

static herr_t refuse_write(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t offset,
                           size_t bytes, const void *data) {
    (void)file;
    (void)type;
    (void)transfer;
    (void)offset;
    (void)bytes;
    (void)data;
    return fail("file write failed", "no write intent");
}

/* Closing unlocks. Some parallel file systems have no locks, and then no writer holds one. */
static herr_t lock_input(H5FD_t *file, hbool_t for_writing) {
    (void)for_writing;
    if (flock(((input *)file)->descriptor, LOCK_SH | LOCK_NB) == 0 || errno == ENOSYS)
        return 0;
    return fail("unable to lock file", strerror(errno));
}

hid_t jb_input_access(void) {
    static const H5FD_class_t functions = {
#ifdef H5FD_CLASS_VERSION
        .version = H5FD_CLASS_VERSION,
        .value = DRIVER_NUMBER,
#endif
        .name = "joinbench_input",
        .maxaddr = INT64_MAX,
        .fc_degree = H5F_CLOSE_WEAK,
        .open = open_input,
        .close = close_input,
        .cmp = compare_inputs,
        .query = list_features,
        .get_eoa = get_end_of_addresses,
        .set_eoa = set_end_of_addresses,
        .get_eof = get_end_of_file,
        .get_handle = get_descriptor,
        .read = read_input,
        .write = refuse_write,
        .lock = lock_input,
        .fl_map = H5FD_FLMAP_DICHOTOMY};
    static hid_t driver;
    if (driver <= 0)
        driver = H5FDregister(&functions);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_driver(access, driver, NULL);
    return access;
}
