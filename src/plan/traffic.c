#include "plan/traffic.h"

#include "kernel/broadcast_sizes.h"
#include "plan/bcast_cost.h"
#include "plan/election_cost.h"

#include <math.h>

/* What a join exchanges whatever its size: agreements, counts and the votes on hot keys. */
enum { BROADCAST_REDUCTIONS = 6, BROADCAST_LISTS = 2, LISTED_BYTES = 16, SHUFFLE_REDUCTIONS = 14 };

/* Of a shuffle's work, the part that is done between its rounds, unless rows are probed as they
 * arrive. */
static const double routing_share = 0.5;

/* TCP's payload in 1,500-byte packets, less the acknowledgements; and the kernel's time for a byte
 * that a rank sends and one that it receives. Since its transfers advance only within MPI's calls,
 * they hide behind just part of the work between rounds. */
static const double fastest_tcp = 25e9 / 8, tcp_payload_share = 0.94, tcp_cpu_per_byte = 1.3e-9,
                    tcp_hiding_share = 0.5;

bool jb_takes_tcp(const jb_links *links) {
    return links->has_network && !links->is_simulated && links->network.per_byte >= 1 / fastest_tcp;
}

typedef struct {
    bool takes_tcp;
    jb_link_cost node, network; /* of a whole message */
    uint64_t ranks, nodes, per_node;
} job;

static job job_of(const jb_links *links, const jb_workload *workload) {
    job j = {.takes_tcp = jb_takes_tcp(links),
             .node = links->node,
             .network = {JB_LINKS_IN_ROUTE * links->network.latency, links->network.per_byte},
             .ranks = workload->ranks,
             .nodes = workload->nodes,
             .per_node = jb_divide_up(workload->ranks, workload->nodes)};
    if (j.takes_tcp && links->is_nominal)
        j.network.per_byte /= tcp_payload_share;
    if (!links->has_network)
        j.network = (jb_link_cost){j.node.latency, j.node.per_byte / (double)j.per_node};
    return j;
}

static double tree_latency(const job *j) {
    return jb_tree_steps(j->per_node) * j->node.latency +
           jb_tree_steps(j->nodes) * j->network.latency;
}

/* Where the ranks are no power of two, the odd ones hand over to their neighbours first, and get
 * the result last. */
static double reduction(const job *j) {
    double step = j->per_node > 1 ? 2 * j->node.latency : j->network.latency;
    return tree_latency(j) + (j->ranks & (j->ranks - 1) ? step : 0);
}

/* Every rank learns a few numbers from every other, by way of the nodes' first ranks. */
static double list(const job *j) {
    double bytes = LISTED_BYTES * (double)j->ranks;
    if (j->nodes == 1)
        return tree_latency(j);
    return tree_latency(j) + bytes * j->network.per_byte +
           jb_bcast_seconds(j->node, false, j->per_node, bytes);
}

static double election(const job *j, const jb_workload *workload) {
    jb_election_traffic traffic = jb_predict_election(j->ranks, workload->rows);
    double far = j->nodes > 1 ? (double)j->per_node * j->network.per_byte : 0;
    return traffic.collectives * reduction(j) + traffic.pooled_bytes * far +
           traffic.step_bytes *
               (jb_tree_steps(j->per_node) * j->node.per_byte + jb_tree_steps(j->nodes) * far);
}

static double among_nodes(const job *j, double bytes) {
    double pieces = (double)jb_broadcast_pieces(j->ranks, j->nodes, (uint64_t)bytes);
    double gathered = bytes / pieces - bytes / (double)j->nodes;
    return (gathered > 0 ? j->network.latency + gathered * j->network.per_byte : 0) +
           pieces * jb_bcast_seconds(j->network, true, j->nodes, bytes / pieces);
}

static double broadcast(const jb_links *links, const job *j, double bytes, bool is_shared) {
    double others = (double)(j->per_node - 1), own = bytes / (double)j->ranks;
    double seconds = BROADCAST_REDUCTIONS * reduction(j) + BROADCAST_LISTS * list(j);
    if (j->nodes == 1)
        return seconds +
               (is_shared ? 0 : reduction(j) + others * own * links->node_broadcast_per_byte);
    seconds += among_nodes(j, bytes);
    if (is_shared || j->per_node == 1)
        return seconds;
    return seconds + j->node.latency + others * own * j->node.per_byte +
           jb_bcast_seconds(j->node, false, j->per_node, bytes);
}

/* A round ends when the first slot is full, and chance keeps the others short of that. */
static double count_rounds(const job *j, double rows, double slot_rows) {
    double deviations = sqrt(2 * log((double)j->ranks));
    double filled = fmax(slot_rows / 4, slot_rows - deviations * sqrt(slot_rows));
    return fmax(1, ceil(rows / (double)j->ranks / filled));
}

/* What the rounds of one side cost, by whether a rank can compute meanwhile. */
typedef struct {
    double blocking, travelling;
} round_costs;

/* Each hop takes a step for each peer to trade headers, and another for the rows. */
static round_costs exchange(const job *j, jb_exchange_kind kind, double bytes, double rounds) {
    double ranks = (double)j->ranks, per_node = (double)j->per_node;
    double leaving = bytes * (ranks - per_node) / ranks * per_node * j->network.per_byte;
    double near_steps = rounds * (per_node - 1) * j->node.latency;
    double near = bytes * (per_node - 1) * j->node.per_byte;
    if (kind == JB_EXCHANGE_NODE || j->nodes == 1) {
        double far_steps = rounds * (double)(j->nodes - 1) * j->network.latency;
        return (round_costs){2 * near_steps + near / per_node + far_steps, far_steps + leaving};
    }
    /* Ranks keep step, so all go at the network's pace. */
    double steps = rounds * (ranks - 1) * j->network.latency;
    return (round_costs){steps + near / ranks, steps + leaving};
}

/* The part of a rank's travelling time that passes while it spends `routing` on `bytes`. */
static double overlapped(const job *j, double travelling, double routing, double bytes) {
    if (!j->takes_tcp)
        return fmin(travelling, routing);
    double sending = bytes * (1 - 1 / (double)j->nodes) * tcp_cpu_per_byte;
    return fmin(fmax(0, travelling - sending), tcp_hiding_share * routing);
}

static double shuffle(const job *j, const jb_workload *workload, jb_strategy strategy,
                      jb_side build_side, double busy) {
    jb_shuffle_sizes sizes = jb_predict_shuffle(workload, strategy, build_side);
    double ranks = (double)j->ranks,
           seconds = SHUFFLE_REDUCTIONS * reduction(j) + election(j, workload);
    double both = jb_packed_bytes(workload, JB_LEFT) + jb_packed_bytes(workload, JB_RIGHT);
    bool probes_on_arrival = strategy == JB_SHUFFLE_HASH && sizes.partition_bits == 0;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        double bytes = jb_packed_bytes(workload, side);
        uint64_t slot_rows = jb_max(1, sizes.slot_bytes / 8 / workload->keyed_words[side]);
        double rounds = count_rounds(j, (double)workload->rows[side] / ranks, (double)slot_rows);
        round_costs costs = exchange(j, sizes.exchange, bytes / ranks, rounds);
        double routing = (probes_on_arrival ? 1 : routing_share) * busy * bytes / fmax(1, both);
        double hidden = sizes.overlaps ? overlapped(j, costs.travelling, routing, bytes / ranks) *
                                             (1 - 1 / rounds)
                                       : 0;
        seconds += costs.blocking + costs.travelling - hidden;
    }
    return seconds;
}

double jb_communication_seconds(const jb_links *links, const jb_workload *workload,
                                jb_strategy strategy, jb_side build_side, double busy) {
    job j = job_of(links, workload);
    return jb_broadcasts(strategy)
               ? broadcast(links, &j, jb_packed_bytes(workload, build_side), workload->per_node)
               : shuffle(&j, workload, strategy, build_side, busy);
}
