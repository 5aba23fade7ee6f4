/* A shell that outlives this process, to remove a partial file where no rank can: all were killed,
 * or the first was before the others had learnt the file's name. */
#pragma once

#include <sys/types.h>

typedef struct {
    pid_t process; /* 0 where there is none */
    int lifeline;  /* a pipe, at whose end it acts */
} jb_janitor;

/* Where it cannot be started, the ranks' own signal handlers are all there is. */
jb_janitor jb_start_janitor(const char *temporary);
/* Lets it remove whatever still has the temporary name, and waits for that. */
void jb_finish_janitor(jb_janitor *janitor);
