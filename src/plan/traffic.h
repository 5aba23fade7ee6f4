/* The time that a join's collectives take, from the links within a node and between nodes.
 * docs/predictions.md gives the formulas. */
#pragma once

#include "base/numbers.h"
#include "plan/footprint.h"

typedef struct {
    double latency, per_byte; /* seconds */
} jb_link_cost;

/* The sender's and the receiver's. */
enum { JB_LINKS_IN_ROUTE = 2 };

typedef struct {
    /* A message between two ranks of a node, and a byte that each of its ranks receives at once. */
    jb_link_cost node;
    double node_broadcast_per_byte;
    /* The link that a node's ranks share, which carries both directions at once. Without one,
     * nodes are taken to talk as their ranks do. */
    jb_link_cost network;
    bool has_network;
    bool is_nominal;   /* the link's rate was given, and so includes a protocol's headers */
    bool is_simulated; /* there is no protocol */
} jb_links;

/* A link of 25 Gbit/s or less is taken to carry TCP, and a faster one RDMA. */
bool jb_takes_tcp(const jb_links *links);

/* Seconds that a rank spends in MPI. `busy` is the time that it computes, behind part of which a
 * shuffle can travel. */
double jb_communication_seconds(const jb_links *links, const jb_workload *workload,
                                jb_strategy strategy, jb_side build_side, double busy);

/* The steps of a collective that doubles its reach in each. */
static inline double jb_tree_steps(uint64_t members) {
    return jb_bits_for(members);
}
