/* A file that is written under a temporary name, and takes its real one only when it is whole.
 * While one is staged, SIGTERM, SIGINT and SIGHUP remove it, and passing `ulimit -f` is an error
 * like any other instead of a signal. */
#pragma once

#include "base/words.h"

typedef struct jb_staged_file {
    char *target;    /* where the name leads, through symbolic links; owned */
    char *temporary; /* beside the target; owned; NULL where nothing is staged */
    jb_words side_files;
    struct jb_staged_file *next;
} jb_staged_file;

/* Fails with "cannot write PATH: ...", and the way out where `error` (an errno) has one. */
jb_status jb_write_failure(const char *path, int error);
jb_status jb_refuse_to_replace(const char *path);

/* Creates the empty temporary file. The caller closes `*descriptor`. */
jb_status jb_stage_file(const char *path, jb_staged_file *file, int *descriptor);
/* Guards a temporary file that another process staged. Takes over `temporary`. */
void jb_adopt_staged_file(char *temporary, jb_staged_file *file);
/* Guards the files named after the temporary one too, such as Open MPI's lock file. */
void jb_guard_side_files(jb_staged_file *file);

/* Gives the file its name. Without `replace`, fails if that name is taken. */
jb_status jb_publish_staged_file(const jb_staged_file *file, bool replace);
/* Removes the temporary file if it is still there, and stops guarding it. */
void jb_unstage_file(jb_staged_file *file);
/* For the handler of a signal that ends the process. */
void jb_remove_staged_files(void);

/* Removes what killed processes staged for `path`. The caller knows that none is at work on it. */
void jb_remove_abandoned_stages(const char *path);
