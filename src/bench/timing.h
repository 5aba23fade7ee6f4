/* Timed runs of one piece of work, a join or a query, whose rows end in the checksum. */
#pragma once

#include "base/timeline.h"
#include "exec/session.h"
#include "join/checksum.h"

typedef struct {
    double seconds;       /* the slowest rank's */
    jb_meter meter;       /* this rank's */
    jb_timeline timeline; /* the same; empty unless the runs are traced */
} jb_timed_run;

typedef struct {
    jb_session *session;
    const char *name;     /* of the work, in a trace and in messages */
    bool checksum_varies; /* so only the counts of rows must agree */
    uint64_t rows, checksum, local_rows, peak_memory;
    jb_timed_run *runs; /* the first, then the repeats; owned */
    size_t run_count;
    size_t most_spans; /* in a run's timeline; 0 to keep none */
    uint64_t *sent_to; /* by rank, in the latest run; owned */
} jb_timing;

void jb_timing_open(jb_session *session, jb_timing *timing);
void jb_timing_close(jb_timing *timing);

/* Collective work, and the checksum that has seen its rows once it is done. */
typedef struct {
    jb_status (*run)(void *self);
    void *self;
    const jb_checksum *checksum;
} jb_work;

/* Collective. Adds one run, and fails if its result is not that of the runs before. */
jb_status jb_time_run(jb_timing *timing, jb_work work);
/* Collective. For the run that writes the result, which is held to the timed ones but not added. */
jb_status jb_run_untimed(const jb_timing *timing, jb_work work);

jb_status jb_check_same_result(const jb_timing *a, const jb_timing *b);

/* The repeat whose time is the median, or the lower of two; the first run if there is no other. */
const jb_timed_run *jb_typical_run(const jb_timing *timing);

/* Passes each batch to both, and so must stay where it is. */
typedef struct {
    jb_sink first, second;
} jb_sink_pair;

jb_sink jb_both_sinks(jb_sink_pair *pair);
