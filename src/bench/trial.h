/* Timed runs of one join under one policy. */
#pragma once

#include "base/timeline.h"
#include "exec/step.h"

typedef struct {
    double seconds;       /* the slowest rank's */
    jb_meter meter;       /* this rank's */
    jb_timeline timeline; /* the same; empty unless the trial is traced */
} jb_timed_run;

typedef struct {
    jb_step step;
    bool out_of_memory; /* only jb_run_side_by_side sets this, and `failure` then says why */
    char failure[JB_MESSAGE_SIZE];
    uint64_t rows, checksum, local_rows, peak_memory;
    jb_timed_run *runs; /* the first, then the repeats; owned */
    size_t run_count;
    size_t most_spans;                    /* in a run's timeline; 0 to keep none */
    double reload_seconds, write_seconds; /* in all */
    uint64_t *sent_to;                    /* by rank, in the latest run; owned */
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

/* The repeat whose time is the median, or the lower of two; the first run if there is no other. */
const jb_timed_run *jb_typical_run(const jb_trial *trial);
