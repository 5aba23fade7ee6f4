/* Text files that grow at their end, and that several jobs follow while they hold a lock. */
#pragma once

#include "base/status.h"

#include <stddef.h>
#include <stdint.h>

/* How far a job has followed a file. Start with {0}. */
typedef struct {
    uint64_t offset;
    char last[1024]; /* the bytes that lead up to it */
} jb_bookmark;

jb_bookmark jb_bookmark_at(const char *path, uint64_t offset);
/* False once the file has been shortened, or rewritten so that other bytes lead up to the mark. */
bool jb_bookmark_holds(const char *path, const jb_bookmark *mark);

/* 0 where there is no such file. */
uint64_t jb_file_size(const char *path);

/* Replaces what follows `offset` with `text`, and flushes it to disk. Where that fails, the file
 * ends at `offset`. */
jb_status jb_write_from(const char *path, uint64_t offset, const char *text);
