#include "base/meter.h"

#include <time.h>

const char *const jb_phase_names[JB_PHASES] = {"filter", "broadcast", "partition", "exchange",
                                               "build",  "probe",     "sort",      "merge",
                                               "spill",  "read",      "wait"};

double jb_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

jb_phase jb_meter_enter(jb_meter *meter, jb_phase phase) {
    double now = jb_now();
    jb_phase ended = meter->phase;
    meter->seconds[ended] += now - meter->phase_start;
    meter->phase = phase;
    meter->phase_start = now;
    return ended;
}
