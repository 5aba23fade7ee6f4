#include "base/simulation.h"

static const jb_simulation *current;

const jb_simulation *jb_simulated(void) {
    return current;
}

void jb_set_simulated(const jb_simulation *simulation) {
    current = simulation;
}
