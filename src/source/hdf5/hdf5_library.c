#include "source/hdf5/hdf5_library.h"

#include <errno.h>
#include <limits.h>
#include <lzf.h>
#include <stdbool.h>
#include <stdint.h>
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

/* In the file format, a variable-length string is a 32-bit length and then a place on the heap. */
static herr_t keep_lengths(hid_t from, hid_t to, H5T_cdata_t *step, size_t count, size_t stride,
                           size_t background_stride, void *items, void *background,
                           hid_t transfer) {
    (void)background_stride;
    (void)background;
    (void)transfer;
    if (step->command == H5T_CONV_INIT) {
        step->need_bkg = H5T_BKG_NO;
        return H5Tis_variable_str(from) > 0 && H5Tequal(to, jb_string_length_type()) > 0 ? 0 : -1;
    }
    if (step->command != H5T_CONV_CONV)
        return 0;
    size_t stored = H5Tget_size(from);
    if (stored <= sizeof(char *)) /* a pointer, and so not from a file */
        return -1;
    for (size_t i = 0; stride == 0 && i < count; i++) /* with a stride, they are in place */
        memmove((char *)items + i * sizeof(uint32_t), (char *)items + i * stored, sizeof(uint32_t));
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
    hid_t string = H5Tcopy(H5T_C_S1);
    H5Tset_size(string, H5T_VARIABLE);
    H5Tregister(H5T_PERS_SOFT, "string lengths", string, jb_string_length_type(), keep_lengths);
    jb_hdf5_close(string);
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

jb_label jb_hdf5_version(void) {
    unsigned major = 0, minor = 0, release = 0;
    H5get_libversion(&major, &minor, &release);
    jb_label label;
    snprintf(label.text, sizeof label.text, "%u.%u.%u", major, minor, release);
    return label;
}
