#include "bench/measurements.h"

#include "base/numbers.h"
#include "bench/machine.h"
#include "bench/median.h"
#include "bench/trace.h"
#include "comm/node_traffic.h"
#include "files/json_file.h"

#include <math.h>
#include <stdlib.h>

/* A traffic matrix grows with the square of its rows. */
enum { MOST_RANKS_WITH_TRAFFIC = 256, MOST_NODE_ROWS = 512 };

typedef struct {
    jb_meter meter;
    uint64_t rows_out, peak_memory;
} rank_report;

typedef struct {
    size_t ranks;
    rank_report *reports;
    uint64_t *traffic;       /* by sender, then receiver; or NULL */
    jb_node_traffic by_node; /* in its place */
    bool is_compact;
} gathered;

static gathered gather(const jb_comm *comm, const jb_timing *timing) {
    rank_report own = {.rows_out = timing->local_rows, .peak_memory = timing->peak_memory};
    own.meter = jb_typical_run(timing)->meter;
    gathered all = {.ranks = (size_t)comm->size};

    all.reports = jb_comm_gather(comm, &own, sizeof own);
    if (all.ranks <= MOST_RANKS_WITH_TRAFFIC)
        all.traffic = jb_comm_gather(comm, timing->sent_to, all.ranks * sizeof *timing->sent_to);
    else
        all.by_node = jb_sum_traffic_by_node(comm, timing->sent_to, MOST_NODE_ROWS);
    return all;
}

static json_t *run_seconds_json(const jb_timing *timing) {
    size_t count = timing->run_count - 1;
    double *samples = jb_new(count, sizeof *samples);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        samples[i] = timing->runs[i + 1].seconds;
        json_array_append_new(list, json_real(samples[i]));
    }
    jb_median m = jb_median_of(samples, count);
    free(samples);
    return json_pack("{s:f, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "first", timing->runs[0].seconds,
                     "min", jb_json_real(m.min), "median", jb_json_real(m.median), "max",
                     jb_json_real(m.max), "low", jb_json_real(m.low), "high", jb_json_real(m.high),
                     "confidence", jb_json_real(m.confidence), "samples", list);
}

static json_t *phases_json(const gathered *all) {
    json_t *phases = json_object();
    for (jb_phase phase = 0; phase < JB_PHASES; phase++) {
        double least = INFINITY, most = 0, sum = 0;
        for (size_t rank = 0; rank < all->ranks; rank++) {
            double seconds = all->reports[rank].meter.seconds[phase];
            least = fmin(least, seconds);
            most = fmax(most, seconds);
            sum += seconds;
        }
        json_object_set_new(phases, jb_phase_names[phase],
                            json_pack("{s:f, s:f, s:f}", "min", least, "mean",
                                      sum / (double)all->ranks, "max", most));
    }
    return phases;
}

static json_t *bytes_json(const gathered *all) {
    jb_meter total = {0};
    uint64_t peak = 0;
    for (const rank_report *report = all->reports; report < all->reports + all->ranks; report++) {
        for (jb_traffic traffic = 0; traffic < JB_TRAFFIC_KINDS; traffic++)
            total.sent[traffic] += report->meter.sent[traffic];
        total.sent_off_node += report->meter.sent_off_node;
        total.transferred += report->meter.transferred;
        total.received += report->meter.received;
        total.spilled += report->meter.spilled;
        peak = jb_max(peak, report->peak_memory);
    }
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I}", "broadcast",
                     (json_int_t)total.sent[JB_BROADCAST], "shuffle_fact",
                     (json_int_t)total.sent[JB_SHUFFLED_FACT], "shuffle_dim",
                     (json_int_t)total.sent[JB_SHUFFLED_DIM], "received",
                     (json_int_t)total.received, "transferred", (json_int_t)total.transferred,
                     "off_node", (json_int_t)total.sent_off_node, "spill",
                     (json_int_t)total.spilled, "peak_memory", (json_int_t)peak);
}

static json_t *counts_json(const uint64_t *counts, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, jb_json_count(counts[i]));
    return list;
}

static json_t *node_traffic_json(const jb_node_traffic *traffic) {
    json_t *rows = json_array();
    for (size_t row = 0; row < traffic->rows; row++)
        json_array_append_new(rows,
                              counts_json(traffic->bytes + row * traffic->rows, traffic->rows));
    return json_pack("{s:I, s:o}", "nodes_per_row", (json_int_t)traffic->nodes_per_row, "bytes_to",
                     rows);
}

static double to_four_digits(double value) {
    double scale = value > 0 ? pow(10, 3 - floor(log10(value))) : 1;
    return round(value * scale) / scale;
}

static json_t *rank_json(const jb_session *session, const gathered *all, size_t rank) {
    const rank_report *report = &all->reports[rank];
    json_t *seconds = json_object();
    for (jb_phase phase = 0; phase < JB_PHASES; phase++) {
        double spent = report->meter.seconds[phase];
        if (!all->is_compact || spent > 0 || phase == JB_PHASE_WAIT)
            json_object_set_new(seconds, jb_phase_names[phase],
                                json_real(all->is_compact ? to_four_digits(spent) : spent));
    }
    json_t *bytes_to =
        all->traffic ? counts_json(all->traffic + rank * all->ranks, all->ranks) : json_null();
    json_t *item = all->is_compact ? json_pack("{s:I, s:i}", "rank", (json_int_t)rank, "node",
                                               session->comm->node_of[rank])
                                   : jb_place_json(session, (int)rank);
    json_object_set_new(item, "rows_probed", jb_json_count(report->meter.rows_probed));
    json_object_set_new(item, "rows_out", jb_json_count(report->rows_out));
    json_object_set_new(item, "peak_memory", jb_json_count(report->peak_memory));
    json_object_set_new(item, "seconds", seconds);
    json_object_set_new(item, "bytes_to", bytes_to);
    return item;
}

static double imbalance(const gathered *all) {
    double most = 0, sum = 0;
    for (size_t rank = 0; rank < all->ranks; rank++) {
        most = fmax(most, (double)all->reports[rank].meter.rows_probed);
        sum += (double)all->reports[rank].meter.rows_probed;
    }
    return sum > 0 ? most * (double)all->ranks / sum : 1.0;
}

static void add_gathered(const jb_timing *timing, const char *time_name, const gathered *all,
                         json_t *record) {
    json_object_set_new(record, "result",
                        json_pack("{s:I, s:o}", "rows", (json_int_t)timing->rows, "checksum",
                                  json_sprintf("%016llx", (unsigned long long)timing->checksum)));
    json_object_set_new(
        record, "seconds",
        json_pack("{s:o, s:o}", time_name, run_seconds_json(timing), "phases", phases_json(all)));
    json_object_set_new(record, "bytes", bytes_json(all));
    json_object_set_new(record, "skew", json_pack("{s:f}", "imbalance", imbalance(all)));
    json_t *ranks = json_array();
    for (size_t rank = 0; rank < all->ranks; rank++)
        json_array_append_new(ranks, rank_json(timing->session, all, rank));
    json_object_set_new(record, "per_rank", ranks);
    if (all->by_node.bytes)
        json_object_set_new(record, "node_traffic", node_traffic_json(&all->by_node));
}

void jb_add_measurements(const jb_timing *timing, const char *time_name, bool compacts,
                         json_t *record) {
    gathered all = gather(timing->session->comm, timing);
    all.is_compact = compacts && all.ranks > MOST_RANKS_WITH_TRAFFIC;
    if (record)
        add_gathered(timing, time_name, &all, record);
    json_t *timeline = jb_timeline_json(timing);
    if (timeline)
        json_object_set_new(record, "timeline", timeline);
    free(all.reports);
    free(all.traffic);
    free(all.by_node.bytes);
}

void jb_add_circumstances(const jb_session *session, const char *status, json_t *record) {
    json_object_set_new(record, "date", jb_date_json());
    json_object_set_new(record, "status", json_string(status));
    json_object_set_new(record, "machine", jb_machine_json(session));
    json_object_set_new(jb_field(record, "machine"), "simd",
                        json_string(session->tuning.kernels->name));
    json_object_set_new(record, "simulated",
                        json_boolean(json_is_object(jb_field(record, "machine.simulation"))));
}
