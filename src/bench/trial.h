/* Timed runs of one join under one policy. */
#pragma once

#include "bench/timing.h"
#include "exec/step.h"

typedef struct {
    jb_step step;
    bool out_of_memory; /* only jb_run_side_by_side sets this, and `failure` then says why */
    char failure[JB_MESSAGE_SIZE];
    jb_timing timing;
    double reload_seconds, write_seconds; /* in all */
} jb_trial;

/* Copies the step. */
void jb_trial_open(const jb_step *step, jb_trial *trial);
void jb_trial_close(jb_trial *trial);

/* Collective. Adds one run, and fails if its result is not that of the runs before. */
jb_status jb_trial_run(jb_trial *trial);

/* Collective. Runs each trial 1 + `repeat` times, taking turns so that drift in the machine falls
 * on all alike, and fails if two of them disagree on the result. */
jb_status jb_run_side_by_side(jb_trial *trials, size_t count, uint64_t repeat);

/* Collective. Runs the join once more, into the group /result of a new file. */
jb_status jb_trial_write(jb_trial *trial, const char *path, bool force);
