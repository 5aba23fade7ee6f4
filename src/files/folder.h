/* Folders that several jobs share. */
#pragma once

#include "base/status.h"

/* Creates `folder` if need be and waits for its lock, which closing `*lock` or dying releases. */
jb_status jb_lock_folder(const char *folder, int *lock);

/* Fails where `folder` could not be created or written to, and creates nothing. */
jb_status jb_check_folder(const char *folder);

/* A folder for one job's temporary files. One that a killed job left is removed by the next. */
typedef struct {
    char *path; /* NULL when there is none */
    int lock;
} jb_scratch;

jb_status jb_scratch_open(const char *parent, jb_scratch *scratch);
void jb_scratch_close(jb_scratch *scratch);
