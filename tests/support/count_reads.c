/* Counts, from outside a program, its reads of files named *.h5. Preload it; for each read, it adds
 * the rank to the file $COUNT_READS. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void count(int descriptor) {
    char link[64], name[4096];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    ssize_t length = readlink(link, name, sizeof name);
    if (length < 3 || memcmp(name + length - 3, ".h5", 3) != 0)
        return;
    const char *path = getenv("COUNT_READS"), *rank = getenv("OMPI_COMM_WORLD_RANK");
    FILE *log = path && rank ? fopen(path, "a") : NULL;
    if (log) {
        fprintf(log, "%s\n", rank);
        fclose(log);
    }
}

ssize_t read(int fd, void *buf, size_t nbytes) {
    count(fd);
    return ((__typeof__(&read))dlsym(RTLD_NEXT, "read"))(fd, buf, nbytes);
}

ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset) {
    count(fd);
    return ((__typeof__(&pread))dlsym(RTLD_NEXT, "pread"))(fd, buf, nbytes, offset);
}

ssize_t pread64(int fd, void *buf, size_t nbytes, off64_t offset) {
    return pread(fd, buf, nbytes, offset);
}
