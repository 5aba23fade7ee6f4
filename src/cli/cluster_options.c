#include "cli/cluster_options.h"

#include "base/units.h"
#include "bench/extrapolation.h"

jb_status jb_read_network(const jb_session *session, const jb_options *options,
                          jb_settings *settings) {
    jb_link_cost given = {options->network_latency,
                          options->network_bandwidth > 0 ? 1 / options->network_bandwidth : -1};
    jb_links *links = &settings->calibration.links;
    settings->given_network = given;
    links->is_nominal = given.per_byte >= 0;
    if (options->fitted_sweeps.count > 0) {
        jb_machine machine = jb_session_machine(session);
        jb_use_calibrated_caches(&settings->calibration, &machine);
        return jb_agree(session->comm, jb_fit_network(&options->fitted_sweeps, &machine, given,
                                                      links, &settings->fit));
    }
    if (given.latency < 0 && given.per_byte < 0)
        return JB_OK;
    if (!options->calibration)
        return jb_fail(JB_USAGE, "the network options need --calibration FILE, for the costs "
                                 "within a node; joinbench calibrate --output FILE makes one");
    if (!links->has_network && given.per_byte < 0)
        return jb_fail(JB_USAGE, "--network-latency needs --network-bandwidth too, since the "
                                 "calibration is of one node");
    jb_link_cost known = links->has_network ? links->network : links->node;
    links->network = (jb_link_cost){given.latency < 0 ? known.latency : given.latency,
                                    given.per_byte < 0 ? known.per_byte : given.per_byte};
    links->has_network = true;
    return JB_OK;
}

uint64_t jb_planned_ranks(const jb_comm *comm, const jb_options *options) {
    bool has_nodes = options->nodes != JB_UNSET && options->ranks_per_node != JB_UNSET;
    return jb_given_or(options->ranks, has_nodes
                                           ? (uint64_t)(options->nodes * options->ranks_per_node)
                                           : (uint64_t)comm->size);
}

uint64_t jb_planned_ranks_per_node(const jb_session *session, const jb_options *options) {
    uint64_t cores = session->comm->rank == 0 ? (uint64_t)session->topology.ranks[0].cores : 0;
    return jb_given_or(options->ranks_per_node, jb_max(1, jb_comm_max(session->comm, cores)));
}

void jb_warn_of_planned_job(const jb_subject *subject) {
    const jb_workload *workload = &subject->step.initial.workload;
    uint64_t per_node = jb_divide_up(workload->ranks, workload->nodes);
    uint64_t node_memory = subject->settings->node_memory;
    if (jb_lacks_network(subject))
        jb_notice("warning: the times are extrapolated from one node to %s as if the network were "
                  "as fast as shared memory; give --network-bandwidth and --network-latency, or "
                  "calibrate on two nodes or more",
                  jb_count_text(workload->nodes).text);
    if (node_memory && workload->memory_limit > node_memory / per_node)
        jb_notice("warning: %s ranks with a --memory-limit of %s may not fit a node of %s",
                  jb_count_text(per_node).text, jb_size_text(workload->memory_limit).text,
                  jb_size_text(node_memory).text);
}
