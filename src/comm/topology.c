#include "comm/topology.h"

#include "base/memory.h"
#include "base/numbers.h"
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

static int count_usable_cpus(const jb_comm *comm, hwloc_const_cpuset_t binding) {
    unsigned long mask[CPU_MASK_WORDS];
    for (unsigned i = 0; i < CPU_MASK_WORDS; i++)
        mask[i] = hwloc_bitmap_to_ith_ulong(binding, i);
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

static void describe(const jb_comm *comm, hwloc_topology_t machine, hwloc_const_cpuset_t binding,
                     jb_rank_place *info, jb_topology *topology) {
    char host[MPI_MAX_PROCESSOR_NAME] = "";
    int length = 0;
    MPI_Get_processor_name(host, &length);
    snprintf(info->host, sizeof info->host, "%.255s", host);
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
    info->oversubscribed = comm->node_size > count_usable_cpus(comm, binding);
    hwloc_obj_t around = hwloc_get_obj_covering_cpuset(machine, binding);
    bool one_numa_node = around && hwloc_bitmap_weight(around->nodeset) == 1;
    info->numa_node = one_numa_node ? hwloc_bitmap_first(around->nodeset) : -1;

    uint64_t l1_share = 0, l2_share = assumed_l2, l3_share = assumed_l3;
    info->l1 = cache_size(machine, cpu, HWLOC_OBJ_L1CACHE, comm->node_size, &l1_share);
    info->l2 = cache_size(machine, cpu, HWLOC_OBJ_L2CACHE, comm->node_size, &l2_share);
    info->l3 = cache_size(machine, cpu, HWLOC_OBJ_L3CACHE, comm->node_size, &l3_share);
    topology->l2_share = jb_comm_min(comm, l2_share);
    topology->l3_share = jb_comm_min(comm, jb_max(l2_share, l3_share));
    topology->bound = jb_comm_min(comm, info->bound);
    topology->oversubscribed = jb_comm_max(comm, info->oversubscribed);
}

jb_status jb_topology_discover(const jb_comm *comm, jb_topology *topology) {
    *topology = (jb_topology){0};
    hwloc_topology_t machine = NULL;
    hwloc_cpuset_t binding = hwloc_bitmap_alloc();
    jb_status status = JB_OK;
    if (!binding || hwloc_topology_init(&machine) != 0 || hwloc_topology_load(machine) != 0)
        status = jb_fail(JB_FAILED, "hwloc cannot read this machine's topology; try lstopo");
    status = jb_agree(comm, status);
    if (status == JB_OK) {
        if (hwloc_get_cpubind(machine, binding, HWLOC_CPUBIND_THREAD) != 0)
            hwloc_bitmap_copy(binding, hwloc_topology_get_topology_cpuset(machine));
        jb_rank_place info = {0};
        describe(comm, machine, binding, &info, topology);
        topology->ranks = jb_comm_gather(comm, &info, sizeof info);
    }
    hwloc_bitmap_free(binding);
    if (machine)
        hwloc_topology_destroy(machine);
    return status;
}

void jb_topology_free(jb_topology *topology) {
    free(topology->ranks);
    topology->ranks = NULL;
}
