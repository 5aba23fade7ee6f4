#include "bench/machine.h"

#include "base/simulation.h"
#include "bench/mpi_settings.h"
#include "files/json_file.h"
#include "kernel/kernels.h"

#include <stdlib.h>
#include <time.h>

const char *jb_timing_doubt(const jb_session *session) {
    if (session->topology.oversubscribed)
        return "the run is oversubscribed (more ranks than CPUs), so its timings are suspect; use "
               "fewer ranks";
    if (!session->topology.bound)
        return "ranks are unbound (not held to one core each), so the timings are suspect; use "
               "mpirun --bind-to core or srun --cpu-bind=cores";
    return NULL;
}

json_t *jb_libraries_json(const jb_table_format *format) {
    char *mpi = jb_mpi_version();
    jb_label hdf5 = format ? format->version() : (jb_label){"none"};
    json_t *libraries = json_pack("{s:s, s:s, s:o, s:s, s:s, s:s}", "joinbench", jb_version,
                                  "commit", jb_commit, "mpi", jb_json_text(mpi), "hdf5", hdf5.text,
                                  "hwloc", jb_hwloc_version(), "jansson", JANSSON_VERSION);
    free(mpi);
    return libraries;
}

json_t *jb_date_json(void) {
    time_t now = time(NULL);
    struct tm utc;
    jb_label date;
    strftime(date.text, sizeof date.text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
    return json_string(date.text);
}

json_t *jb_build_json(void) {
    return json_pack("{s:s, s:s, s:s, s:s, s:s, s:o}", "version", jb_version, "commit", jb_commit,
                     "sources", jb_sources, "compiler", jb_compiler, "build_type", jb_build_type,
                     "flags", jb_json_text(jb_flags));
}

json_t *jb_place_json(const jb_session *session, int rank) {
    const jb_rank_place *place = &session->topology.ranks[rank];
    return json_pack(
        "{s:i, s:o, s:i, s:s, s:o?, s:b}", "rank", rank, "host", jb_json_text(place->host), "node",
        session->comm->node_of[rank], "cpus", place->cpus, "numa_node",
        place->numa_node < 0 ? NULL : json_integer(place->numa_node), "bound", place->bound);
}

static json_t *node_json(const jb_rank_place *place) {
    return json_pack("{s:o, s:o, s:i, s:i, s:i, s:i, s:I, s:{s:I, s:I, s:I}}", "host",
                     jb_json_text(place->host), "cpu", jb_json_text(place->cpu), "packages",
                     place->packages, "numa_nodes", place->numa_nodes, "cores", place->cores,
                     "threads", place->threads, "memory", (json_int_t)place->memory, "caches", "l1",
                     (json_int_t)place->l1, "l2", (json_int_t)place->l2, "l3",
                     (json_int_t)place->l3);
}

json_t *jb_simulation_json(void) {
    return jb_simulated() ? json_loads(jb_simulated()->description, 0, NULL) : NULL;
}

json_t *jb_machine_json(const jb_session *session) {
    const jb_topology *topology = &session->topology;
    json_t *hosts = json_array(), *nodes = json_array(), *binding = json_array();
    for (int rank = 0; rank < session->comm->size; rank++) {
        json_array_append_new(binding, json_string(topology->ranks[rank].cpus));
        if ((size_t)session->comm->node_of[rank] < json_array_size(hosts))
            continue;
        json_array_append_new(hosts, jb_json_text(topology->ranks[rank].host));
        json_array_append_new(nodes, node_json(&topology->ranks[rank]));
    }
    json_t *first = json_array_get(nodes, 0);
    return json_pack(
        "{s:o, s:O, s:O, s:s, s:o, s:b, s:b, s:s?, s:o, s:o, s:o, s:o, s:o, s:o*}", "hosts", hosts,
        "cpu", json_object_get(first, "cpu"), "caches", json_object_get(first, "caches"),
        "best_simd", jb_kernels_for(JB_SIMD_AUTO)->name, "binding", binding, "bound",
        topology->bound, "oversubscribed", topology->oversubscribed, "timings_suspect",
        jb_timing_doubt(session), "libraries", jb_libraries_json(session->format), "build",
        jb_build_json(), "mpi_settings", jb_mpi_settings_json(), "slurm_job",
        jb_json_text(getenv("SLURM_JOB_ID")), "nodes", nodes, "simulation", jb_simulation_json());
}
