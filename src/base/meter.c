#include "base/meter.h"

#include "base/timeline.h"

#include <time.h>

const char *const jb_phase_names[JB_PHASES] = {
    "filter", "broadcast", "partition", "exchange", "build", "probe", "sort",
    "merge",  "aggregate", "bloom",     "spill",    "read",  "wait"};

static double monotonic_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static jb_clock *read_clock = monotonic_seconds;

double jb_now(void) {
    return read_clock();
}

void jb_set_clock(jb_clock *clock) {
    read_clock = clock;
}

jb_phase jb_meter_enter(jb_meter *meter, jb_phase phase) {
    double now = jb_now();
    jb_phase ended = meter->phase;
    meter->seconds[ended] += now - meter->phase_start;
    if (meter->timeline)
        jb_timeline_add(meter->timeline, ended, now - meter->phase_start);
    meter->phase = phase;
    meter->phase_start = now;
    return ended;
}
