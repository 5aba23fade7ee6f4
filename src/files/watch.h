/* Notices an input that changes while it is in use. Rows that were read before and after the change
 * would make a table that never existed. */
#pragma once

#include "base/words.h"
#include "comm/comm.h"

/* Tells the versions of a file apart. `bytes` is -1 for one that is missing. */
typedef struct {
    int64_t bytes, modified_ns;
} jb_file_stamp;

jb_file_stamp jb_stamp_file(const char *path);

/* Starts zeroed. Only the first rank of each node looks, to spare the file system. */
typedef struct {
    jb_words files;
    jb_file_stamp *stamps; /* by file; owned */
} jb_watch;

/* A file that is watched already keeps its stamp. */
void jb_watch_files(const jb_comm *comm, const jb_words *files, jb_watch *watch);
/* Collective. Fails, naming a file that has changed. Otherwise it leaves the message alone. */
jb_status jb_check_unchanged(const jb_comm *comm, const jb_watch *watch);
/* Stops watching all files. */
void jb_watch_clear(jb_watch *watch);
