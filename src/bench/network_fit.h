/* Finds the network with which the cost model best explains the sweeps that ran on it. */
#pragma once

#include "base/words.h"
#include "plan/traffic.h"

typedef struct {
    uint64_t records, most_nodes;
    double worst_ratio; /* between a record's communication time and the model's; at least 1 */
    bool is_simulated;  /* any of the records */
    /* No record's time depends on it enough to tell. */
    bool latency_is_loose, bandwidth_is_loose;
} jb_network_fit;

/* Sets `links->network`, from the records of several nodes in `folders`. A cost of `given` that is
 * not negative stays as it is. `machine` has the caches that the ranks are taken to have had. */
jb_status jb_fit_network(const jb_words *folders, const jb_machine *machine, jb_link_cost given,
                         jb_links *links, jb_network_fit *fit);
