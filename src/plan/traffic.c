#include "plan/traffic.h"

#include <math.h>

/* Collectives of a few bytes that a join makes whatever its size: agreements, counts and samples.
 */
enum { BROADCAST_REDUCTIONS = 10, BROADCAST_LISTS = 3, SHUFFLE_REDUCTIONS = 14 };
enum { HEADER_BYTES = 8 };

/* Of a shuffle's work, the part that is done between its rounds, unless rows are probed as they
 * arrive. */
static const double routing_share = 0.5;

typedef struct {
    jb_link_cost node, network;
    uint64_t ranks, nodes, per_node;
} job;

static job job_of(const jb_links *links, const jb_workload *workload) {
    job j = {.node = links->node,
             .network = links->network,
             .ranks = workload->ranks,
             .nodes = workload->nodes,
             .per_node = jb_divide_up(workload->ranks, workload->nodes)};
    if (!links->has_network)
        j.network = (jb_link_cost){j.node.latency, j.node.per_byte / (double)j.per_node};
    return j;
}

static double reduction(const job *j) {
    return jb_tree_steps(j->per_node) * j->node.latency +
           jb_tree_steps(j->nodes) * j->network.latency;
}

/* Every rank learns a number from every other. */
static double list(const job *j) {
    return reduction(j) +
           8 * (double)(j->per_node * (j->ranks - j->per_node)) * j->network.per_byte;
}

static double broadcast(const jb_links *links, const job *j, double bytes, bool is_shared) {
    double nodes = (double)j->nodes, per_node = (double)j->per_node;
    double on_node =
        is_shared ? 0 : bytes * (per_node - 1) / per_node * links->node_broadcast_per_byte;
    return (BROADCAST_REDUCTIONS + 2) * reduction(j) + BROADCAST_LISTS * list(j) + on_node +
           2 * bytes * (nodes - 1) / nodes * j->network.per_byte;
}

/* What the rounds of one side cost, by whether a rank can compute meanwhile. */
typedef struct {
    double blocking, travelling;
} round_costs;

static round_costs exchange(const job *j, const jb_shuffle_sizes *sizes, double bytes,
                            double rounds) {
    double ranks = (double)j->ranks, nodes = (double)j->nodes, per_node = (double)j->per_node;
    double leaving = bytes * (ranks - per_node) / ranks * per_node * j->network.per_byte;
    if (sizes->exchange == JB_EXCHANGE_NODE)
        return (round_costs){rounds * (reduction(j) + (per_node - 1) * j->node.latency) +
                                 bytes * (per_node - 1) / per_node * j->node.per_byte,
                             rounds * (nodes - 1) * j->network.latency + leaving};
    return (round_costs){rounds * (reduction(j) + (per_node - 1) * j->node.latency) +
                             bytes * (per_node - 1) / ranks * j->node.per_byte,
                         rounds * (ranks - per_node) * j->network.latency + leaving};
}

static double shuffle(const job *j, const jb_workload *workload, jb_strategy strategy,
                      jb_side build_side, double busy) {
    jb_shuffle_sizes sizes = jb_predict_shuffle(workload, strategy, build_side);
    double ranks = (double)j->ranks, bytes[JB_SIDES];
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++)
        bytes[side] =
            8 * (double)workload->keyed_words[side] * (double)workload->rows[side] / ranks;
    bool probes_on_arrival = strategy == JB_SHUFFLE_HASH && sizes.partition_bits == 0;
    double routing_per_byte =
        (probes_on_arrival ? 1 : routing_share) * busy / fmax(1, bytes[JB_LEFT] + bytes[JB_RIGHT]);
    double seconds = SHUFFLE_REDUCTIONS * reduction(j);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        double rounds = fmax(1, ceil(bytes[side] / ranks / fmax(8, (double)sizes.slot_bytes)));
        round_costs costs = exchange(j, &sizes, bytes[side], rounds);
        double hidden = sizes.overlaps ? fmin(costs.travelling, routing_per_byte * bytes[side]) *
                                             (rounds - 1) / rounds
                                       : 0;
        seconds += costs.blocking + costs.travelling - hidden;
    }
    return seconds;
}

double jb_communication_seconds(const jb_links *links, const jb_workload *workload,
                                jb_strategy strategy, jb_side build_side, double busy) {
    job j = job_of(links, workload);
    if (!jb_broadcasts(strategy))
        return shuffle(&j, workload, strategy, build_side, busy);
    double bytes =
        8 * (double)workload->keyed_words[build_side] * (double)workload->rows[build_side];
    return broadcast(links, &j, bytes, workload->per_node);
}
