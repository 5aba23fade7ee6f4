#include "plan/cost.h"

#include <math.h>

/* Calibration writes no spill file, so this is assumed: 1 GB/s out, and as much back in. */
static const double seconds_per_spilled_byte = 2e-9;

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

double jb_predict_seconds(const jb_calibration *calibration, const jb_workload *workload,
                          jb_strategy strategy, jb_side build_side) {
    jb_side probe_side = jb_other_side(build_side);
    double ranks = (double)workload->ranks, leaving = (ranks - 1) / ranks;
    double build_width = 8 * (double)workload->keyed_words[build_side];
    double probe_width = 8 * (double)workload->keyed_words[probe_side];
    bool broadcast = strategy == JB_BROADCAST_HASH;
    double build_rows = (double)workload->rows[build_side] / (broadcast ? 1 : ranks);
    double probe_rows = (double)workload->rows[probe_side] / ranks;
    double table_bytes = build_rows * build_width;

    /* A probe row pays for its own columns and for those that it fetches. */
    double compute =
        build_rows * at_width(calibration, strategy, table_bytes, build_width).per_build_row +
        probe_rows * at_width(calibration, strategy, table_bytes, (build_width + probe_width) / 2)
                         .per_probe_row;

    /* Latency grows with the depth of a tree, or with the number of peers. */
    double measured_ranks = fmax(2, (double)calibration->ranks);
    if (broadcast) {
        double copies = workload->per_node ? (double)workload->nodes : ranks;
        return compute +
               ranks * calibration->broadcast.latency * log2(copies) / log2(measured_ranks) +
               table_bytes * (copies - 1) / copies * calibration->broadcast.per_byte;
    }
    double spilled = (double)jb_predict_footprint(workload, strategy, build_side).spilled;
    return compute + 2 * calibration->all_to_all.latency * (ranks - 1) / (measured_ranks - 1) +
           (table_bytes + probe_rows * probe_width) * leaving * calibration->all_to_all.per_byte +
           spilled / ranks * seconds_per_spilled_byte;
}
