#include "bench/plan_record.h"
#include "cli/command.h"
#include "cli/outputs.h"
#include "cli/view.h"

static jb_status topology(jb_session *session, const jb_options *options, json_t **record) {
    JB_TRY(jb_check_outputs(session->comm, options, NULL));
    if (session->comm->rank != 0)
        return JB_OK;
    json_t *ranks = json_array();
    for (int rank = 0; rank < session->comm->size; rank++)
        json_array_append_new(ranks, jb_place_json(session, rank));
    *record = json_pack("{s:i, s:i, s:i, s:o, s:o}", "format", JB_RECORD_FORMAT, "ranks",
                        session->comm->size, "nodes", session->comm->nodes, "machine",
                        jb_machine_json(session), "per_rank", ranks);
    return JB_OK;
}

static void print_node(const json_t *record, size_t number) {
    const json_t *node = json_array_get(jb_field(record, "machine.nodes"), number),
                 *ranks = jb_field(record, "per_rank");
    printf("\nNode %zu: %s, %s\n", number, jb_text_field(node, "host"), jb_text_field(node, "cpu"));
    printf("  Packages %d, NUMA nodes %d, cores %d, hardware threads %d, memory %s\n",
           (int)jb_count_field(node, "packages"), (int)jb_count_field(node, "numa_nodes"),
           (int)jb_count_field(node, "cores"), (int)jb_count_field(node, "threads"),
           jb_size_field(node, "memory").text);
    printf("  Caches: L1 %s, L2 %s, L3 %s\n", jb_size_field(node, "caches.l1").text,
           jb_size_field(node, "caches.l2").text, jb_size_field(node, "caches.l3").text);
    for (size_t rank = 0; rank < json_array_size(ranks); rank++) {
        const json_t *place = json_array_get(ranks, rank);
        if (jb_count_field(place, "node") != number)
            continue;
        printf("  Rank %zu: %s CPU %s", rank,
               json_is_true(jb_field(place, "bound")) ? "bound to" : "unbound, on any of",
               jb_text_field(place, "cpus"));
        if (json_is_integer(jb_field(place, "numa_node")))
            printf(", NUMA node %d", (int)jb_count_field(place, "numa_node"));
        putchar('\n');
    }
}

static void show(const json_t *record) {
    printf("%s, with %s kernels\n", jb_job_label(record).text,
           jb_text_field(record, "machine.best_simd"));
    for (size_t node = 0; node < jb_count_field(record, "nodes"); node++)
        print_node(record, node);
    if (*jb_text_field(record, "machine.timings_suspect"))
        printf("\nWarning: %s\n", jb_text_field(record, "machine.timings_suspect"));
}

const jb_command jb_topology_command = {
    .name = "topology",
    .bit = JB_FOR_TOPOLOGY,
    .usage = "[options]",
    .purpose = "Show the nodes, their caches and NUMA layout, and where each rank is bound",
    .example = "mpirun -n 2 --bind-to core joinbench topology",
    .run = topology,
    .show = show,
};
