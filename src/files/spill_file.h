/* Scratch space on disk. The file has no name, so it goes with the process however that ends. */
#pragma once

#include "base/status.h"

#include <stddef.h>
#include <stdint.h>

/* Start one as `{.folder = folder}`; it is created by the first write. */
typedef struct {
    const char *folder;
    const char *output; /* the file that it holds a part of, which failures then name; or NULL */
    bool open;
    int descriptor;
    uint64_t size;
} jb_spill_file;

/* $TMPDIR, or /tmp. */
const char *jb_default_spill_folder(void);
/* Fails where no spill file can be made in `folder`. */
jb_status jb_spill_check(const char *folder);

jb_status jb_spill_append(jb_spill_file *file, const void *data, size_t bytes, uint64_t *offset);
/* Adds `bytes` of zeros, which take no space until they are written. */
jb_status jb_spill_extend(jb_spill_file *file, uint64_t bytes, uint64_t *offset);
jb_status jb_spill_write(const jb_spill_file *file, uint64_t offset, size_t bytes,
                         const void *data);
jb_status jb_spill_read(const jb_spill_file *file, uint64_t offset, size_t bytes, void *data);
void jb_spill_close(jb_spill_file *file);
