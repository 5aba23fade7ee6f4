#include "bench/job.h"

#include "files/json_file.h"
#include "kernel/kernels.h"
#include "source/hdf5/library_version.h"

#include <stdlib.h>
#include <string.h>

jb_status jb_job_survey(jb_job *job) {
    return jb_topology_discover(&job->comm, &job->topology);
}

void jb_job_close(jb_job *job) {
    jb_budget_trim(&job->budget);
    jb_topology_free(&job->topology);
    jb_comm_close(&job->comm);
}

const char *jb_timing_doubt(const jb_job *job) {
    if (job->topology.oversubscribed)
        return "the run is oversubscribed (more ranks than CPUs), so its timings are suspect; use "
               "fewer ranks";
    if (!job->topology.bound)
        return "ranks are unbound (not held to one core each), so the timings are suspect; use "
               "mpirun --bind-to core or srun --cpu-bind=cores";
    return NULL;
}

json_t *jb_libraries_json(void) {
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    MPI_Get_library_version(mpi, &length);
    mpi[strcspn(mpi, ",\n")] = '\0';
    for (char *tab = strchr(mpi, '\t'); tab; tab = strchr(tab, '\t'))
        *tab = ' ';
    return json_pack("{s:s, s:s, s:o, s:s, s:s, s:s}", "joinbench", jb_version, "commit", jb_commit,
                     "mpi", jb_json_text(mpi), "hdf5", jb_hdf5_version().text, "hwloc",
                     jb_hwloc_version(), "jansson", JANSSON_VERSION);
}

json_t *jb_place_json(const jb_job *job, int rank) {
    const jb_rank_place *place = &job->topology.ranks[rank];
    return json_pack(
        "{s:i, s:o, s:i, s:s, s:o?, s:b}", "rank", rank, "host", jb_json_text(place->host), "node",
        job->comm.node_of[rank], "cpus", place->cpus, "numa_node",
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

json_t *jb_machine_json(const jb_job *job) {
    const jb_topology *topology = &job->topology;
    json_t *hosts = json_array(), *nodes = json_array(), *binding = json_array();
    for (int rank = 0; rank < job->comm.size; rank++) {
        json_array_append_new(binding, json_string(topology->ranks[rank].cpus));
        if ((size_t)job->comm.node_of[rank] < json_array_size(hosts))
            continue;
        json_array_append_new(hosts, jb_json_text(topology->ranks[rank].host));
        json_array_append_new(nodes, node_json(&topology->ranks[rank]));
    }
    json_t *first = json_array_get(nodes, 0);
    return json_pack("{s:o, s:O, s:O, s:s, s:o, s:b, s:b, s:s?, s:o, s:o, s:o}", "hosts", hosts,
                     "cpu", json_object_get(first, "cpu"), "caches",
                     json_object_get(first, "caches"), "best_simd",
                     jb_kernels_for(JB_SIMD_AUTO)->name, "binding", binding, "bound",
                     topology->bound, "oversubscribed", topology->oversubscribed, "timings_suspect",
                     jb_timing_doubt(job), "libraries", jb_libraries_json(), "slurm_job",
                     jb_json_text(getenv("SLURM_JOB_ID")), "nodes", nodes);
}
