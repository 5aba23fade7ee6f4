/* Whether the ranks are simulated, and on what. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *description; /* JSON, for records */
    uint64_t node_memory;
    int node_cores;
    bool counts_computation;
} jb_simulation;

/* NULL on real ranks. */
const jb_simulation *jb_simulated(void);
void jb_set_simulated(const jb_simulation *simulation);
