#include "io/hdf5_library.h"

#include <errno.h>
#include <limits.h>
#include <lzf.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { LZF_FILTER = 32000, LZF_CHUNK_BYTES_SETTING = 2 };

/* Decompresses only. Returns the new length, or 0 on failure, as HDF5 asks of a filter. */
static size_t lzf_filter(unsigned flags, size_t setting_count, const unsigned settings[],
                         size_t length, size_t *capacity, void **chunk) {
    if (!(flags & H5Z_FLAG_REVERSE) || length == 0 || length > UINT_MAX)
        return 0;
    /* The recorded size is a hint: it is absent in old files, and short for strings on the heap. */
    size_t room = setting_count > LZF_CHUNK_BYTES_SETTING ? settings[LZF_CHUNK_BYTES_SETTING] : 0;
    for (room = room ? room : length; room <= UINT_MAX; room *= 2) {
        void *plain = H5allocate_memory(room, false);
        if (!plain)
            return 0;
        size_t plain_length = lzf_decompress(*chunk, (unsigned)length, plain, (unsigned)room);
        if (plain_length) {
            H5free_memory(*chunk);
            *chunk = plain;
            *capacity = room;
            return plain_length;
        }
        bool too_small = errno == E2BIG;
        H5free_memory(plain);
        if (!too_small)
            break;
    }
    return 0;
}

void jb_hdf5_start(void) {
    static const H5Z_class2_t lzf = {.version = H5Z_CLASS_T_VERS,
                                     .id = LZF_FILTER,
                                     .decoder_present = 1,
                                     .name = "lzf",
                                     .filter = lzf_filter};
    static bool started;
    if (started)
        return;
    started = true;
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    H5Zregister(&lzf);
}

static char cause[160];

/* Takes the innermost error, but for those of HDF5's search for a plugin that might have helped. */
static herr_t note_cause(unsigned depth, const H5E_error2_t *error, void *unused) {
    (void)depth;
    (void)unused;
    if (!cause[0] && error->desc && error->maj_num != H5E_PLUGIN)
        snprintf(cause, sizeof cause, "%.*s", (int)strcspn(error->desc, "\n"), error->desc);
    return 0;
}

const char *jb_hdf5_cause(void) {
    cause[0] = '\0';
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_cause, NULL);
    return cause[0] ? cause : "no cause given";
}

void jb_hdf5_close(hid_t handle) {
    if (handle > 0)
        H5Idec_ref(handle);
}
