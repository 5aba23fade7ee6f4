/* A shell that outlives this process, to remove a partial file if no rank is left to. Open MPI ends
 * the survivors of a broken TCP connection at once, without a signal that they could catch. */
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
