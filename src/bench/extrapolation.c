#include "bench/extrapolation.h"

#include "files/json_file.h"

/* Beyond this, what the model lacks goes into the two costs, and one may stand in for the other. */
static const double worst_trusted_fit = 1.25;

static const char *source_of(const jb_settings *settings, double given) {
    return given >= 0                        ? "option"
           : settings->fit.records           ? "fit"
           : settings->calibration.nodes > 1 ? "calibration"
                                             : "assumed";
}

json_t *jb_network_json(const jb_settings *settings) {
    const jb_links *links = &settings->calibration.links;
    const jb_network_fit *fit = &settings->fit;
    if (!links->has_network)
        return json_null();
    return json_pack(
        "{s:o, s:s, s:f, s:s, s:o?}", "bytes_per_second", jb_json_real(1 / links->network.per_byte),
        "bandwidth_from", source_of(settings, settings->given_network.per_byte), "latency",
        links->network.latency, "latency_from",
        source_of(settings, settings->given_network.latency), "fit",
        fit->records ? json_pack("{s:I, s:I, s:o, s:b}", "records", (json_int_t)fit->records,
                                 "most_nodes", (json_int_t)fit->most_nodes, "worst_ratio",
                                 jb_json_real(fit->worst_ratio), "simulated", fit->is_simulated)
                     : NULL);
}

static bool has_only_node_costs(const jb_settings *settings) {
    return settings->calibration.nodes == 1 && !settings->fit.records;
}

bool jb_lacks_network(const jb_subject *subject) {
    return subject->step.initial.workload.nodes > 1 && has_only_node_costs(subject->settings) &&
           subject->settings->given_network.per_byte < 0;
}

static void note(json_t *notes, bool applies, const char *sentence) {
    if (applies)
        json_array_append_new(notes, json_string(sentence));
}

static void note_network(const jb_subject *subject, json_t *notes) {
    const jb_settings *settings = subject->settings;
    const jb_network_fit *fit = &settings->fit;
    bool is_unmeasured = has_only_node_costs(settings), lacks = jb_lacks_network(subject);
    uint64_t measured = fit->records ? fit->most_nodes : settings->calibration.nodes;
    note(notes, lacks, "no network was measured or given: nodes talk as fast as a node's ranks");
    note(notes, is_unmeasured && !lacks, "the network is as given, and was not measured");
    note(notes, jb_takes_tcp(&settings->calibration.links),
         "a link this slow is taken to carry TCP");
    note(notes, is_unmeasured && !lacks && settings->given_network.latency < 0,
         "its latency is taken from within a node, for want of --network-latency");
    note(notes, subject->step.initial.workload.nodes > jb_max(measured, 2),
         "more nodes than were measured: switches are taken never to congest");
    note(notes, fit->is_simulated, "the network is fitted to simulated sweeps");
    note(notes, fit->worst_ratio > worst_trusted_fit,
         "the fit is poor, so the link may be far off: sweep more nodes, or give what you know");
    note(notes, fit->latency_is_loose, "the sweeps do not settle the latency: add a small one");
    note(notes, fit->bandwidth_is_loose, "the sweeps do not settle the bandwidth: add a large one");
}

json_t *jb_extrapolations(const jb_subject *subject) {
    const jb_calibration *calibration = &subject->settings->calibration;
    const jb_workload *workload = &subject->step.initial.workload;
    json_t *notes = json_array();
    if (!calibration->ranks)
        return notes;
    uint64_t per_node = jb_divide_up(workload->ranks, workload->nodes);
    note(notes, calibration->is_simulated, "the calibration is simulated");
    note(notes, calibration->leaves_out_computing, "the times are of communication alone");
    if (workload->nodes > 1)
        note_network(subject, notes);
    note(notes, per_node != jb_calibrated_per_node(calibration),
         "not the calibration's ranks per node: each keeps its share of cache and memory speed");
    note(notes, per_node > 1 && !jb_has_node_links(calibration),
         "the links within a node were not calibrated, and are assumed");
    note(notes, workload->has_dense_keys && !calibration->dense.count,
         "the calibration has no costs for dense keys, which count as sparse");
    note(notes, workload->unmatched_share > 0 && !calibration->unmatched[0].count,
         "the calibration has no costs for unmatched rows, which count as matched");
    note(notes,
         subject->tables[JB_FACT].holding == JB_STREAMED ||
             subject->tables[JB_DIM].holding == JB_STREAMED,
         "a table does not fit and is streamed: the times leave out reading it");
    note(notes, jb_check_memory_limit(&subject->step) != JB_OK,
         "a rank has less than the minimum memory, so a run would be refused");
    const jb_data_spec *data = &subject->settings->data;
    note(notes, data->zipf > 0 || data->dim_duplicates > 1 || data->keys == JB_STRING_KEYS,
         "skew, duplicates and text keys are not modelled, but for their bytes");
    return notes;
}
