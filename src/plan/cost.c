#include "plan/cost.h"

#include <math.h>

/* Calibration writes no spill file, so this is assumed: 1 GB/s out, and as much back in. */
static const double seconds_per_spilled_byte = 2e-9;

/* Shared memory, where a calibration had one rank on each node or did not time a node alone. */
static const jb_link_cost assumed_node_link = {.latency = 5e-7, .per_byte = 2e-10};

static const jb_collective_costs *node_costs(const jb_calibration *calibration) {
    return calibration->nodes == 1 ? &calibration->all_ranks : &calibration->within_node;
}

bool jb_has_node_links(const jb_calibration *calibration) {
    return calibration->ranks > calibration->nodes &&
           (calibration->nodes == 1 || calibration->network.per_byte > 0);
}

/* The shortest exchange is a header and a message to each peer, and then an agreement. */
static double message_latency(jb_link_cost all_to_all, uint64_t ranks) {
    return all_to_all.latency / (2 * (double)(ranks - 1) + jb_tree_steps(ranks));
}

jb_links jb_calibrated_links(const jb_calibration *calibration) {
    uint64_t ranks = calibration->ranks, per_node = jb_calibrated_per_node(calibration);
    jb_links links = {.node = assumed_node_link,
                      .node_broadcast_per_byte = assumed_node_link.per_byte,
                      .network = calibration->network,
                      .has_network = calibration->nodes > 1,
                      .is_simulated = calibration->is_simulated};
    if (jb_has_node_links(calibration)) {
        const jb_collective_costs *costs = node_costs(calibration);
        links.node = (jb_link_cost){message_latency(costs->all_to_all, per_node),
                                    costs->all_to_all.per_byte};
        links.node_broadcast_per_byte = costs->broadcast.per_byte;
    }
    if (links.has_network && links.network.per_byte == 0) {
        jb_link_cost all_to_all = calibration->all_ranks.all_to_all;
        double through_link = (double)(per_node * (ranks - per_node)) / (double)(ranks - 1);
        links.network = (jb_link_cost){message_latency(all_to_all, ranks) / JB_LINKS_IN_ROUTE,
                                       all_to_all.per_byte / through_link};
    }
    return links;
}

void jb_use_calibrated_caches(const jb_calibration *calibration, jb_machine *machine) {
    machine->l2_bytes = calibration->l2_bytes ? calibration->l2_bytes : machine->l2_bytes;
    machine->l3_bytes = calibration->l3_bytes ? calibration->l3_bytes : machine->l3_bytes;
}

/* A falling line is noise in the calibration, and followed past its end it would pass zero. */
static double along_line(double from, double to, double share) {
    return fmax(fmin(from, to), from + share * (to - from));
}

static jb_cost_point blend(jb_cost_point a, jb_cost_point b, double share) {
    return (jb_cost_point){.per_build_row = along_line(a.per_build_row, b.per_build_row, share),
                           .per_probe_row = along_line(a.per_probe_row, b.per_probe_row, share)};
}

/* Linear in the logarithm of the size, and level beyond the ends. */
static jb_cost_point at_size(const jb_cost_curve *curve, double bytes) {
    const jb_cost_point *points = curve->points;
    if (bytes <= points[0].table_bytes)
        return points[0];
    for (size_t i = 1; i < curve->count; i++)
        if (bytes < points[i].table_bytes)
            return blend(points[i - 1], points[i],
                         log(bytes / points[i - 1].table_bytes) /
                             log(points[i].table_bytes / points[i - 1].table_bytes));
    return points[curve->count - 1];
}

/* Linear in the row's width, also above the wider one measured. */
static jb_cost_point at_width(const jb_calibration *calibration, jb_strategy strategy,
                              double table_bytes, double row_bytes) {
    double narrow = (double)calibration->row_bytes[0], wide = (double)calibration->row_bytes[1];
    return blend(at_size(&calibration->curves[strategy][0], table_bytes),
                 at_size(&calibration->curves[strategy][1], table_bytes),
                 fmax(0, (row_bytes - narrow) / (wide - narrow)));
}

/* Dense keys save the search, which takes as long whatever the width. */
static jb_cost_point row_costs(const jb_calibration *calibration, jb_strategy strategy,
                               bool is_dense, double table_bytes, double row_bytes) {
    jb_cost_point costs = at_width(calibration, strategy, table_bytes, row_bytes);
    if (!is_dense || strategy != JB_BROADCAST_HASH || calibration->dense.count == 0)
        return costs;
    double measured =
        fmin(table_bytes, calibration->dense.points[calibration->dense.count - 1].table_bytes);
    jb_cost_point sparse = at_size(&calibration->curves[strategy][0], measured);
    jb_cost_point dense = at_size(&calibration->dense, measured);
    costs.per_build_row = fmax(0, costs.per_build_row - sparse.per_build_row) + dense.per_build_row;
    costs.per_probe_row = fmax(0, costs.per_probe_row - sparse.per_probe_row) + dense.per_probe_row;
    return costs;
}

/* A broadcast reads only such a row's key, and a shuffle moves all of it. */
static double per_unmatched_row(const jb_calibration *calibration, jb_strategy strategy,
                                double table_bytes, double matched) {
    if (calibration->unmatched[strategy].count == 0)
        return matched;
    double unmatched = at_size(&calibration->unmatched[strategy], table_bytes).per_probe_row;
    double narrow = at_size(&calibration->curves[strategy][0], table_bytes).per_probe_row;
    if (unmatched >= narrow)
        return matched;
    return jb_broadcasts(strategy) ? fmin(matched, unmatched) : matched * unmatched / narrow;
}

double jb_seconds_per_miss(const jb_calibration *calibration, double table_bytes) {
    double matched = at_size(&calibration->curves[JB_BROADCAST_HASH][0], table_bytes).per_probe_row;
    return per_unmatched_row(calibration, JB_BROADCAST_HASH, table_bytes, matched);
}

/* The calibration's ranks had a table each in the L3 cache, where those that share have one. */
static double as_cached(const jb_calibration *calibration, const jb_workload *workload,
                        double table_bytes) {
    uint64_t sharers = jb_min(workload->sharers, jb_calibrated_per_node(calibration));
    return fmax(table_bytes / (double)sharers,
                fmin(table_bytes, (double)workload->machine.l2_bytes));
}

static double computing_seconds(const jb_calibration *calibration, const jb_workload *workload,
                                jb_strategy strategy, jb_side build_side) {
    jb_side probe_side = jb_other_side(build_side);
    bool broadcast = jb_broadcasts(strategy);
    bool is_dense = workload->has_dense_keys && build_side == JB_RIGHT;
    double ranks = (double)workload->ranks;
    double build_width = 8 * (double)workload->keyed_words[build_side];
    double probe_width = 8 * (double)workload->keyed_words[probe_side];
    double build_rows = (double)workload->rows[build_side] / (broadcast ? 1 : ranks);
    double table_bytes = build_rows * build_width;
    if (!broadcast && workload->joins_in_place) { /* piece by piece, within the cache */
        strategy = JB_BROADCAST_HASH;
        table_bytes = 0;
    } else if (broadcast) {
        build_rows /= (double)workload->sharers;
        table_bytes = as_cached(calibration, workload, table_bytes);
    }
    /* A probe row pays for its own columns and for those that it fetches. */
    double matched =
        row_costs(calibration, strategy, is_dense, table_bytes, (build_width + probe_width) / 2)
            .per_probe_row;
    double share = probe_side == JB_LEFT ? workload->unmatched_share : 0;
    double per_probe_row = (1 - share) * matched +
                           share * per_unmatched_row(calibration, strategy, table_bytes, matched);
    return build_rows *
               row_costs(calibration, strategy, is_dense, table_bytes, build_width).per_build_row +
           (double)workload->rows[probe_side] / ranks * per_probe_row;
}

/* Combining within a node copies each byte twice more, which is about what receiving it costs. */
static double relaying_seconds(const jb_calibration *calibration, const jb_workload *workload,
                               jb_strategy strategy, jb_side build_side) {
    if (jb_broadcasts(strategy) ||
        jb_predict_shuffle(workload, strategy, build_side).exchange != JB_EXCHANGE_NODE)
        return 0;
    return (jb_packed_bytes(workload, JB_LEFT) + jb_packed_bytes(workload, JB_RIGHT)) /
           (double)workload->ranks * calibration->links.node.per_byte;
}

static double moving_share(const jb_workload *workload, jb_strategy strategy) {
    double all = 0, placed = 0;
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        all += jb_packed_bytes(workload, side);
        placed += workload->is_placed[side] && !jb_broadcasts(strategy)
                      ? jb_packed_bytes(workload, side)
                      : 0;
    }
    return placed > 0 ? 1 - placed / all : 1;
}

jb_predicted_time jb_predict_time(const jb_calibration *calibration, const jb_workload *workload,
                                  jb_strategy strategy, jb_side build_side) {
    double computing = calibration->leaves_out_computing
                           ? 0
                           : computing_seconds(calibration, workload, strategy, build_side) +
                                 relaying_seconds(calibration, workload, strategy, build_side);
    double spilled = (double)jb_predict_footprint(workload, strategy, build_side).spilled;
    return (jb_predicted_time){
        .computing = computing,
        .communicating = moving_share(workload, strategy) *
                         jb_communication_seconds(&calibration->links, workload, strategy,
                                                  build_side, computing),
        .spilling = spilled / (double)workload->ranks * seconds_per_spilled_byte};
}

double jb_predict_seconds(const jb_calibration *calibration, const jb_workload *workload,
                          jb_strategy strategy, jb_side build_side) {
    jb_predicted_time time = jb_predict_time(calibration, workload, strategy, build_side);
    return time.computing + time.communicating + time.spilling;
}
