/* A simulated rank: the engine on SimGrid's clock, and without HDF5. joinbench-simulate passes the
 * platform's description and the command line in the environment. */
#include "base/memory.h"
#include "base/simulation.h"
#include "cli/program.h"

#include <jansson.h>
#include <simgrid/actor.h>
#include <simgrid/host.h>
#include <stdlib.h>
#include <xbt/config.h>

static bool read_simulation(jb_simulation *simulation) {
    const char *description = getenv("JOINBENCH_SIMULATION");
    json_t *fields = json_loads(description, 0, NULL);
    json_int_t memory = 0;
    int computes = 0;
    bool is_whole =
        json_unpack(fields, "{s:I, s:b}", "node_memory", &memory, "compute", &computes) == 0;
    *simulation = (jb_simulation){.description = description,
                                  .node_memory = (uint64_t)memory,
                                  .node_cores = sg_host_core_count(sg_host_self()),
                                  .counts_computation = computes};
    json_decref(fields);
    return is_whole;
}

static char **read_arguments(int *count) {
    char **words = NULL, *word = "joinbench";
    for (*count = 0; word;) {
        words = jb_resize(words, (size_t)*count + 2, sizeof *words);
        words[(*count)++] = word;
        char *name = jb_format("JOINBENCH_ARGUMENT_%d", *count);
        word = words[*count] = getenv(name);
        free(name);
    }
    return words;
}

/* Whatever speed a platform gives the first host is taken to be this CPU's. */
static void match_host_speed(void) {
    char *speed = jb_format("%.0ff", sg_host_get_speed(sg_host_self()));
    sg_cfg_set_string("smpi/host-speed", speed);
    free(speed);
}

int main(void) {
    static jb_simulation simulation;
    if (!read_simulation(&simulation))
        return EXIT_FAILURE;
    jb_set_simulated(&simulation);
    if (sg_actor_self_get_pid() == 1)
        match_host_speed();
    int count = 0;
    char **words = read_arguments(&count);
    int status = jb_run_program(&(jb_platform){.clock = jb_mpi_clock}, count, words);
    free(words);
    return status;
}
