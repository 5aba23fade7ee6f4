#include "comm/topology.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/simulation.h"
#include "comm/collectives.h"
#include "comm/communicators.h"

#include <hwloc.h>
#include <stdio.h>
#include <stdlib.h>

enum { CPU_MASK_WORDS = 64 };

/* For machines, often virtual, that report no caches. */
static const uint64_t assumed_l2 = 512 * JB_KIB, assumed_l3 = 2 * JB_MIB;

const char *jb_hwloc_version(void) {
    return HWLOC_VERSION;
}

static int count_usable_cpus(const jb_comm *comm, unsigned long mask[CPU_MASK_WORDS]) {
    MPI_Allreduce(MPI_IN_PLACE, mask, CPU_MASK_WORDS, MPI_UNSIGNED_LONG, MPI_BOR, comm->mpi->node);
    int count = 0;
    for (unsigned i = 0; i < CPU_MASK_WORDS; i++)
        count += __builtin_popcountl(mask[i]);
    return count;
}

/* The size of the cache above `cpu`, and in `*share` the part of it that one rank can count on. */
static uint64_t cache_size(hwloc_topology_t machine, hwloc_obj_t cpu, hwloc_obj_type_t level,
                           int ranks, uint64_t *share) {
    hwloc_obj_t cache = cpu ? hwloc_get_ancestor_obj_by_type(machine, level, cpu) : NULL;
    if (!cache || cache->attr->cache.size == 0)
        return 0;
    int cores = hwloc_get_nbobjs_inside_cpuset_by_type(machine, cache->cpuset, HWLOC_OBJ_CORE);
    *share = cache->attr->cache.size / jb_clamp((uint64_t)cores, 1, (uint64_t)ranks);
    return cache->attr->cache.size;
}

typedef struct {
    jb_rank_place place;
    uint64_t l2_share, l3_share;
    unsigned long cpu_mask[CPU_MASK_WORDS];
} rank_survey;

static void describe(hwloc_topology_t machine, hwloc_const_cpuset_t binding, int node_ranks,
                     rank_survey *survey) {
    jb_rank_place *info = &survey->place;
    hwloc_obj_t package = hwloc_get_obj_by_type(machine, HWLOC_OBJ_PACKAGE, 0);
    const char *model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
    snprintf(info->cpu, sizeof info->cpu, "%s", model ? model : "unknown CPU");
    hwloc_bitmap_list_snprintf(info->cpus, sizeof info->cpus, binding);
    info->packages = hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_PACKAGE);
    info->numa_nodes = hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_NUMANODE);
    info->cores = hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_CORE);
    info->threads = hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_PU);
    info->memory = hwloc_get_root_obj(machine)->total_memory;

    hwloc_obj_t cpu = hwloc_get_obj_inside_cpuset_by_type(machine, binding, HWLOC_OBJ_PU, 0);
    hwloc_obj_t core = cpu ? hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_CORE, cpu) : NULL;
    info->bound = cpu && hwloc_bitmap_isincluded(binding, (core ? core : cpu)->cpuset);
    for (unsigned i = 0; i < CPU_MASK_WORDS; i++)
        survey->cpu_mask[i] = hwloc_bitmap_to_ith_ulong(binding, i);
    hwloc_obj_t around = hwloc_get_obj_covering_cpuset(machine, binding);
    bool one_numa_node = around && hwloc_bitmap_weight(around->nodeset) == 1;
    info->numa_node = one_numa_node ? hwloc_bitmap_first(around->nodeset) : -1;

    uint64_t l1_share = 0;
    info->l1 = cache_size(machine, cpu, HWLOC_OBJ_L1CACHE, node_ranks, &l1_share);
    info->l2 = cache_size(machine, cpu, HWLOC_OBJ_L2CACHE, node_ranks, &survey->l2_share);
    info->l3 = cache_size(machine, cpu, HWLOC_OBJ_L3CACHE, node_ranks, &survey->l3_share);
}

static jb_status survey_machine(int node_ranks, rank_survey *survey) {
    hwloc_topology_t machine = NULL;
    hwloc_cpuset_t binding = hwloc_bitmap_alloc();
    jb_status status = JB_OK;
    if (!binding || hwloc_topology_init(&machine) != 0 || hwloc_topology_load(machine) != 0)
        status = jb_fail(JB_FAILED, "hwloc cannot read this machine's topology; try lstopo");
    if (status == JB_OK) {
        if (hwloc_get_cpubind(machine, binding, HWLOC_CPUBIND_THREAD) != 0)
            hwloc_bitmap_copy(binding, hwloc_topology_get_topology_cpuset(machine));
        describe(machine, binding, node_ranks, survey);
    }
    hwloc_bitmap_free(binding);
    if (machine)
        hwloc_topology_destroy(machine);
    return status;
}

/* Collective. */
static jb_status survey_real_rank(const jb_comm *comm, rank_survey *survey) {
    JB_TRY(jb_agree(comm, survey_machine(comm->node_size, survey)));
    survey->place.oversubscribed = comm->node_size > count_usable_cpus(comm, survey->cpu_mask);
    return JB_OK;
}

/* Collective. A simulated rank has a core like this machine's, which rank 0 looks at for all. */
static jb_status survey_simulated_rank(const jb_comm *comm, const jb_simulation *simulation,
                                       rank_survey *survey) {
    JB_TRY(jb_agree(comm, comm->rank == 0 ? survey_machine(comm->fullest_node, survey) : JB_OK));
    jb_comm_share(comm, 0, survey, sizeof *survey);
    jb_rank_place *place = &survey->place;
    snprintf(place->cpus, sizeof place->cpus, "%d", comm->node_rank % simulation->node_cores);
    place->packages = place->numa_nodes = 1;
    place->numa_node = 0;
    place->cores = place->threads = simulation->node_cores;
    place->memory = simulation->node_memory;
    place->bound = true;
    place->oversubscribed = comm->node_size > simulation->node_cores;
    return JB_OK;
}

jb_status jb_topology_discover(const jb_comm *comm, jb_topology *topology) {
    *topology = (jb_topology){0};
    rank_survey survey = {.l2_share = assumed_l2, .l3_share = assumed_l3};
    JB_TRY(jb_simulated() ? survey_simulated_rank(comm, jb_simulated(), &survey)
                          : survey_real_rank(comm, &survey));
    char host[MPI_MAX_PROCESSOR_NAME] = "";
    int length = 0;
    MPI_Get_processor_name(host, &length);
    snprintf(survey.place.host, sizeof survey.place.host, "%.255s", host);
    topology->l2_share = jb_comm_min(comm, survey.l2_share);
    topology->l3_share = jb_comm_min(comm, jb_max(survey.l2_share, survey.l3_share));
    topology->bound = jb_comm_min(comm, survey.place.bound);
    topology->oversubscribed = jb_comm_max(comm, survey.place.oversubscribed);
    topology->ranks = jb_comm_gather(comm, &survey.place, sizeof survey.place);
    return JB_OK;
}

void jb_topology_free(jb_topology *topology) {
    free(topology->ranks);
    topology->ranks = NULL;
}
