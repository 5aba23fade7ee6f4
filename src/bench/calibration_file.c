#include "bench/calibration_file.h"

#include "files/json_file.h"

#include <string.h>

enum { FORMAT = 1 };
static const uint64_t largest_cache = 64 * JB_GIB;

static json_t *link_json(jb_link_cost link) {
    return json_pack("{s:f, s:f}", "latency", link.latency, "per_byte", link.per_byte);
}

static json_t *curve_json(const jb_cost_curve *curve) {
    json_t *points = json_array();
    for (const jb_cost_point *point = curve->points; point < curve->points + curve->count; point++)
        json_array_append_new(
            points, json_pack("{s:f, s:f, s:f}", "table_bytes", point->table_bytes, "per_build_row",
                              point->per_build_row, "per_probe_row", point->per_probe_row));
    return points;
}

static json_t *collectives_json(const jb_collective_costs *costs) {
    return json_pack("{s:o, s:o}", "broadcast", link_json(costs->broadcast), "all_to_all",
                     link_json(costs->all_to_all));
}

/* What the first calibrations of this format lack. */
static json_t *additions_json(const jb_calibration *calibration) {
    json_t *unmatched = json_object();
    for (size_t strategy = 0; strategy < JB_COSTED_STRATEGIES; strategy++)
        json_object_set_new(unmatched, jb_strategy_names[strategy],
                            curve_json(&calibration->unmatched[strategy]));
    bool spans_nodes = calibration->nodes > 1;
    return json_pack("{s:o?, s:o?, s:{s:I, s:I}, s:o, s:o}", "network",
                     spans_nodes ? link_json(calibration->network) : NULL, "within_node",
                     spans_nodes ? collectives_json(&calibration->within_node) : NULL,
                     "cache_shares", "l2", (json_int_t)calibration->l2_bytes, "l3",
                     (json_int_t)calibration->l3_bytes, "dense_keys",
                     curve_json(&calibration->dense), "unmatched", unmatched);
}

json_t *jb_calibration_json(const jb_calibration *calibration) {
    json_t *kernels = json_object();
    for (size_t strategy = 0; strategy < JB_COSTED_STRATEGIES; strategy++)
        json_object_set_new(kernels, jb_strategy_names[strategy],
                            json_pack("[o, o]", curve_json(&calibration->curves[strategy][0]),
                                      curve_json(&calibration->curves[strategy][1])));
    json_t *json = json_pack("{s:i, s:s, s:I, s:I, s:o, s:o, s:[I, I], s:o}", "format", FORMAT,
                             "kind", "calibration", "ranks", (json_int_t)calibration->ranks,
                             "nodes", (json_int_t)calibration->nodes, "broadcast",
                             link_json(calibration->all_ranks.broadcast), "all_to_all",
                             link_json(calibration->all_ranks.all_to_all), "row_bytes",
                             (json_int_t)calibration->row_bytes[0],
                             (json_int_t)calibration->row_bytes[1], "kernels", kernels);
    json_object_update_new(json, additions_json(calibration));
    return json;
}

/* Seconds, for a call, a byte or a row. */
static bool read_cost(const json_t *object, const char *name, double *cost) {
    *cost = jb_real_field(object, name);
    return json_is_number(jb_field(object, name)) && *cost >= 0 && *cost < 1e3;
}

static bool read_link(const json_t *json, jb_link_cost *link) {
    return read_cost(json, "latency", &link->latency) &&
           read_cost(json, "per_byte", &link->per_byte);
}

static bool read_curve(const json_t *json, jb_cost_curve *curve) {
    curve->count = json_array_size(json);
    if (curve->count == 0 || curve->count > JB_MOST_COST_POINTS)
        return false;
    for (size_t i = 0; i < curve->count; i++) {
        const json_t *item = json_array_get(json, i);
        jb_cost_point *point = &curve->points[i];
        point->table_bytes = jb_real_field(item, "table_bytes");
        if (point->table_bytes < (i ? curve->points[i - 1].table_bytes : 0) + 1 ||
            !read_cost(item, "per_build_row", &point->per_build_row) ||
            !read_cost(item, "per_probe_row", &point->per_probe_row))
            return false;
    }
    return true;
}

static bool read_collectives(const json_t *json, jb_collective_costs *costs) {
    return read_link(jb_field(json, "broadcast"), &costs->broadcast) &&
           read_link(jb_field(json, "all_to_all"), &costs->all_to_all);
}

static bool is_absent(const json_t *json) {
    return !json || json_is_null(json);
}

static bool read_additions(const json_t *json, jb_calibration *calibration) {
    const json_t *network = jb_field(json, "network"), *dense = jb_field(json, "dense_keys"),
                 *unmatched = jb_field(json, "unmatched");
    calibration->is_simulated = json_is_object(jb_field(json, "machine.simulation"));
    calibration->leaves_out_computing = json_is_false(jb_field(json, "machine.simulation.compute"));
    calibration->l2_bytes = jb_count_field(json, "cache_shares.l2");
    calibration->l3_bytes = jb_count_field(json, "cache_shares.l3");
    bool sound = jb_max(calibration->l2_bytes, calibration->l3_bytes) <= largest_cache &&
                 (is_absent(dense) || read_curve(dense, &calibration->dense));
    if (!is_absent(network))
        sound &= read_link(network, &calibration->network) &&
                 read_collectives(jb_field(json, "within_node"), &calibration->within_node);
    for (size_t strategy = 0; !is_absent(unmatched) && strategy < JB_COSTED_STRATEGIES; strategy++)
        sound &= read_curve(jb_field(unmatched, jb_strategy_names[strategy]),
                            &calibration->unmatched[strategy]);
    return sound;
}

jb_status jb_calibration_from_json(const json_t *json, jb_calibration *calibration) {
    if (strcmp(jb_text_field(json, "kind"), "calibration") != 0)
        return jb_fail(JB_FAILED, "it is not a calibration");
    if (jb_count_field(json, "format") != FORMAT)
        return jb_fail(JB_FAILED, "its format is not %d, so a newer joinbench wrote it", FORMAT);
    *calibration = (jb_calibration){.ranks = jb_count_field(json, "ranks"),
                                    .nodes = jb_count_field(json, "nodes")};
    bool sound = calibration->nodes >= 1 && calibration->ranks >= calibration->nodes &&
                 calibration->ranks <= INT32_MAX &&
                 read_collectives(json, &calibration->all_ranks) &&
                 read_additions(json, calibration);
    for (size_t width = 0; width < JB_COSTED_WIDTHS; width++) {
        uint64_t bytes =
            (uint64_t)json_integer_value(json_array_get(jb_field(json, "row_bytes"), width));
        sound &=
            bytes > (width ? calibration->row_bytes[width - 1] : 0) && bytes <= JB_MAX_ROW_BYTES;
        calibration->row_bytes[width] = bytes;
        for (size_t strategy = 0; strategy < JB_COSTED_STRATEGIES; strategy++) {
            const json_t *curves =
                json_object_get(jb_field(json, "kernels"), jb_strategy_names[strategy]);
            sound &=
                read_curve(json_array_get(curves, width), &calibration->curves[strategy][width]);
        }
    }
    if (!sound)
        return jb_fail(JB_FAILED, "a cost in it is missing or out of range");
    calibration->links = jb_calibrated_links(calibration);
    return JB_OK;
}
