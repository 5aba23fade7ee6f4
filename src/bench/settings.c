#include "bench/settings.h"

#include "comm/launch.h"

/* The default limit of a rank among `per_node`. */
static uint64_t memory_share(const jb_session *session, const jb_settings *settings,
                             uint64_t per_node) {
    uint64_t limit = session->budget.limit, given = settings->node_memory;
    uint64_t own = jb_node_memory_for(limit, (uint64_t)session->comm->fullest_node);
    return jb_memory_share(given ? given : own, per_node);
}

void jb_resize_job(const jb_session *session, const jb_settings *settings, uint64_t ranks,
                   uint64_t nodes, jb_workload *workload) {
    workload->ranks = ranks;
    workload->nodes = nodes;
    workload->sharers = workload->per_node ? ranks / nodes : 1;
    const jb_comm *comm = session->comm;
    uint64_t node_memory = settings->node_memory;
    bool is_as_launched = ranks == (uint64_t)comm->size && nodes == (uint64_t)comm->nodes;
    if (!is_as_launched)
        jb_use_calibrated_caches(&settings->calibration, &workload->machine);
    if (!session->has_given_limit)
        workload->memory_limit = is_as_launched && !node_memory
                                     ? session->budget.limit
                                     : memory_share(session, settings, jb_divide_up(ranks, nodes));
    if (node_memory && workload->per_node)
        workload->window_room = node_memory / 2; /* Linux's default for /dev/shm */
}
