#include "comm/launch.h"

#include "base/memory.h"
#include "base/units.h"
#include "comm/collectives.h"
#include "comm/communicators.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* 0 where the variable is not a number. */
static uint64_t number_in(const char *variable) {
    const char *text = getenv(variable);
    uint64_t value = 0;
    return text && jb_parse_count(text, &value) ? value : 0;
}

void jb_prepare_launch(void) {
    static const char *const of_a_rank[] = {"PMIX_RANK", "PMI_RANK", "PMI_FD", "PMI_CONTROL_PORT",
                                            "OMPI_COMM_WORLD_SIZE"};
    for (size_t i = 0; i < JB_COUNT_OF(of_a_rank); i++)
        if (getenv(of_a_rank[i]))
            return;
    if (number_in("SLURM_STEP_NUM_TASKS") <= 1 || getenv("SLURM_PTY_PORT")) {
        unsetenv("SLURM_STEP_ID");
        unsetenv("SLURM_STEPID");
        unsetenv("SLURM_STEP_NUM_TASKS");
    } else {
        /* An MPI that is linked to Slurm's own PMI library starts all the same. Every task says
         * it, since the first to abort ends the others. */
        fputs("joinbench: note: this step of srun has no PMI; if MPI fails to start, use srun "
              "--mpi=pmix, or unset SLURM_STEP_ID and SLURM_STEP_NUM_TASKS to run alone\n",
              stderr);
    }
}

jb_status jb_check_launch(const jb_comm *comm) {
    /* The innermost launcher first: mpirun itself starts its daemons with srun. */
    static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < JB_COUNT_OF(sizes); i++) {
        uint64_t started = number_in(sizes[i]);
        if (started > 1 && comm->size == 1)
            return jb_fail(JB_FAILED,
                           "the launcher started %" PRIu64
                           " processes (%s), but each is a separate "
                           "job of one rank; use srun --mpi=pmix, or the mpirun of the MPI that "
                           "joinbench was built with",
                           started, sizes[i]);
        if (started > 0)
            break;
    }
    return JB_OK;
}

/* The least limit from the cgroup at `path` up to the root; "max" does not parse. */
static uint64_t limit_above(const char *root, const char *path, const char *name) {
    uint64_t least = UINT64_MAX;
    for (const char *end = path + strlen(path); end;
         end = memrchr(path, '/', (size_t)(end - path))) {
        char *file_name = jb_format("%s%.*s/%s", root, (int)(end - path), path, name),
             line[32] = "";
        FILE *file = fopen(file_name, "r");
        uint64_t limit = 0;
        if (file && fgets(line, sizeof line, file) && strtok(line, "\n") &&
            jb_parse_count(line, &limit))
            least = jb_min(least, limit);
        if (file)
            fclose(file);
        free(file_name);
    }
    return least;
}

static uint64_t cgroup_limit(void) {
    uint64_t least = UINT64_MAX;
    FILE *groups = fopen("/proc/self/cgroup", "r");
    char line[4096];
    while (groups && fgets(line, sizeof line, groups)) {
        line[strcspn(line, "\n")] = '\0';
        char *version_1 = strstr(line, ":memory:");
        if (strncmp(line, "0::", 3) == 0) {
            least = jb_min(least, limit_above("/sys/fs/cgroup", line + 3, "memory.max"));
            /* Past this one, the kernel stalls the processes instead of killing them. */
            least = jb_min(least, limit_above("/sys/fs/cgroup", line + 3, "memory.high"));
        } else if (version_1) {
            least =
                jb_min(least, limit_above("/sys/fs/cgroup/memory", version_1 + strlen(":memory:"),
                                          "memory.limit_in_bytes"));
        }
    }
    if (groups)
        fclose(groups);
    return least;
}

static uint64_t slurm_limit(const jb_comm *comm) {
    uint64_t megabytes = number_in("SLURM_MEM_PER_NODE");
    if (megabytes == 0)
        megabytes = number_in("SLURM_MEM_PER_CPU") *
                    jb_max(number_in("SLURM_CPUS_ON_NODE"), (uint64_t)comm->node_size);
    return megabytes ? megabytes * JB_MIB : UINT64_MAX;
}

uint64_t jb_memory_share(uint64_t node_bytes, uint64_t ranks) {
    uint64_t share = node_bytes / 5 * 4 / ranks;
    return share - jb_min(JB_MEMORY_OVERHEAD, share / 2);
}

uint64_t jb_node_memory_for(uint64_t limit, uint64_t ranks) {
    return (limit + jb_min(JB_MEMORY_OVERHEAD, limit)) * ranks / 4 * 5;
}

uint64_t jb_default_memory_limit(const jb_comm *comm) {
    uint64_t node = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t allowed = jb_min(node, jb_min(cgroup_limit(), slurm_limit(comm)));
    return jb_comm_min(comm, jb_memory_share(allowed, (uint64_t)comm->node_size));
}
