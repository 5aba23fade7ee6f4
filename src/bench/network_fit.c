#include "bench/network_fit.h"

#include "base/memory.h"
#include "base/units.h"
#include "files/json_file.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The search is a grid in the logarithms of the two costs, which closes in on its best point. */
enum { GRID_REACH = 4, NARROWINGS = 12, MOST_OBSERVATIONS = 256 };
static const jb_link_cost first_guess = {.latency = 1e-5, .per_byte = 1e-9};
static const double first_step = 8, least_effect_of_doubling = 1.05;

typedef struct {
    jb_workload workload;
    jb_strategy strategy;
    jb_side build_side;
    double busy, communicating; /* seconds, as means over the ranks */
} observation;

/* Past the limit, every other one is dropped, so that those kept span all of the folders. */
typedef struct {
    observation items[MOST_OBSERVATIONS];
    size_t count;
    uint64_t stride;
} observations;

static bool says(const json_t *record, const char *path, const char *text) {
    return strcmp(jb_text_field(record, path), text) == 0;
}

static bool read_sizes(const json_t *record, jb_workload *workload) {
    for (jb_side side = JB_FACT; side < JB_SIDES; side++) {
        const json_t *table = jb_field(jb_field(record, "tables"), jb_side_names[side]);
        double width = jb_real_field(table, "bytes") / jb_real_field(table, "rows");
        double rows =
            jb_real_field(jb_field(record, "plan.measured_bytes"), jb_side_names[side]) / width;
        if (!(width >= 1 && width <= JB_MAX_ROW_BYTES && rows >= 0 && rows <= (double)JB_MAX_ROWS))
            return false;
        workload->rows[side] = (uint64_t)rows;
        workload->keyed_words[side] = (size_t)ceil(width / 8);
        workload->input_bytes += (uint64_t)(rows * width) / workload->ranks;
    }
    return true;
}

static void read_tuning(const json_t *record, jb_workload *workload) {
    jb_machine *machine = &workload->machine;
    workload->per_node = says(record, "config.broadcast-scope", "node");
    workload->sharers = workload->per_node ? workload->ranks / workload->nodes : 1;
    machine->exchange = says(record, "plan.exchange", "node") ? JB_EXCHANGE_NODE : JB_EXCHANGE_FLAT;
    machine->overlaps = says(record, "config.overlap", "on");
    if (!jb_parse_size(jb_text_field(record, "config.round-size"), &machine->round_bytes))
        machine->round_bytes = jb_count_field(record, "config.round-size");
}

static void read_phases(const json_t *record, observation *seen) {
    bool counts_only_mpi = json_is_false(jb_field(record, "machine.simulation.compute"));
    for (jb_phase phase = 0; phase < JB_PHASES; phase++) {
        bool in_mpi = counts_only_mpi || phase == JB_PHASE_BROADCAST ||
                      phase == JB_PHASE_EXCHANGE || phase == JB_PHASE_WAIT;
        *(in_mpi ? &seen->communicating : &seen->busy) += jb_real_field(
            jb_field(jb_field(record, "seconds.phases"), jb_phase_names[phase]), "mean");
    }
}

/* False where the record says nothing of the network, or holds waiting that the model lacks. */
static bool observe(const json_t *record, const jb_machine *machine, observation *seen) {
    *seen = (observation){.workload = {.ranks = jb_count_field(record, "ranks"),
                                       .nodes = jb_count_field(record, "nodes"),
                                       .memory_limit = jb_count_field(record, "memory_limit"),
                                       .machine = *machine},
                          .build_side = says(record, "plan.build_side", "fact") ? JB_FACT : JB_DIM};
    jb_workload *workload = &seen->workload;
    while (jb_needs_equality(seen->strategy) &&
           !says(record, "plan.strategy", jb_strategy_names[seen->strategy]))
        seen->strategy++;
    /* Before --exchange, a broadcast was one collective for each rank. */
    bool is_outdated = jb_broadcasts(seen->strategy) && !jb_field(record, "config.exchange");
    if (!says(record, "status", "ok") || !jb_needs_equality(seen->strategy) || is_outdated ||
        workload->nodes < 2 || workload->ranks < workload->nodes || workload->ranks > INT32_MAX ||
        jb_count_field(record, "bytes.spill") || jb_count_field(record, "skew.hot_key_count"))
        return false;
    read_tuning(record, workload);
    read_phases(record, seen);
    return read_sizes(record, workload) && seen->communicating > 0 && seen->busy >= 0;
}

static void add_record(const json_t *record, const jb_machine *machine, observations *all,
                       jb_network_fit *fit) {
    observation seen;
    if (!observe(record, machine, &seen))
        return;
    fit->most_nodes = jb_max(fit->most_nodes, seen.workload.nodes);
    fit->is_simulated |= json_is_object(jb_field(record, "machine.simulation"));
    if (fit->records++ % all->stride != 0)
        return;
    if (all->count == MOST_OBSERVATIONS) {
        all->count /= 2;
        all->stride *= 2;
        for (size_t i = 0; i < all->count; i++)
            all->items[i] = all->items[2 * i];
    }
    all->items[all->count++] = seen;
}

static jb_status read_folder(const char *folder, const jb_machine *machine, observations *all,
                             jb_network_fit *fit) {
    char *path = jb_format("%s/runs.jsonl", folder), *line = NULL;
    FILE *file = fopen(path, "r");
    jb_status status = file ? JB_OK
                            : jb_fail(JB_FAILED, "cannot read %s: %s; --fit takes a sweep's folder",
                                      path, strerror(errno));
    size_t room = 0, number = 0;
    for (ssize_t length; status == JB_OK && (length = getline(&line, &room, file)) > 0;) {
        json_t *record = json_loadb(line, (size_t)length, 0, NULL);
        number++;
        /* A sweep that is running, or was killed, may have left its last line unfinished. */
        if (!record && line[length - 1] == '\n' && line[strspn(line, " \r\n")])
            status = jb_fail(JB_FAILED, "line %zu of %s is not a record", number, path);
        add_record(record, machine, all, fit);
        json_decref(record);
    }
    if (file)
        fclose(file);
    free(line);
    free(path);
    return status;
}

static double modelled(const observation *seen, jb_links links, jb_link_cost network) {
    links.network = network;
    return jb_communication_seconds(&links, &seen->workload, seen->strategy, seen->build_side,
                                    seen->busy);
}

/* Each record counts by the ratio of its times, so short runs set the latency and long ones the
 * bandwidth. */
static double misfit(const observations *all, const jb_links *links, jb_link_cost network) {
    double sum = 0;
    for (const observation *seen = all->items; seen < all->items + all->count; seen++)
        sum += pow(log(modelled(seen, *links, network) / seen->communicating), 2);
    return sum;
}

static jb_link_cost search(const observations *all, const jb_links *links, jb_link_cost given) {
    int latency_reach = given.latency < 0 ? GRID_REACH : 0;
    int byte_reach = given.per_byte < 0 ? GRID_REACH : 0;
    jb_link_cost best = {latency_reach ? first_guess.latency : given.latency,
                         byte_reach ? first_guess.per_byte : given.per_byte};
    double least = INFINITY, step = first_step;
    for (int narrowing = 0; narrowing < NARROWINGS; narrowing++) {
        jb_link_cost centre = best;
        for (int i = -latency_reach; i <= latency_reach; i++) {
            for (int k = -byte_reach; k <= byte_reach; k++) {
                jb_link_cost tried = {centre.latency * pow(step, i),
                                      centre.per_byte * pow(step, k)};
                double error = misfit(all, links, tried);
                best = error < least ? tried : best;
                least = fmin(least, error);
            }
        }
        step = sqrt(step);
    }
    return best;
}

static void judge(const observations *all, const jb_links *links, jb_link_cost given,
                  jb_network_fit *fit) {
    jb_link_cost found = links->network, later = {2 * found.latency, found.per_byte},
                 slower = {found.latency, 2 * found.per_byte};
    fit->latency_is_loose = given.latency < 0;
    fit->bandwidth_is_loose = given.per_byte < 0;
    for (const observation *seen = all->items; seen < all->items + all->count; seen++) {
        double seconds = modelled(seen, *links, found),
               telling = least_effect_of_doubling * seconds;
        fit->worst_ratio = fmax(fit->worst_ratio, exp(fabs(log(seconds / seen->communicating))));
        fit->latency_is_loose &= modelled(seen, *links, later) < telling;
        fit->bandwidth_is_loose &= modelled(seen, *links, slower) < telling;
    }
}

jb_status jb_fit_network(const jb_words *folders, const jb_machine *machine, jb_link_cost given,
                         jb_links *links, jb_network_fit *fit) {
    *fit = (jb_network_fit){.worst_ratio = 1};
    observations *all = jb_new(1, sizeof *all);
    all->count = 0;
    all->stride = 1;
    jb_status status = JB_OK;
    for (size_t i = 0; status == JB_OK && i < folders->count; i++)
        status = read_folder(folders->items[i], machine, all, fit);
    if (status == JB_OK && all->count < 2)
        status = jb_fail(JB_FAILED,
                         "--fit needs two records or more of a join on an equality across several "
                         "nodes, without spilling or hot keys, and these sweeps have %zu",
                         all->count);
    if (status == JB_OK) {
        links->has_network = true;
        links->is_simulated = fit->is_simulated;
        links->network = search(all, links, given);
        judge(all, links, given, fit);
    }
    free(all);
    return status;
}
