#include "source/hdf5/damage.h"

#include "base/numbers.h"
#include "base/words.h"
#include "files/staged_file.h"

#include <endian.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_HEAP_READ = 4096, /* HDF5 reads so much to learn a heap's size */
    HEADER_BYTES = 16,      /* of a heap and of each entry; both end in a size */
    WINDOW_BYTES = 64 * 1024,
};

static uint64_t size_in(const uint8_t *header) {
    uint64_t size = 0;
    memcpy(&size, header + HEADER_BYTES - sizeof size, sizeof size);
    return le64toh(size);
}

/* See "Global Heap" in HDF5's file format specification. */
bool jb_starts_damaged_heap(int descriptor, uint64_t offset, const void *data, size_t bytes) {
    static const char signature[] = {'G', 'C', 'O', 'L', 1};
    if (bytes != FIRST_HEAP_READ || memcmp(data, signature, sizeof signature) != 0)
        return false;
    uint8_t window[WINDOW_BYTES], seen[(UINT16_MAX + 1) / 8] = {0};
    memcpy(window, data, bytes);
    uint64_t end = size_in(window), window_start = 0, window_end = bytes;
    for (uint64_t at = HEADER_BYTES; at + HEADER_BYTES <= end;) {
        if (at + HEADER_BYTES > window_end) {
            ssize_t got =
                pread(descriptor, window, jb_min(sizeof window, end - at), (off_t)(offset + at));
            if (got < HEADER_BYTES)
                return true;
            window_start = at;
            window_end = at + (uint64_t)got;
        }
        const uint8_t *entry = window + (at - window_start);
        unsigned number = entry[0] | (unsigned)entry[1] << 8; /* 0 for free space */
        uint64_t size = size_in(entry), taken = number ? HEADER_BYTES + jb_round_up(size, 8) : size;
        if (taken == 0 || jb_max(size, taken) > end - at || seen[number / 8] >> number % 8 & 1)
            return true;
        seen[number / 8] |= (uint8_t)((number > 0) << number % 8);
        at += taken;
    }
    return end < FIRST_HEAP_READ;
}

static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE};
static struct sigaction earlier_actions[JB_COUNT_OF(crashes)];
static const char *volatile blamed;

static void restore_actions(void) {
    for (size_t i = 0; i < JB_COUNT_OF(crashes); i++)
        sigaction(crashes[i], &earlier_actions[i], NULL);
}

static void end_after_crash(int signal_number) {
    if (!blamed) {
        restore_actions();
        raise(signal_number);
        return;
    }
    char line[JB_MESSAGE_SIZE] = "joinbench: error: HDF5 crashed on ";
    strncat(line, blamed, sizeof line / 2);
    jb_make_printable(line);
    strncat(line, ", which is probably damaged\n", sizeof line / 4);
    jb_remove_staged_files();
    ssize_t written = write(STDERR_FILENO, line, strlen(line));
    (void)written;
    _exit(EXIT_FAILURE);
}

void jb_blame_crashes_on(const char *table) {
    static bool is_caught;
    for (size_t i = 0; !is_caught && i < JB_COUNT_OF(crashes); i++)
        sigaction(crashes[i], &(struct sigaction){.sa_handler = end_after_crash},
                  &earlier_actions[i]);
    is_caught = true;
    blamed = table;
}
