#include "files/janitor.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* The patterns match the files that MPI-IO keeps beside an open one. */
static char script[] =
    "trap '' TERM INT HUP; exec >/dev/null 2>&1; read -r _; rm -f -- \"$1\" \"$1\"[-.]*";

jb_janitor jb_start_janitor(const char *temporary) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return (jb_janitor){0};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    posix_spawnattr_t attributes; /* launchers kill a rank's whole process group */
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    char *words[] = {"sh", "-c", script, "joinbench-janitor", (char *)temporary, NULL};
    char *environment[] = {"PATH=/usr/bin:/bin", NULL};
    jb_janitor janitor = {.lifeline = ends[1]};
    /* Not fork, which is unsafe beside memory that is registered for RDMA. */
    if (posix_spawn(&janitor.process, "/bin/sh", &actions, &attributes, words, environment) != 0) {
        janitor.process = 0;
        close(ends[1]);
    }
    close(ends[0]);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return janitor;
}

void jb_finish_janitor(jb_janitor *janitor) {
    if (!janitor->process)
        return;
    close(janitor->lifeline);
    while (waitpid(janitor->process, NULL, 0) < 0 && errno == EINTR)
        continue;
    janitor->process = 0;
}
